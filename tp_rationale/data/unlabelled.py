"""Texts to explain. Every row gives one, blank if need be, so that outputs line up with inputs."""

import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from tp_rationale.data import columns
from tp_rationale.data.cells import as_json
from tp_rationale.data.formats.memory import as_list, frame_table, is_frame
from tp_rationale.data.reader import open_table
from tp_rationale.data.table import Row, peek, row_size
from tp_rationale.data.texts import check_length, text_of
from tp_rationale.errors import UsageError
from tp_rationale.examples import Columns
from tp_rationale.messages import Notify, counted, quoted
from tp_rationale.settings.data_settings import DataSettings, as_names

_NAMED_FAULTS = 5


def stream_texts(
    source: str | Path, settings: DataSettings, notify: Notify, preferred_column: Columns = None
) -> Iterator[tuple[str, dict[str, Any]]]:
    """Give each row's text and its other columns, in order. `-` is standard input."""
    with open_table(source, settings, notify, as_names(preferred_column), texts_only=True) as table:
        sample, rows = peek(table.rows, row_size)
        if not sample:
            notify(f"{table.name} has no rows.")
            return
        table.columns = table.columns or ["text"]
        chosen = columns.text_columns(table, sample, settings.text_column, preferred_column, notify)
        if not table.headed:
            notify(
                f"{table.name} has no header, so its texts are from column {', '.join(chosen)}. "
                "If its first row is one, name the column with --text-column."
            )
        elif len(table.columns) > 1 and settings.text_column is None:
            notify(f"{table.name}: texts from {columns.in_words(chosen)}.")
        blank = {} if table.keyed else dict.fromkeys(table.columns)
        keys = {key for column in chosen for key in (column, column.partition(".")[0])}
        faults = 0
        for row in rows:
            text, fault = text_of(row, chosen)
            if not fault and table.keyed and keys.isdisjoint(row.cells):
                fault = f"no key {quoted(chosen[0])}"
            faults += fault is not None
            if fault and faults <= _NAMED_FAULTS:
                notify(f"{table.name}, {table.place(row)}: a row with {fault} counts as an empty text.")
            check_length(text, table.name, table.place(row))
            yield (
                text,
                as_json({name: cell for name, cell in (blank | row.cells).items() if name not in chosen}),
            )
        if faults > _NAMED_FAULTS:
            notify(f"{table.name}: in all, {counted(faults, 'row')} could not be read and counted as empty.")


def texts_from_memory(
    texts_or_frame: Any, text_column: Columns = None, preferred_column: Columns = None
) -> list[str]:
    """Return the texts of a sequence, an array, a series or a data frame. None and NaN become empty."""
    return texts_and_columns(texts_or_frame, text_column, preferred_column)[0]


def texts_and_columns(
    texts_or_frame: Any, text_column: Columns, preferred_column: Columns
) -> tuple[list[str], list[str]]:
    """Return the texts, and the columns that they are from if they are a data frame's."""
    if is_frame(texts_or_frame):
        table = frame_table(texts_or_frame, "the data frame")
        if not (rows := list(table.rows)):
            return [], []
        sample = peek(rows, row_size)[0]
        chosen = columns.text_columns(table, sample, text_column, preferred_column, warnings.warn)
    else:
        cells = [texts_or_frame] if isinstance(texts_or_frame, str) else as_list(texts_or_frame, "texts")
        rows, chosen = [Row(position, {"text": cell}) for position, cell in enumerate(cells)], ["text"]
    texts = []
    for row in rows:
        text, fault = text_of(row, chosen)
        if fault:
            kinds = " and ".join(type(row.get(column)).__name__ for column in chosen)
            raise UsageError(
                f"Each text must be a string, but got {kinds} at position {row.number}. "
                "Pass whole texts, or a data frame."
            )
        check_length(text, "The texts", f"position {row.number}")
        texts.append(text)
    return texts, chosen if is_frame(texts_or_frame) else []
