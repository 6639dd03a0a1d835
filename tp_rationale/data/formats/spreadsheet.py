"""Workbooks of Excel and LibreOffice, read by calamine.

calamine holds every cell from a sheet's first to its last, and ends the process if they do not fit. A tiny file
can reach a hundred million, so its sheets are measured first.
"""

import io
import itertools
import re
import warnings
import zipfile
from collections.abc import Callable, Iterator
from functools import cache
from itertools import islice, pairwise
from typing import IO, Any, NamedTuple

from tp_rationale import limits
from tp_rationale.data.cells import as_text
from tp_rationale.data.formats.grid import MOST_TITLE_ROWS, Record, grid_table
from tp_rationale.data.streams import check_unpacked_size
from tp_rationale.data.table import Reading, Table, is_heading
from tp_rationale.errors import RationaleError, UsageError
from tp_rationale.messages import counted, listed, printable, quoted
from tp_rationale.settings.data_settings import DataSettings

_PADDING = re.compile(rb'formatCode="00+"')
_UNSAVED_FORMULA = re.compile(
    rb'<c [^>]*?\br="([A-Z]+\d+)"[^>]*><f\b[^>]*+(?:(?<=/)>|>[^<]*</f>)(?:<v ?/>|<v></v>)?</c>'
)

_XLSX_CELL = re.compile(rb'<(?:\w+:)?c\s[^<>]*?(?<=\s)r="([A-Z]{1,3})(\d+)"[^<>]*+(?<!/)>(?!</)')
_XLSX_CELL_END = re.compile(rb"</(?:\w+:)?c>|\Z")
_ODS_TAG = re.compile(rb"<table:(table-row|(?:covered-)?table-cell)(?=[\s/>])([^<>]*)>")
_ODS_CELL_END = re.compile(rb"</table:(?:covered-)?table-cell>|\Z")
_REPEATS = re.compile(rb'-repeated="(\d+)"')
_SPARSE = 50
"""Cells that a sheet spans for each that it stores."""
_FAR_ROWS, _FAR_COLUMNS, _MOST_STRAYS = 1_000, 100, 100


def read_workbook(file: IO[bytes], settings: DataSettings, reading: Reading) -> Table:
    """Read the sheet that the settings name, or else the one that looks most like a table of texts."""
    import python_calamine as calamine

    try:
        file = _without_strays(file, reading)
        file.seek(0)
        book = calamine.load_workbook(file)
        listing = [sheet for sheet in book.sheets_metadata if sheet.typ == calamine.SheetTypeEnum.WorkSheet]
        visible = {sheet.name: sheet.visible == calamine.SheetVisibleEnum.Visible for sheet in listing}
        sheet = _choose_sheet(book, visible, settings.sheet, reading)
        rows: list[list[Any]] = sheet.to_python(skip_empty_area=False)
        for line, column, shown in _padded_codes(file, sheet.name):
            rows[line][column] = shown
    except calamine.PasswordError as error:
        raise RationaleError(
            f"{reading.name} is protected by a password. Save a copy without one."
        ) from error
    except RationaleError:
        raise
    except Exception as error:  # damage surfaces as calamine's errors, or as an impossible date or no sheet
        raise RationaleError(
            f"{reading.name} is not a workbook, or is damaged ({printable(error)}). Save it again as .xlsx or CSV."
        ) from error
    for (top, left), (bottom, _) in sheet.merged_cell_ranges or ():
        for row in rows[top + 1 : bottom + 1]:
            row[left : left + 1] = rows[top][left : left + 1]
    if unsaved := _unsaved_formulas(file):
        reading.notify(
            f"{reading.name} has {counted(len(unsaved), 'formula')} with no saved value, read as blank: "
            f"{listed(unsaved)}. Open it in Excel or LibreOffice and save it, which stores the values."
        )
    return grid_table(_records(rows), settings.header, reading, "row")


