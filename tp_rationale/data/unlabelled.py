"""A source whose classes the user has named. Some of its rows may have a label, or none."""

from collections import Counter
from typing import Any

from tp_rationale.data import own
from tp_rationale.data.answers import only_question
from tp_rationale.data.cells import as_text, is_compound
from tp_rationale.data.class_names import require_meanings
from tp_rationale.data.labelled import Labelled
from tp_rationale.data.labels import label_key
from tp_rationale.data.reader import stream_texts, texts_and_columns
from tp_rationale.data.splits import Keys
from tp_rationale.errors import RationaleError
from tp_rationale.examples import Dataset
from tp_rationale.messages import counted
from tp_rationale.settings.data_settings import DataSettings, one_or_several

_ROWS_TO_SPLIT = 100
"""Fewer labels are all learnt from, and `review` finds the test rows."""


def _labelled(source: own.Source, settings: DataSettings) -> Labelled:
    return own.read_source(source, settings, expected={only_question(settings): list(settings.classes)})


def _read(source: own.Source, settings: DataSettings) -> Labelled:
    """Only a column of these classes holds labels. Any other, such as a ticket's priority, is passed over."""
    if settings.label_column or source.targets is not None:
        return _labelled(source, settings)
    try:
        rows = _labelled(source, settings)
        if 2 * sum(each.label in settings.classes for each in rows.examples) > len(rows.examples):
            return rows
    except RationaleError:
        pass  # a fault in the texts comes up again below
    rows = Labelled(source.name, [], settings.text_column, questions=[only_question(settings)])
    found: list[tuple[str, dict[str, Any]]]
    if source.is_path:
        rows.name, found = source.origin, list(stream_texts(source.data, settings, rows.notices.append))
    else:
        texts, columns = texts_and_columns(source.data, settings.text_column, None)
        rows.text_column, found = one_or_several(columns), [(text, {}) for text in texts]
    keys = set(map(label_key, settings.classes))
    votes = Counter[str]()
    for _, cells in found:
        given = {name: label_key(as_text(cell)) for name, cell in cells.items() if not is_compound(cell)}
        votes.update({name: 1 if key in keys else -1 for name, key in given.items() if key})
    if holding := list(+votes):
        return _labelled(source, settings.model_copy(update={"label_column": one_or_several(holding)}))
    rows.unlabelled = [text for text, _ in found if text.strip()]
    if group := settings.group_column:
        rows.unlabelled_groups = {text: as_text(cells.get(group)) for text, cells in found}
    return rows


def build_dataset(sources: dict[str, own.Source], settings: DataSettings, keys: Keys) -> Dataset:
    """Read the sources. Only with many labels are some of them split off."""
    require_meanings(settings.classes)
    train = _read(sources["train"], settings)
    if (count := len(train.examples) + len(set(train.unlabelled))) < (least := 2 * own.MIN_ROWS):
        raise RationaleError(
            f"Learning from the classes' names needs at least {least} different texts, but {train.name} has "
            f"{count}. Add more: they need no labels, and some thousands make a useful model."
        )
    train.classes = list(settings.classes)
    train.notices.append(
        f"Learning from {counted(len(train.classes), 'class name')}, {counted(len(train.examples), 'labelled row')} "
        f"and {counted(len(train.unlabelled), 'unlabelled text')}."
    )
    parts = own.with_held_out(train, sources, settings)
    return own.split_dataset(parts, sources["train"], settings, keys, len(train.examples) >= _ROWS_TO_SPLIT)
