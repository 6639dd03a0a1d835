"""Finding the row that names the columns, which may be under a title, or missing."""

import re
from collections import Counter
from itertools import pairwise, zip_longest
from typing import NamedTuple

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


_IMPORT_ID = re.compile(r"""\{\s*["']ImportId["']""")
_OPEN_ENDED = "Open-Ended Response"
_NO_OPTION = ("", "Response", _OPEN_ENDED)
_MOST_TITLE_ROWS = 5

BOOKKEEPING = frozenset(
    {
        *("StartDate", "EndDate", "RecordedDate", "Status", "Progress", "Finished"),
        *("Duration (in seconds)", "DistributionChannel", "UserLanguage", "Collector ID", "CollectorID"),
    }
)
"""Columns that say how a response came in."""


class Header(NamedTuple):
    """The indices of a header's first and last rows, and the names that they give."""

    first: int
    last: int
    names: list[str]


def survey_header(rows: list[list[str]]) -> Header | None:
    """Find a header of several rows among the first that are not blank."""
    widest = 1
    for first, heading in enumerate(rows[:-1][: _MOST_TITLE_ROWS + 1]):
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
            if is_translated or names.plain(second) == names.plain(name):
                return 1
    return 0


def _has_options(pairs: list[tuple[str, str]], data: list[list[str]], is_top: bool) -> bool:
    """Tell whether a row holds each question's options: by SurveyMonkey's words, or else by its shape."""
    name, cell = pairs[0]
    lacks_id = not cell and bool(re.search(r"\bid\b", names.plain(name))) and all(row[0] for row in data)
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
