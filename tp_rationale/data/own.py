"""The user's own labelled data, from files or from memory, made into a dataset."""

import os
from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from tp_rationale.data import data_checks
from tp_rationale.data.answers import are_several
from tp_rationale.data.formats.frames import frame_table, is_frame, label_columns
from tp_rationale.data.labelled import Labelled, read_labelled
from tp_rationale.data.reader import open_frame, open_table, texts_and_columns
from tp_rationale.data.splits import Keys, groups_of, split, text_key
from tp_rationale.data.table import Reading
from tp_rationale.errors import RationaleError, UsageError
from tp_rationale.examples import Columns, Dataset, Example, Schema
from tp_rationale.messages import counted, listed, printable, quoted
from tp_rationale.settings.data_settings import DataSettings, as_names, one_or_several

MIN_ROWS = 10
_TEXTS = "the texts"
UNSPLIT = {"group_column": None, "time_column": None}
"""The settings to drop for a source that is used whole."""


class Source(NamedTuple):
    """A path, a data frame, or texts with their `targets`."""

    data: Any
    targets: Any = None
    name: str = "the data"

    @property
    def is_path(self) -> bool:
        return isinstance(self.data, str | os.PathLike)

    @property
    def origin(self) -> str:
        return printable(Path(self.data).absolute().name) if self.is_path else "texts in memory"


def read_source(
    source: Source,
    settings: DataSettings,
    preferred: tuple[Columns, Columns] = (None, None),
    expected: Schema | None = None,
) -> Labelled:
    """Read one source's usable rows."""
    notices: list[str] = []
    if source.is_path:
        if source.targets is not None:
            raise UsageError(
                "Labels go with a list of texts, but got one string. A file holds its own labels."
            )
        wanted = [*as_names(preferred[0]), *as_names(preferred[1])]
        with open_table(source.data, settings, notices.append, wanted) as table:
            result = read_labelled(table, settings, preferred, expected)
        result.notices += notices
        return result
    if is_frame(source.data) and source.targets is None:
        result = read_labelled(
            open_frame(source.data, Reading(source.name, notices.append)), settings, preferred, expected
        )
        result.notices += notices
        return result

    texts, text_columns = texts_and_columns(source.data, settings.text_column, preferred[0])
    labels = label_columns(source.targets, source.name, expected or {})
    if (count := len(next(iter(labels.values()), ()))) != len(texts):
        raise UsageError(
            f"Each text needs one label, but {source.name} has {len(texts):,} texts and {count:,} labels."
        )
    pair = settings.model_copy(update={"text_column": _TEXTS, "label_column": list(labels)})
    result = read_labelled(frame_table({_TEXTS: texts, **labels}, source.name), pair, expected=expected)
    result.text_column = one_or_several(text_columns)
    result.label_column = list(labels) if len(labels) > 1 else None
    del result.notices[0]  # which columns were read
    return result


def read_splits(sources: dict[str, Source], settings: DataSettings) -> dict[str, Labelled]:
    """Read `train`, and any `dev` and `test`."""
    return with_held_out(read_source(sources["train"], settings), sources, settings)


def with_held_out(train: Labelled, sources: dict[str, Source], settings: DataSettings) -> dict[str, Labelled]:
    """Read any `dev` and `test` with the columns of `train` and its spelling of the labels."""
    parts = {"train": train}
    for name, source in sources.items():
        if name != "train":
            whole = settings.model_copy(update=UNSPLIT | {"classes": {}})
            parts[name] = read_source(source, whole, (train.text_column, train.label_column), train.schema())
    require_rationales(list(parts.values()), settings)
    return parts


def held_out_files(settings: DataSettings) -> dict[str, Source]:
    """Return the dev and test files that the settings name."""
    files = {"dev": settings.dev_file, "test": settings.test_file}
    return {name: Source(path) for name, path in files.items() if path is not None}


def require_rationales(parts: list[Labelled], settings: DataSettings) -> None:
    """Refuse a rationale column that none of the sources has."""
    if settings.rationale_column is not None and not any(part.has_rationale_column for part in parts):
        raise UsageError(
            f"There is no rationale column {quoted(settings.rationale_column)} in {parts[0].name}. "
            f"Its columns are {listed([quoted(column) for column in parts[0].columns], 20)}."
        )


class Known(NamedTuple):
    """Rows without the labels that a schema lacks. One with no answer left is gone."""

    examples: list[Example]
    changed: int
    """How many rows had such a label."""
    unknown: str
    """Those labels, in words."""


