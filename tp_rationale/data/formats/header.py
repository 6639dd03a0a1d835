"""Finding the row that names the columns, which may be under a title, or missing."""

import re
from collections import Counter

from tp_rationale.data import names
from tp_rationale.data.cells import as_number

MOST_TITLE_ROWS = 30


def find_header(rows: list[list[str]], wanted: frozenset[str], header: bool | None) -> int | None:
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
    found = [position for position, cell in enumerate(row) if names.is_heading(cell, wanted)]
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