def _choose_sheet(book: Any, visible: dict[str, bool], chosen: str | None, reading: Reading) -> Any:
    titles = listed([quoted(title) for title in visible], 20)
    if chosen is not None:
        known = {str(n): title for n, title in enumerate(visible, 1)} | {
            title.casefold(): title for title in visible
        }
        if chosen.casefold() not in known:
            raise UsageError(f"{reading.name} has no sheet {quoted(chosen)}. Its sheets are {titles}.")
        return book.get_sheet_by_name(known[chosen.casefold()])

    def likeness(sheet: Any) -> tuple[bool, bool, bool, int]:
        rows = [row for row in sheet.to_python(nrows=MOST_TITLE_ROWS) if any(cell != "" for cell in row)]
        headings = (sum(is_heading(as_text(cell), reading.wanted) for cell in row) for row in rows)
        return bool(rows), visible[sheet.name], max(headings, default=0) > 1, len(rows)

    sheets = [book.get_sheet_by_name(title) for title in visible]
    best = max(sheets, key=likeness)
    if sum(sheet.height > 0 for sheet in sheets) > 1:
        reading.notify(f"Read sheet {quoted(best.name)} of {titles}. To read another, use --set sheet=NAME.")
    return best


def _unsaved_formulas(file: IO[bytes]) -> list[str]:
    """Return the addresses of formulas that no program has calculated, which calamine gives as blanks."""
    if not zipfile.is_zipfile(file):
        return []
    with zipfile.ZipFile(file) as archive:
        sheets = (archive.read(name) for name in archive.namelist() if name.startswith("xl/worksheets/"))
        found = (cell for xml in sheets if b"<f" in xml for cell in _UNSAVED_FORMULA.finditer(xml))
        return [cell[1].decode() for cell in found if b't="str"' not in cell[0]]


def _padded_codes(file: IO[bytes], title: str) -> Iterator[tuple[int, int, str]]:
    """Yield the cells that show a number with leading zeros, such as `007`. calamine does not read formats."""
    if not zipfile.is_zipfile(file):
        return
    with zipfile.ZipFile(file) as archive:
        if "xl/styles.xml" not in archive.namelist() or not _PADDING.search(archive.read("xl/styles.xml")):
            return
    import openpyxl

    with warnings.catch_warnings(action="ignore"):  # about styles and extensions, which are not read
        book = openpyxl.load_workbook(file, read_only=True, data_only=True, keep_links=False)
    if title in book.sheetnames:  # openpyxl sees no sheet in strict OOXML
        book[title].reset_dimensions()
        for cell in itertools.chain.from_iterable(book[title].iter_rows()):
            if type(number := _shown(cell.value)) is int and re.fullmatch("00+", cell.number_format or ""):
                yield cell.row - 1, cell.column - 1, str(number).zfill(len(cell.number_format))


def _records(rows: list[list[Any]]) -> Iterator[Record]:
    for number, row in enumerate(rows, 1):
        while row and row[-1] == "":
            row.pop()
        yield Record(number, list(map(_shown, row)))


def _shown(cell: Any) -> Any:
    if isinstance(cell, float) and cell.is_integer() and abs(cell) < 1e15:
        return int(cell)
    return None if cell == "" else cell


class _Cell(NamedTuple):
    """A filled cell: the last row and column that it is repeated to, how often, and where its XML is."""

    row: int
    column: int
    copies: int
    start: int
    end: int


Cells = Callable[[bytes], Iterator[_Cell]]


def _without_strays(file: IO[bytes], reading: Reading) -> IO[bytes]:
    """Return the workbook, less the few far cells that make a sheet too large. Refuse one that still is."""
    if not zipfile.is_zipfile(file):  # an old .xls has no room to reach far
        return file
    with zipfile.ZipFile(file) as archive:
        packed, changed = file.seek(0, io.SEEK_END), {}
        for name in archive.namelist():
            if name == "content.xml" or name.startswith("xl/worksheets/"):
                xml, cells = archive.read(name), _ods_cells if name == "content.xml" else _xlsx_cells
                sheets = re.split(rb"(?=<table:table[\s>])", xml)
                if (fitted := [_fitted(sheet, cells, packed, reading) for sheet in sheets]) != sheets:
                    changed[name] = b"".join(fitted)
        if not changed:
            return file
        with zipfile.ZipFile(copy := io.BytesIO(), "w") as trimmed:
            for name in archive.namelist():
                trimmed.writestr(name, changed.get(name) or archive.read(name))
    return copy


