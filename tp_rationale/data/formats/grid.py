"""Turning rows of unnamed cells, from delimited text or a sheet, into a table.

The header may be under a title, of several rows, or missing.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice, pairwise, zip_longest
from typing import Any, NamedTuple

from tp_rationale import limits
from tp_rationale.data.cells import as_number, as_text
from tp_rationale.data.table import Reading, Row, Table, is_heading, peek, plain_name
from tp_rationale.errors import RationaleError
from tp_rationale.messages import counted, listed, quoted

EXTRA_CELLS = "more cells than the table has columns (a delimiter outside quotes?)"
REPEATED_HEADER = "a copy of the header"

MOST_TITLE_ROWS = 30

_IMPORT_ID = re.compile(r"""\{\s*["']ImportId["']""")
_OPEN_ENDED = "Open-Ended Response"
_NO_OPTION = ("", "Response", _OPEN_ENDED)
_MOST_SURVEY_TITLE_ROWS = 5

_BOOKKEEPING = frozenset(
    {
        *("StartDate", "EndDate", "RecordedDate", "Status", "Progress", "Finished"),
        *("Duration (in seconds)", "DistributionChannel", "UserLanguage", "Collector ID", "CollectorID"),
    }
)
"""Columns that say how a response came in."""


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
    survey = None if header is False else _survey_header(rows)
    found = survey.first if survey else _find_header(rows, reading.wanted, header)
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
        hidden=_BOOKKEEPING if survey else (),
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
            is_header = all(is_heading(cell, frozenset()) for cell in _texts(cells))
            fault = "the names of columns" if is_header else fault
        yield Row(number, extra | named, fault)


def _find_header(rows: list[list[str]], wanted: frozenset[str], header: bool | None) -> int | None:
    """Return the header's index among the first rows that are not blank, or None if there is no header."""
    if header is False or not rows:
        return None
    filled = [sum(map(bool, row)) for row in rows]
    known = [_known_names(rows, index, wanted) for index in range(min(len(rows), MOST_TITLE_ROWS))]
    for index, count in enumerate(known):
        if count >= 2:
            return index

    is_wide = sum(count > 1 for count in filled) > len(rows) / 3 or filled[0] > 1
    first = next((i for i, count in enumerate(filled[:MOST_TITLE_ROWS]) if count > 1), 0) if is_wide else 0
    for index, count in enumerate(known):
        is_under_titles = filled[index] > max(filled[:index], default=0) or (not is_wide and index == 0)
        if count and is_under_titles and index >= first:
            return index
    if header or (is_wide and _differs_from_data(rows[first], rows[first + 1 :])):
        return first
    return None


def _column(rows: list[list[str]], index: int) -> list[str]:
    return [row[index] for row in rows if index < len(row) and row[index]]


def _known_names(rows: list[list[str]], index: int, wanted: frozenset[str]) -> int:
    """Count the row's column names. A word such as `question` that recurs below it is a label."""
    row = rows[index]
    found = [position for position, cell in enumerate(row) if is_heading(cell, wanted)]
    below = _without_copies(row, rows[index + 1 :]) if found else []
    return sum(row[position] not in _column(below, position) for position in found)


def _are_names(row: list[str]) -> bool:
    return all(len(cell.split()) <= 3 and len(cell) <= 40 and not cell.endswith((".", "!")) for cell in row)


def _without_copies(row: list[str], below: list[list[str]]) -> list[list[str]]:
    """Leave out what would be repeats of the header, as in files that were joined."""
    return [other for other in below if other != row] if _are_names(row) else below


def _shape(cell: str) -> str:
    return re.sub(r"\d+", "0", cell[:100])


def _differs_from_data(row: list[str], below: list[list[str]]) -> bool:
    if [cell for cell in row if cell] == [str(number) for number in range(sum(map(bool, row)))]:
        return True  # a data frame saved with unnamed columns
    stands_out, below = False, _without_copies(row, below)
    for index, cell in enumerate(row):
        values = _column(below, index)
        if not cell or not values:
            continue
        shapes = Counter(_shape(value).casefold() for value in values)
        if _shape(cell).casefold() in shapes or as_number(cell) is not None:
            return False
        stands_out |= min(shapes.values()) > 2  # a closed set of values, and this cell is not one of them
    return stands_out or _are_names(row)


class Header(NamedTuple):
    """The indices of a header's first and last rows, and the names that they give."""

    first: int
    last: int
    names: list[str]


def _survey_header(rows: list[list[str]]) -> Header | None:
    """Find a header of several rows among the first that are not blank."""
    widest = 1
    for first, heading in enumerate(rows[:-1][: _MOST_SURVEY_TITLE_ROWS + 1]):
        if (filled := sum(map(bool, heading))) <= widest:  # only titles, which are narrower, stand above it
            continue
        widest, below = filled, rows[first + 1 :]
        if count := _qualtrics_rows(heading, below):
            return Header(first, first + count, heading)
        # In a sheet, a cell that is merged over both rows is in each.
        pairs = [(a, "" if a == b else b) for a, b in zip_longest(heading, below[0], fillvalue="")]
        if _has_options(pairs, below[1:], is_top=not first):
            return Header(first, first + 1, _option_names(pairs))
    return None


def _qualtrics_rows(heading: list[str], below: list[list[str]]) -> int:
    """Count the rows under Qualtrics's names: the questions and, except in a workbook, their ids."""
    if len(below[0]) > len(heading) or sum(map(bool, below[0])) > sum(map(bool, heading)):
        return 0  # a title
    for count, row in enumerate(below[:2], 1):
        if sum(bool(_IMPORT_ID.match(cell)) for cell in row) > 1:
            return count
    for name, second, third in zip_longest(heading, *(*below, [])[:2], fillvalue=""):
        if name in ("StartDate", "ResponseId", "ResponseID") and below[0] != heading:
            is_translated = third.startswith("R_") and second and not second.startswith("R_")
            if is_translated or plain_name(second) == plain_name(name):
                return 1
    return 0


def _has_options(pairs: list[tuple[str, str]], data: list[list[str]], is_top: bool) -> bool:
    """Tell whether a row holds each question's options: by SurveyMonkey's words, or else by its shape."""
    name, cell = pairs[0]
    lacks_id = not cell and bool(re.search(r"\bid\b", plain_name(name))) and all(row[0] for row in data)
    for index, (_, option) in enumerate(pairs):
        is_marked = option == _OPEN_ENDED or (option == "Response" and lacks_id)
        if is_marked and not any(row[index : index + 1] == [option] for row in data):
            return True
    unnamed = sum(bool(option) and not question for question, option in pairs)
    continues = any(all(left) and option and not question for left, (question, option) in pairwise(pairs))
    return is_top and lacks_id and continues and unnamed > 1


def _option_names(pairs: list[tuple[str, str]]) -> list[str]:
    """Name a column by its question, or by its option where the question has several columns."""
    question = ""
    questions = [question := own or question for own, _ in pairs]
    widths = Counter(question for question, (_, option) in zip(questions, pairs, strict=True) if option)
    uses = Counter(name for pair in pairs for name in pair)

    def name(question: str, own: str, option: str) -> str:
        if option in _NO_OPTION or widths[question] < 2:
            return own or option
        return option if uses[option] == 1 else f"{question}: {option}"

    return [name(question, *pair) for question, pair in zip(questions, pairs, strict=True)]