def keep_known(examples: list[Example], schema: Schema) -> Known:
    """Take out the answers that no model of `schema` could give."""
    classes = {q.name: set(labels) for q, labels in schema.items() if q.kind == "classes" and labels}
    asked = {question.name for question in schema}
    kept, changed, unknown = [], 0, Counter[str]()
    for example in examples:
        answers = example.answers or example.given()
        tags = [name for name in answers if name not in asked]
        odd = [
            name for name, known in classes.items() if answers.get(name) not in known and answers.get(name)
        ]
        if tags or odd:
            changed += 1
            unknown.update(
                [*tags, *(f"{name}: {answers[name]}" if name else str(answers[name]) for name in odd)]
            )
            if example.answers is None:
                continue
            left = {
                name: None if name in odd else answer for name, answer in answers.items() if name in asked
            }
            example = replace(example, answers=left)
            if all(example.answer(question) is None for question in schema):
                continue
        kept.append(example)
    return Known(kept, changed, listed([quoted(label) for label, _ in unknown.most_common()]))


def knows_none(known: Known) -> bool:
    """Tell whether labels were given, and every one of them was taken out."""
    return bool(known.changed) and not any(example.given() for example in known.examples)


def build_dataset(sources: dict[str, Source], settings: DataSettings, keys: Keys) -> Dataset:
    """Read the sources, check them, and take the splits that were not given from the training rows."""
    parts = read_splits(sources, settings)
    _require_enough(parts["train"])
    return split_dataset(parts, sources["train"], settings, keys)


def split_dataset(
    parts: dict[str, Labelled], source: Source, settings: DataSettings, keys: Keys, sets_aside: bool = True
) -> Dataset:
    """Check the rows that were read. Unless it `sets_aside` rows for them, the splits that were not given are empty."""
    train = parts["train"]
    notices = [notice for part in parts.values() for notice in part.notices + part.warnings]
    if sets_aside:
        notices += data_checks.warnings_about(train, data_checks.describe(train), settings)
    splits = {name: part.examples for name, part in parts.items()}
    notices += data_checks.overlaps(splits)

    labelled = (
        {text_key(e.text) for part in parts.values() for e in part.examples} if train.unlabelled else set()
    )
    for name in list(parts)[1:]:
        known = keep_known(splits[name], train.schema())
        if knows_none(known):
            raise RationaleError(
                f"None of the labels of {parts[name].name} ({known.unknown}) occurs in {train.name}. "
                "Spell them alike, or choose the column with --label-column."
            )
        if known.changed:
            action = "Ignored answers in" if are_several(train.questions) else "Skipped"
            notices.append(
                f"{action} {counted(known.changed, 'row')} of {name} with labels that train lacks: {known.unknown}."
            )
            splits[name] = known.examples

    fractions = {"dev": settings.dev_fraction, "test": settings.test_fraction}
    if missing := {name: fraction for name, fraction in fractions.items() if name not in splits}:
        splits |= split(train, missing, settings.split_seed, notices.append, keys) if sets_aside else {}
    return Dataset(
        splits["train"],
        splits.get("dev", []),
        splits.get("test", []),
        origin=source.origin,
        notices=notices,
        text_column=train.text_column,
        label_column=train.label_column,
        questions=train.questions if are_several(train.questions) else [],
        unlabelled=[text for text in dict.fromkeys(train.unlabelled) if text_key(text) not in labelled],
        groups=groups_of(train),
        classes=train.classes,
    )


def _require_enough(rows: Labelled) -> None:
    skipped = f" ({rows.skipped:,} more were skipped; `check` says why)" if rows.skipped else ""
    for question in (question for question in rows.questions if question.kind != "tag"):
        if len(answers := {example.answer(question) for example in rows.examples} - {None}) < 2:
            kinds = "different values" if question.kind == "rating" else "classes"
            found = quoted(answers.pop()) if answers else "a blank"
            raise RationaleError(
                f"Training needs at least two {kinds}, but every usable row of {rows.name} has "
                f"{found}{f' in {quoted(question.name)}' if question.name else ''}{skipped}. "
                "Add other rows, or choose another --label-column."
            )
    if len(rows.examples) < MIN_ROWS:
        raise RationaleError(
            f"Training needs at least {MIN_ROWS} rows, but {rows.name} has {len(rows.examples)}{skipped}. "
            "Add more: a few hundred make a useful model."
        )