def _fitted(xml: bytes, cells: Cells, packed: int, reading: Reading) -> bytes:
    rows, columns, stored, repeated = set(), set(), 0, 0
    for cell in cells(xml):
        rows.add(cell.row)
        columns.add(cell.column)
        stored, repeated = stored + 1, repeated + (cell.copies - 1) * (cell.end - cell.start)
    most = max(limits.MAX_SPARSE_CELLS, _SPARSE * stored)
    height, width = max(rows, default=0), max(columns, default=0)
    if height * width <= most:
        check_unpacked_size(reading.name, repeated, packed)
        return xml
    last_row, last_column = _before_gap(rows, _FAR_ROWS), _before_gap(columns, _FAR_COLUMNS)
    far = (cell for cell in cells(xml) if cell.row > last_row or cell.column > last_column)
    strays = list(islice(far, _MOST_STRAYS + 1))
    if not 0 < sum(cell.copies for cell in strays) <= _MOST_STRAYS:
        raise RationaleError(
            f"A sheet of {reading.name} reaches row {height:,} and column {width:,}, with cells that are mostly "
            f"blank or repeated. Such a sheet may span {limits.MAX_SPARSE_CELLS:,} cells. Copy the table to a new "
            "workbook, or save it as CSV."
        )
    places = listed([f"row {cell.row:,} column {cell.column:,}" for cell in strays])
    reading.notify(
        f"Passed over {counted(len(strays), 'cell')} far from the table in {reading.name}: {places}."
    )
    kept = zip([0, *(cell.end for cell in strays)], [*(cell.start for cell in strays), len(xml)], strict=True)
    return _fitted(b"".join(xml[start:end] for start, end in kept), cells, packed, reading)


def _before_gap(numbers: set[int], gap: int) -> int:
    return next((last for last, later in pairwise(sorted(numbers)) if later - last > gap), max(numbers))


def _xlsx_cells(xml: bytes) -> Iterator[_Cell]:
    width = max(map(_column_number, set(re.findall(rb'r="([A-Z]{1,3})', xml))), default=1)
    safe_height = max(limits.MAX_SPARSE_CELLS, _SPARSE * xml.count(b"</c>")) // width
    if not re.search(rb'r="[A-Z]+\d{%d}' % len(str(safe_height)), xml):
        return  # no row's number is long enough to matter, and going through the cells is slow
    for tag in _XLSX_CELL.finditer(xml):
        yield _Cell(int(tag[2]), _column_number(tag[1]), 1, tag.start(), _end(_XLSX_CELL_END, tag))


@cache
def _column_number(letters: bytes) -> int:
    return sum((letter - ord("@")) * 26**place for place, letter in enumerate(reversed(letters)))


def _ods_cells(xml: bytes) -> Iterator[_Cell]:
    row = height = column = 0
    for tag in _ODS_TAG.finditer(xml):
        count = int(repeats[1]) if (repeats := _REPEATS.search(tag[2])) else 1
        if tag[1] == b"table-row":
            row, height, column = row + count, count, 0
            continue
        column += count
        if b":value" in tag[2] or b"-value=" in tag[2]:
            end = tag.end() if tag[2].endswith(b"/") else _end(_ODS_CELL_END, tag)
            yield _Cell(row, column, height * count, tag.start(), end)


def _end(closing: re.Pattern[bytes], tag: re.Match[bytes]) -> int:
    return next(closing.finditer(tag.string, tag.end())).end()
