"""Turning rows of unnamed cells, from delimited text or a sheet, into a table."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any, NamedTuple

from tp_rationale import limits
from tp_rationale.data import names
from tp_rationale.data.cells import as_text
from tp_rationale.data.formats.header import BOOKKEEPING, find_header, survey_header
from tp_rationale.data.table import Reading, Row, Table, peek
from tp_rationale.errors import RationaleError
from tp_rationale.messages import counted, listed, quoted

EXTRA_CELLS = "more cells than the table has columns (a delimiter outside quotes?)"
REPEATED_HEADER = "a copy of the header"


class Record(NamedTuple):
    """The cells of one row, before any are named. An empty line has none."""

    number: int
    cells: list[Any]


def grid_table(
    records: Iterable[Record], header: bool | None, reading: Reading, unit: str, delimiter: str | None = None
) -> Table:
    """Find the header and name the cells. With a `delimiter`, a row's width is checked as well."""
    records = (_within_limit(record, reading.name, unit) for record in records)
    sample, records = peek(records, lambda record: len(record.cells) + sum(len(str(c)) for c in record.cells))
    places = [index for index, record in enumerate(sample) if any(_texts(record.cells))]
    rows = [_texts(sample[index].cells) for index in places]
    survey = None if header is False else survey_header(rows)
    found = survey.first if survey else find_header(rows, reading.wanted, header)
    heading: list[str] = []
    if found is not None:
        _, last, heading = survey or (found, found, rows[found])
        if survey:
            reading.notify(f"Read {last - found + 1} rows of {reading.name} as its header, as surveys have.")
        above = dict(zip(places, rows[:found], strict=False))
        rows = rows[last + 1 :]
        # Rows of data stand above the header where it was sorted or shuffled in among them.
        full = {
            place: row for place, row in above.items() if sum(map(bool, row)) >= sum(map(bool, heading)) > 1
        }
        data = full if _share_a_value(list(full.values()), rows) else {}
        records = chain((sample[place] for place in data), islice(records, places[last] + 1, None))
        rows = [*data.values(), *rows]
        if titles := [" ".join(row).strip() for place, row in above.items() if place not in data]:
            reading.notify(
                f"Passed over {counted(len(titles), unit)} above the header of {reading.name}: "
                f"{listed([quoted(title) for title in titles], 3)}."
            )

    widths = sorted(len(row) for row in rows) or [0]
    # In delimited text, only a width that nearly all rows reach is the table's own.
    width = max(len(heading), widths[len(widths) // 10] if delimiter else widths[-1])
    has_row_names = delimiter and width == len(heading) + 1 and all(row[0].isdigit() for row in rows)
    if heading and has_row_names and len({row[0] for row in rows}) == len(rows) and not _is_first_id(heading):
        heading = ["", *heading]  # as R writes tables
    elif heading and delimiter and len(heading) > 1 and width > len(heading):
        spaced = [
            record
            for record in sample
            if len(_rejoined(record.cells, len(heading), delimiter)) == len(heading)
        ]
        width = len(heading) if len(spaced) > len(rows) / 2 else width

    columns = _column_names(heading, width, reading)
    stray = {name for i, name in enumerate(columns) if not any(heading[i : i + 1]) and _is_sparse(rows, i)}
    used = [name for name in columns if name not in stray]
    return Table(
        reading.name,
        used,
        _named(records, columns, stray, heading, delimiter, header is None),
        unit,
        found is not None,
        hidden=BOOKKEEPING if survey else (),
        layout=columns,
    )


def _within_limit(record: Record, name: str, unit: str) -> Record:
    if len(record.cells) > limits.MAX_COLUMNS:
        raise RationaleError(
            f"{name}, {unit} {record.number}: a row may have {limits.MAX_COLUMNS:,} cells, and this one has more. "
            "Remove columns, or put quotes around texts that hold the delimiter."
        )
    return record


def _texts(cells: list[Any]) -> list[str]:
    return [as_text(cell).strip() for cell in cells]


def _share_a_value(above: list[list[str]], below: list[list[str]]) -> bool:
    """Tell whether most rows `above` have a cell that recurs in its column, as a label does."""
    counts = Counter(cell for row in above + below for cell in enumerate(row) if cell[1])
    return sum(any(counts[cell] > 1 for cell in enumerate(row)) for row in above) > len(above) / 2


def _is_first_id(heading: list[str]) -> bool:
    return heading[0].casefold().endswith("id")


def _is_sparse(rows: list[list[str]], index: int) -> bool:
    return sum(any(row[index : index + 1]) for row in rows) <= len(rows) / 10


def _column_names(heading: list[str], width: int, reading: Reading) -> list[str]:
    columns: dict[str, str] = {}
    for index in range(width):
        name = given = " ".join("".join(heading[index : index + 1]).split()) or str(index + 1)
        while name in columns:
            name = f"{name} ({index + 1})"
        columns[name] = given
    if later := [quoted(name) for name, given in columns.items() if name != given]:
        reading.notify(
            f"{reading.name} repeats the names of columns. The later ones are called {listed(later)}."
        )
    return list(columns)


def _rejoined(cells: list[str], width: int, delimiter: str) -> list[str]:
    """Undo the splitting of a text at its own punctuation, where that accounts for every extra cell."""
    spaced = [index for index, cell in enumerate(cells) if index and cell.startswith(" ")]
    if not spaced or len(cells) - len(spaced) != width or spaced[-1] - spaced[0] != len(spaced) - 1:
        return cells
    start, end = spaced[0] - 1, spaced[-1] + 1
    return [*cells[:start], delimiter.join(cells[start:end]), *cells[end:]]


def _named(
    records: Iterable[Record],
    columns: list[str],
    stray: set[str],
    heading: list[str],
    delimiter: str | None,
    finds_header: bool,
) -> Iterator[Row]:
    width, is_single = len(columns), len(columns) - len(stray) == 1
    gap = range(0)  # empty lines of a single column: they are rows with no text, unless they end the file
    for number, cells in records:
        if not cells:
            gap = range(gap.start if gap else number, number + 1) if is_single else gap
            continue
        yield from (Row(empty, {}) for empty in gap)
        gap = range(0)
        if delimiter and len(cells) > width:
            cells = _rejoined(cells, width, delimiter)
        pairs = zip(columns, cells, strict=False)
        named = {name: cell for name, cell in pairs if name not in stray or cell not in (None, "")}
        extra = {str(i + 1): cells[i] for i in range(width, len(cells)) if as_text(cells[i]).strip()}
        fault = EXTRA_CELLS if extra and delimiter else None
        if heading and not is_single and _texts(cells[:1]) == heading[:1] and _texts(cells) == heading:
            fault = REPEATED_HEADER
        elif finds_header and not heading and len(cells) > 1 and all(len(str(cell)) < 20 for cell in cells):
            is_header = all(names.is_heading(cell, frozenset()) for cell in _texts(cells))
            fault = "the names of columns" if is_header else fault
        yield Row(number, extra | named, fault)
