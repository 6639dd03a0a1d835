"""How far a workbook's sheets reach.

calamine holds every cell from a sheet's first to its last, and ends the process if they do not fit. A tiny file
can reach a hundred million, so its sheets are measured first.
"""

import io
import re
import zipfile
from collections.abc import Callable, Iterator
from functools import cache
from itertools import islice, pairwise
from typing import IO, NamedTuple

from tp_rationale import limits
from tp_rationale.data.streams import check_unpacked_size
from tp_rationale.data.table import Reading
from tp_rationale.errors import RationaleError
from tp_rationale.messages import counted, listed

_XLSX_CELL = re.compile(rb'<(?:\w+:)?c\s[^<>]*?(?<=\s)r="([A-Z]{1,3})(\d+)"[^<>]*+(?<!/)>(?!</)')
_XLSX_CELL_END = re.compile(rb"</(?:\w+:)?c>|\Z")
_ODS_TAG = re.compile(rb"<table:(table-row|(?:covered-)?table-cell)(?=[\s/>])([^<>]*)>")
_ODS_CELL_END = re.compile(rb"</table:(?:covered-)?table-cell>|\Z")
_REPEATS = re.compile(rb'-repeated="(\d+)"')
_SPARSE = 50
"""Cells that a sheet spans for each that it stores."""
_FAR_ROWS, _FAR_COLUMNS, _MOST_STRAYS = 1_000, 100, 100


class _Cell(NamedTuple):
    """A filled cell: the last row and column that it is repeated to, how often, and where its XML is."""

    row: int
    column: int
    copies: int
    start: int
    end: int


Cells = Callable[[bytes], Iterator[_Cell]]


def without_strays(file: IO[bytes], reading: Reading) -> IO[bytes]:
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
