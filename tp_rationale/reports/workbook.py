"""Explanations as an Excel workbook: the spans in rich text, and every cell a string."""

import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any

from xlsxwriter import Workbook
from xlsxwriter.exceptions import FileCreateError
from xlsxwriter.worksheet import Worksheet

from tp_rationale.errors import RationaleError
from tp_rationale.inference.highlighting import Stretch, stretches
from tp_rationale.inference.results import Explanation
from tp_rationale.messages import Notify
from tp_rationale.reports.table_rows import Columns, Rows, as_cell, tabulated

MOST_ROWS, MOST_COLUMNS, LONGEST_CELL = 1_048_576, 16_384, 32_767
"""Excel's own limits. It counts a cell in UTF-16 units."""
_CUT = " [cut to fit the cell]"
_FONTS: dict[str, dict[str, Any]] = {
    "plain": {},
    "evidence": {"bold": True, "underline": 1, "font_color": "#0B5CAD"},
    "phrase": {"underline": 1, "font_color": "#0B5CAD"},
    "against": {"italic": True, "underline": 2, "font_color": "#B3261E"},
    "key against": {"bold": True, "italic": True, "underline": 2, "font_color": "#B3261E"},
}
Runs = list[tuple[str, str]]
"""A cell's parts, each after the name of its font."""


def _runs(stretch: Stretch) -> Runs:
    """Of a phrase only the key words are bold."""
    font = "against" if stretch.against else "evidence" if stretch.marked else "plain"
    if not stretch.key_words:
        return [(font, as_cell(stretch.text))]
    key, rest = ("key against", "against") if stretch.against else ("evidence", "phrase")
    return [(key if is_key else rest, as_cell(part)) for part, is_key in stretch.parts()]


def _cells(explanation: Explanation, columns: Columns) -> dict[str, Runs]:
    text = [run for stretch in stretches(explanation) for run in _runs(stretch)]
    return {name: [("plain", as_cell(value))] for name, value in columns.items()} | {"text": text}


def _fitted(runs: Runs) -> Runs:
    """Return the runs themselves if Excel can hold them, or else their start."""
    encoded = [(font, text.encode("utf-16-le")) for font, text in runs]
    if sum(len(units) for _, units in encoded) <= 2 * LONGEST_CELL:
        return runs
    kept, room = [], 2 * (LONGEST_CELL - len(_CUT))
    for font, units in encoded:
        kept.append((font, units[: max(room, 0)].decode("utf-16-le", "ignore")))
        room -= len(units)
    return [*kept, ("plain", _CUT)]


class _Worksheet(Worksheet):
    def _xml_rich_inline_string(self, string: str, attributes: Any) -> None:
        # XlsxWriter escapes rich text twice, after which a carriage return shows as `_x000D_`.
        super()._xml_rich_inline_string(re.sub("_x005F(_x[0-9a-fA-F]{4}_)", r"\1", string), attributes)


@contextmanager
def new_workbook(stream: IO[bytes]) -> Iterator[Workbook]:
    """Yield a workbook whose rows must be written in order, and finish it."""
    with tempfile.TemporaryDirectory() as scratch:
        book = Workbook(stream, {"constant_memory": True, "tmpdir": scratch, "use_zip64": True})
        yield book
        try:
            book.close()
        except FileCreateError as error:
            raise error.args[0] from None


class Sheet:
    """A worksheet in which every cell is a string."""

    def __init__(self, book: Workbook, name: str) -> None:
        self.sheet = book.add_worksheet(name, _Worksheet)
        self.fonts = {name: book.add_format(font) for name, font in _FONTS.items()}
        text = {"num_format": "@", "valign": "top"}  # so that a cell stays a string when it is edited
        self.line, self.wrapped = book.add_format(text), book.add_format(text | {"text_wrap": True})
        self.heading = book.add_format(text | {"bold": True, "bottom": 1})
        self.cut = 0

    def put(self, row: int, column: int, runs: Runs, style: Any) -> None:
        """Write one cell."""
        fitted = _fitted(runs)
        self.cut += fitted is not runs
        runs = [run for run in fitted if run[1]]
        # Rich text needs two runs. XlsxWriter would take a plain `<r>...</r>` for its XML.
        if len(runs) == 1 and len(runs[0][1]) > 1 and (runs[0][0] != "plain" or runs[0][1].startswith("<r>")):
            ((font, text),) = runs
            runs = [(font, text[0]), (font, text[1:])]
        if len(runs) > 1:
            parts = [part for font, text in runs for part in (self.fonts[font], text)]
            self.sheet.write_rich_string(row, column, *parts, style)
        elif runs:
            self.sheet.write_string(row, column, runs[0][1], style)


def write_workbook(rows: Rows, stream: IO[bytes], notify: Notify) -> None:
    """Write one sheet, with the columns that a CSV file has."""
    with tabulated(_limited(rows), _cells) as (names, table), new_workbook(stream) as book:
        if len(names) > MOST_COLUMNS:
            raise _too_large(f"{MOST_COLUMNS:,} columns")
        page = Sheet(book, "Explanations")
        prose = [name == "text" or name.endswith("rationale") for name in names]
        page.sheet.freeze_panes(1, 0)
        for column, name in enumerate(names):
            page.sheet.set_column(column, column, 70 if name == "text" else 36 if prose[column] else 16)
            page.put(0, column, [("plain", as_cell(name))], page.heading)
        for row, cells in enumerate(table, 1):
            for column, name in enumerate(names):
                page.put(row, column, cells.get(name, []), page.wrapped if prose[column] else page.line)
    if page.cut:
        notify(
            f"Cells cut to Excel's {LONGEST_CELL:,} characters: {page.cut:,}. A .csv or .jsonl file keeps all."
        )


def _limited(rows: Rows) -> Rows:
    count = 0
    for explanation, others in rows:
        count += len(explanation.passages or ()) or 1
        if count >= MOST_ROWS:
            raise _too_large(f"{MOST_ROWS - 1:,} texts")
        yield explanation, others


def _too_large(limit: str) -> RationaleError:
    return RationaleError(f"An Excel sheet holds at most {limit}. Write a .csv or .jsonl file instead.")
