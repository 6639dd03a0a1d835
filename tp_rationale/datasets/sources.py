"""The ways into the data layer: a dataset to train on, examples to score, and texts to explain."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from tp_rationale.data import own, unlabelled
from tp_rationale.data.answers import are_several, only_question
from tp_rationale.data.formats.frames import is_frame
from tp_rationale.data.reader import stream_texts, texts_from_memory
from tp_rationale.data.splits import Keys, text_keys
from tp_rationale.data.streams import as_path
from tp_rationale.datasets.preset_data import load_preset, read_preset_file
from tp_rationale.errors import RationaleError, UsageError
from tp_rationale.examples import Columns, Dataset, Example, Schema
from tp_rationale.messages import Notify, counted, ignore, listed, quoted
from tp_rationale.settings.data_settings import DataSettings

__all__ = ["dataset_from_memory", "load_dataset", "read_examples", "stream_texts", "texts_from_memory"]


class Caveat(str):
    """A notice that goes with the scores wherever they are passed on."""

    def __init__(self, notice: str) -> None:
        self.caveat = notice
        """The same without quoting the rows."""


def load_dataset(
    settings: DataSettings,
    data_dir: str | Path | None = None,
    download: bool = False,
    notify: Notify = ignore,
    keys: Keys = text_keys,
) -> Dataset:
    """Read the splits of a preset or of the user's own files. `notify` hears only of downloads."""
    if settings.dataset != "table":
        if settings.train_file or settings.dev_file or settings.test_file:
            raise UsageError(
                f"{settings.dataset} has its own splits, and takes no other files. "
                "Point --data-dir at its folder, "
                "or score another file afterwards with `evaluate FILE`."
            )
        return load_preset(settings, data_dir, download, notify)
    if settings.train_file is None:
        raise UsageError(
            "There is no data to train on. Give a labelled file, or set train_file in the config."
        )
    if data_dir is not None or download:
        raise UsageError(
            "--data-dir and --download are for presets. Leave them out, and give the file's own path."
        )
    return _build({"train": own.Source(settings.train_file), **own.held_out_files(settings)}, settings, keys)


def _build(sources: dict[str, own.Source], settings: DataSettings, keys: Keys) -> Dataset:
    return (unlabelled.build_dataset if settings.classes else own.build_dataset)(sources, settings, keys)


def dataset_from_memory(
    settings: DataSettings,
    texts: Any,
    labels: Any = None,
    dev: Any = None,
    test: Any = None,
    keys: Keys = text_keys,
) -> Dataset:
    """Split texts and labels, or a data frame. `dev` and `test` are (texts, labels), frames or paths."""
    sources = {"train": own.Source(texts, labels), **own.held_out_files(settings)}
    for name, given in (("dev", dev), ("test", test)):
        if isinstance(given, tuple | list) and len(given) == 2:
            sources[name] = own.Source(given[0], given[1], f"the {name} data")
        elif is_frame(given) or own.Source(given).is_path:
            sources[name] = own.Source(given, None, f"the {name} data")
        elif given is not None:
            raise UsageError(
                f"{name} must be (texts, labels) or a data frame, but got {type(given).__name__}."
            )
    return _build(sources, settings, keys)


def read_examples(
    source: Any,
    settings: DataSettings,
    labels: Sequence[str] = (),
    targets: Any = None,
    preferred_columns: tuple[Columns, Columns] = (None, None),
    questions: Schema | None = None,
) -> tuple[list[Example], list[str]]:
    """Return the examples to score in a file, a frame, or texts with `targets`; and the notices about them.

    `questions` are the model's, each with its labels; `labels` is short for those of its only one. Any other
    label is left out and counted, as no answer could be right.
    """
    schema = questions or {only_question(settings): labels}
    given = own.Source(source, targets)
    examples = read_preset_file(as_path(source), settings) if given.is_path else None
    notices: list[str] = []
    if examples is None:
        expected = schema if questions or labels else None
        rows = own.read_source(given, settings.model_copy(update=own.UNSPLIT), preferred_columns, expected)
        own.require_rationales([rows], settings)
        examples, notices = rows.examples, rows.notices + rows.warnings
    if not (questions or labels):
        return examples, notices
    known = own.keep_known(examples, schema)
    if own.knows_none(known):
        names = [name for q, classes in schema.items() for name in ([q.name] if q.kind == "tag" else classes)]
        raise RationaleError(
            f"The model knows none of these labels: {known.unknown}. Its own are "
            f"{listed([quoted(name) for name in names])}. Spell them alike, or choose the column with --label-column."
        )
    if known.changed:
        start = (
            f"{'Ignored answers in' if are_several(schema) else 'Skipped'} {counted(known.changed, 'row')} of "
            f"{len(examples):,} with labels that the model lacks"
        )
        notice = Caveat(f"{start}: {known.unknown}. The scores leave them out.")
        notice.caveat = f"{start}."
        notices.append(notice)
    return known.examples, notices
