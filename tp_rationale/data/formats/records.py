"""Splitting delimited lines into cells.

The standard `csv` module cannot go back: a quote that opens a text and is never closed makes it swallow
the rows that follow. Here a field counts as quoted only once its closing quote has been seen.
"""

import re
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from tp_rationale import limits
from tp_rationale.data.streams import row_too_long
from tp_rationale.errors import RationaleError

_QUOTE_MARKS = {"doubled": re.compile(r'""|"'), "backslash": re.compile(r'\\[\\"]|"')}
_SPACES = re.compile(" *")


@dataclass(frozen=True)
class Dialect:
    """How a file separates and quotes its cells."""

    delimiter: str | None = ","
    """None for a single column."""
    quoting: Literal["doubled", "backslash", "none"] = "doubled"
    """How a quote is written inside a quoted field."""
    padded: bool = False
    """Spaces after a delimiter are layout."""


class Record(NamedTuple):
    """The cells of one row, before any are named. An empty line has none."""

    number: int
    cells: list[Any]


class Splitter:
    """The records of some lines. Counts how quotes were used, as evidence for or against the dialect."""

    def __init__(self, lines: Iterable[str], dialect: Dialect, name: str) -> None:
        self._lines, self._dialect, self._name = iter(lines), dialect, name
        self._put_back: deque[str] = deque()
        self._number = 0
        self._widest = 0
        self.quoted_fields = 0
        self.bare_fields = 0

    def __iter__(self) -> Iterator[Record]:
        delimiter = self._dialect.delimiter
        while (line := self._next_line()) is not None:
            number = self._number
            if '"' in line and self._dialect.quoting != "none":
                cells = self._split(line)
            elif line := line.rstrip("\r\n"):
                cells = line.split(delimiter, limits.MAX_COLUMNS) if delimiter else [line]
                if self._dialect.padded:
                    cells = [cell.lstrip(" ") for cell in cells]
            else:
                cells = []
            if len(cells) > limits.MAX_COLUMNS:
                raise RationaleError(
                    f"{self._name}, line {number}: a row may have {limits.MAX_COLUMNS:,} cells, and this one "
                    "has more. Put quotes around texts that hold the delimiter."
                )
            self._widest = max(self._widest, len(cells))
            yield Record(number, cells)

    def _next_line(self) -> str | None:
        line = self._put_back.popleft() if self._put_back else next(self._lines, None)
        self._number += line is not None
        return line

    def _after_spaces(self, line: str, position: int) -> int:
        spaces = None if self._dialect.delimiter == " " else _SPACES.match(line, position)
        return spaces.end() if spaces else position

    def _split(self, line: str) -> list[str]:
        delimiter, first_line = self._dialect.delimiter, self._number
        cells: list[str] = []
        position = size = 0
        while len(cells) <= limits.MAX_COLUMNS:
            if self._dialect.padded:
                position = self._after_spaces(line, position)
            if line.startswith('"', position) and (field := self._quoted_field(line, position + 1)):
                cell, line, end = field
                self.quoted_fields += 1
            else:
                end = line.find(delimiter, position) if delimiter else -1
                cell = line[position:end] if end >= 0 else line[position:].rstrip("\r\n")
                self.bare_fields += '"' in cell
            cells.append(cell)
            size += len(cell)
            if size > limits.MAX_ROW_CHARACTERS:
                raise row_too_long(self._name, f"line {first_line}")
            if end < 0:
                break
            position = end + 1
        return cells

    def _quoted_field(self, line: str, position: int) -> tuple[str, str, int] | None:
        """Return the field, the line it ends on, and where its delimiter is (-1: it ends the row).

        Return None, with the lines read ahead put back, if the quote turns out to be part of the text.
        """
        delimiter, marks = self._dialect.delimiter, _QUOTE_MARKS[self._dialect.quoting]
        tabs = self._widest - 1 if delimiter == "\t" and line.count("\t") == self._widest - 1 else 0
        parts: list[str] = []
        ahead: list[str] = []
        size = 0
        while True:
            mark = marks.search(line, position)
            if mark and len(mark[0]) == 2:
                parts.append(line[position : mark.start()] + mark[0][1])
                position = mark.end()
            elif mark:
                end = self._after_spaces(line, mark.end())
                ends_row = line[end : end + 1] in ("", "\r", "\n")
                # Lines that each have all their tabs are rows of their own, whatever the quotes say.
                are_rows = bool(ahead and tabs) and all(other.count("\t") == tabs for other in ahead)
                if are_rows or not (ends_row or line[end] == delimiter):
                    break
                return "".join([*parts, line[position : mark.start()]]), line, -1 if ends_row else end
            else:
                parts.append(line[position:])
                size += len(line)
                if size > limits.MAX_ROW_CHARACTERS:
                    raise row_too_long(self._name, f"line {self._number - len(ahead)}")
                if (following := self._next_line()) is None:
                    break
                ahead.append(following)
                line, position = following, 0
        self._put_back.extendleft(reversed(ahead))
        self._number -= len(ahead)
        return None
