"""Choosing the rows to score. Nothing here imports TensorFlow, so a wrong file is refused at once."""

from collections.abc import Mapping, Sequence
from itertools import compress
from pathlib import Path
from typing import Any, NamedTuple

from tp_rationale.datasets import sources
from tp_rationale.errors import RationaleError, UsageError
from tp_rationale.examples import Example
from tp_rationale.settings.data_settings import DataSettings
from tp_rationale.settings.presets import make_config, suggest
from tp_rationale.store.stored import StoredModel

_KEPT_FROM_TRAINING = ("dataset", "aspect", "task", "blank_label", "tag_separator", "split_seed")
_FEW_LEARNT = 0.05


class ScoredRows(NamedTuple):
    """Labelled rows, and others that have human rationales."""

    test: list[Example]
    annotated: list[Example]
    origin: str
    notices: list[str]
    """What reading the rows turned up. They may quote the rows."""

    @property
    def left_out(self) -> Sequence[sources.Caveat]:
        """The notices of rows and answers that are not scored."""
        return [notice for notice in self.notices if isinstance(notice, sources.Caveat)]

    @property
    def caveats(self) -> Sequence[str]:
        """The same without the labels themselves, for scores that are passed on."""
        return [notice.caveat for notice in self.left_out]


def stored_rows(model: StoredModel, name: str) -> list[Example]:
    """Return a split's rows, or none if they were left out of this copy of the model."""
    return model.split(name) if model.has_split(name) else []


def reading_settings(model: StoredModel, given: Mapping[str, Any]) -> DataSettings:
    """Return how to read a new file for a model: its task, and what the user says of this file."""
    for key in given.keys() - DataSettings.model_fields.keys():
        raise UsageError(
            f"{key!r} is not a setting for reading files.{suggest(key, DataSettings.model_fields)} See docs/data.md."
        )
    kept = {key: value for key, value in model.metadata["config"].items() if key in _KEPT_FROM_TRAINING}
    return make_config(kept | {key: value for key, value in given.items() if value is not None})


def without_learnt(model: StoredModel, rows: ScoredRows) -> ScoredRows:
    """Leave out the rows that read the same as a training or dev row, unless they are all, or too few to matter."""
    learnt = model.seen_in([example.text for example in rows.test], "train", "dev")
    if learnt is None or not learnt.any():
        return rows
    effect = "the scores say nothing of new texts" if learnt.all() else "the scores are a little flattered"
    if _FEW_LEARNT <= learnt.mean() < 1 and model.config.dataset == "table":
        rows = rows._replace(test=list(compress(rows.test, ~learnt)))
        effect = "they are left out"
    notice = f"{learnt.sum():,} of the {len(learnt):,} texts were in the training or dev rows, so {effect}."
    return rows._replace(notices=[*rows.notices, sources.Caveat(notice)])


def rows_to_score(
    model: StoredModel, data: Any, labels: Any, data_dir: str | Path | None, given: Mapping[str, Any]
) -> ScoredRows:
    """Return the rows of `data`, or a preset's test split in `data_dir`, or the model's own test split."""
    settings, trained = reading_settings(model, given), model.metadata["data"]
    if data is not None:
        if data_dir is not None:
            raise UsageError("Give a file to score or --data-dir, not both.")
        columns = (trained["text_column"], trained["label_column"])
        questions = {target.question: target.labels for target in model.targets}
        test, notices = sources.read_examples(data, settings, (), labels, columns, questions)
        return ScoredRows(
            test, [], Path(data).name if isinstance(data, str | Path) else "rows in memory", notices
        )
    if labels is not None:
        raise UsageError("There are labels but no texts. Give the texts first: evaluate(texts, labels).")
    if any(value is not None for value in given.values()):
        raise UsageError(
            "Columns and other reading settings describe a file. Give the file to score as well."
        )
    if data_dir is not None:
        dataset = sources.load_dataset(settings, data_dir)
        return ScoredRows(dataset.test, dataset.annotated, f"test split of {dataset.origin}", dataset.notices)
    if not (test := stored_rows(model, "test")):
        why = (
            "training set no test rows aside"
            if model.has_split("test")
            else f"test rows are not in {model.rows_file('test').parent}"
        )
        raise RationaleError(f"This model's {why}. Give a labelled file to score.")
    file = model.metadata["config"].get("test_file")
    origin = Path(file).name if file else f"test split of {trained['origin']}"
    return ScoredRows(test, stored_rows(model, "annotated"), origin, [])
