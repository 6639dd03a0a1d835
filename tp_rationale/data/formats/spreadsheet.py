"""Workbooks of Excel and LibreOffice, read by calamine."""

import itertools
import re
import warnings
import zipfile
from collections.abc import Iterator
from typing import IO, Any

from tp_rationale.data import names
from tp_rationale.data.cells import as_text
from tp_rationale.data.formats.extent import without_strays
from tp_rationale.data.formats.grid import Record, grid_table
from tp_rationale.data.formats.header import MOST_TITLE_ROWS
from tp_rationale.data.table import Reading, Table
from tp_rationale.errors import RationaleError, UsageError
from tp_rationale.messages import counted, listed, printable, quoted
from tp_rationale.settings.data_settings import DataSettings

_PADDING = re.compile(rb'formatCode="00+"')
_UNSAVED_FORMULA = re.compile(
    rb'<c [^>]*?\br="([A-Z]+\d+)"[^>]*><f\b[^>]*+(?:(?<=/)>|>[^<]*</f>)(?:<v ?/>|<v></v>)?</c>'
)


def read_workbook(file: IO[bytes], settings: DataSettings, reading: Reading) -> Table:
    """Read the sheet that the settings name, or else the one that looks most like a table of texts."""
    import python_calamine as calamine

    try:
        file = without_strays(file, reading)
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

    def merit(sheet: Any) -> tuple[bool, bool, bool, int]:
        rows = [row for row in sheet.to_python(nrows=MOST_TITLE_ROWS) if any(cell != "" for cell in row)]
        headings = (sum(names.is_heading(as_text(cell), reading.wanted) for cell in row) for row in rows)
        return bool(rows), visible[sheet.name], max(headings, default=0) > 1, len(rows)

    sheets = [book.get_sheet_by_name(title) for title in visible]
    best = max(sheets, key=merit)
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
