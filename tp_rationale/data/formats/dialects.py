"""Working out from a file's first lines how its cells are separated and quoted."""

from collections import Counter
from dataclasses import replace

from tp_rationale.data import names
from tp_rationale.data.formats.header import MOST_TITLE_ROWS
from tp_rationale.data.formats.records import Dialect, Splitter
from tp_rationale.data.table import Reading
from tp_rationale.errors import RationaleError

DELIMITERS = "\t;|,\x1f\x01~^"
_LEAST_AGREEMENT = 0.6


def find_dialect(lines: list[str], delimiter: str | None, reading: Reading) -> Dialect:
    """Return the dialect under which the lines look most like a table."""
    if delimiter is None:
        candidates = [mark for mark in DELIMITERS if any(mark in line for line in lines)]
        scores = {mark: _score(lines, _with_quoting(lines, mark), reading) for mark in candidates}
        best = max(scores, key=scores.__getitem__, default=None)
        first = next((line.strip() for line in lines if line.strip()), "")
        names_one_column = names.is_heading(first, reading.wanted)
        # A lone column name on the first line outweighs commas in the texts, but not a fuller header.
        if best is not None and scores[best] >= (1.01 if names_one_column else _LEAST_AGREEMENT):
            delimiter = best
    return _with_quoting(lines, delimiter)


def is_table(lines: list[str], dialect: Dialect, reading: Reading) -> bool:
    """Tell whether lines that could be one text each are surely a table: by a header, or by even tabs."""
    rows = _rows(lines, dialect)[0]
    if not rows:
        return False
    if dialect.delimiter is None:
        return names.plain(rows[0][0]) in {"text", *reading.wanted}
    if dialect.delimiter == "\t" and len(rows) > 1 and _agreement([len(row) for row in rows]) == 1:
        return bool(rows[0][0].strip())  # or else the lines are only indented
    header = next((row for row in rows[:MOST_TITLE_ROWS] if len(row) > 1), [])
    known = sum(names.is_heading(cell, reading.wanted) for cell in header)
    tight = not dialect.padded and not any(cell.startswith(" ") for cell in header)
    return known >= 2 or (known == 1 and tight and header is rows[0])


def _rows(lines: list[str], dialect: Dialect) -> tuple[list[list[str]], Splitter]:
    splitter = Splitter(lines, dialect, "")
    rows = []
    try:
        for record in splitter:
            if any(cell.strip() for cell in record.cells):
                rows.append(record.cells)
    except RationaleError:  # past a limit under this dialect: the rows so far must speak for it
        return rows, splitter
    return rows, splitter


def _with_quoting(lines: list[str], delimiter: str | None) -> Dialect:
    dialect = Dialect(delimiter)
    rows, splitter = _rows(lines, dialect)
    wide = [row for row in rows if len(row) > 1]
    padded_rows = sum(row[1].startswith(" ") for row in wide)
    is_padded = len(wide) > len(rows) / 2 and wide[0][1].startswith(" ") and padded_rows >= 0.9 * len(wide)
    if is_padded and delimiter != " ":
        dialect = replace(dialect, padded=True)
        splitter = _rows(lines, dialect)[1]
    if splitter.bare_fields and any('\\"' in line for line in lines):
        escaped = replace(dialect, quoting="backslash")
        if _rows(lines, escaped)[1].bare_fields < splitter.bare_fields / 2:
            return escaped
    if delimiter == "\t" and splitter.bare_fields > splitter.quoted_fields:
        tabs = {line.count("\t") for line in lines if line.strip()}
        if len(tabs) == 1:
            return replace(dialect, quoting="none")
    return dialect


def _agreement(widths: list[int]) -> float:
    """Return the share of rows that have the commonest width above one."""
    counts = Counter(width for width in widths if width > 1)
    return max(counts.values(), default=0) / max(len(widths), 1)


def _score(lines: list[str], dialect: Dialect, reading: Reading) -> float:
    rows, splitter = _rows(lines, dialect)
    headings = max(
        (
            sum(names.is_heading(c, reading.wanted) for c in row)
            for row in rows[:MOST_TITLE_ROWS]
            if len(row) > 1
        ),
        default=0,
    )
    # A delimiter with a space after it is most often the punctuation of a text.
    if dialect.padded and reading.texts_only and not headings:
        return 0
    tight = _agreement([1 + sum(not cell.startswith(" ") for cell in row[1:]) for row in rows])
    spaced = _agreement([len(row) for row in rows])
    agreement = max(tight, spaced if headings or not reading.texts_only else 0) - 0.05 * dialect.padded
    is_header = headings > 1 or (headings == 1 and agreement >= _LEAST_AGREEMENT)
    bare = splitter.bare_fields / max(len(rows), 1)
    return agreement + is_header * min(headings, 2) - 0.1 * min(bare, 1)
