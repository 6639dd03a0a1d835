"""Text with a row a line: CSV and TSV, fastText's labels, a label at one end, or texts alone.

The standard reader splits cells, and CleverCSV settles a dialect in doubt.
"""

import csv
import re
import warnings
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import NamedTuple

from tp_rationale import limits
from tp_rationale.data.formats.grid import MOST_TITLE_ROWS, Record, grid_table
from tp_rationale.data.streams import row_too_long
from tp_rationale.data.table import Reading, Row, Table, is_heading, peek, plain_name
from tp_rationale.settings.data_settings import DataSettings

_TABLE_SUFFIXES = (".csv", ".tsv", ".tab", ".psv")
_DELIMITERS = "\t;|,\x1f\x01~^"
_EXCEL_HINT = re.compile(r'"?sep=([^"\r\n])"?[,;\s]*')
_QUOTED = re.compile(r' *"(?:[^"\\]|""|\\.?)*" *')
_NO_DELIMITER = "\udfff"
_DETECTED_CHARACTERS = 40_000

_FASTTEXT = re.compile(r"(?<!\S)__label__(\S+)")
_SURELY_FASTTEXT = re.compile(r'\s*__label__[^\s,;"]+,?\s|.*\s__label__[^\s,;"]+\s*$')
_QUOTED_FASTTEXT = re.compile(r'"__label__[^\s,;"]+ (?:[^"]|"")*+(?:"\s*)?$')
_LABEL = r"(?P<label>[\w:.+/&-]{1,50})"
_WORDY_LABEL = r"(?P<label>[\w&/ -]{1,50})"
_SHAPES = {
    "a text, '{}' and a label": r"(?P<text>.*\S)\s*(?P<mark>@|:::|\|\|\|)\s*" + _WORDY_LABEL,
    "a label, '{}' and a text": _WORDY_LABEL + r"(?P<mark>@|:::|\|\|\|)\s*(?P<text>.+)",
    "a label, a space and a text": _LABEL + r"(?P<mark> +)(?P<text>.+)",
    "a text, a space and a number": r"(?P<text>.*[^\s,;|])(?P<mark> +)(?P<label>-?\d{1,2})",
}
_OPENING_WORDS = {
    "i",
    "we",
    "my",
    "our",
    "the",
    "this",
    "it",
    "you",
    "what",
    "how",
    "why",
    "hi",
    "hello",
    "please",
}


class Dialect(NamedTuple):
    """How a file separates and quotes its cells."""

    delimiter: str | None = ","
    """None for a single column."""
    quote: str | None = '"'
    backslashes: bool = False
    padded: bool = False
    """Spaces after a delimiter are layout."""


def read_delimited(lines: Iterable[str], suffix: str, settings: DataSettings, reading: Reading) -> Table:
    """Read text that is not JSON."""
    sample, lines = peek(lines, len)
    delimiter = settings.delimiter
    if sample and (hint := _EXCEL_HINT.fullmatch(sample[0])):
        delimiter = delimiter or hint[1]
        sample, lines = sample[1:], chain(["\n"], islice(lines, 1, None))
    headed, by_header = _by_header(sample, reading)
    is_told = delimiter or settings.header or any(name.isdigit() for name in settings.named_columns())
    if not (is_told or headed) and (table := _labelled_lines(sample, lines, reading)):
        return table
    if delimiter or headed:
        dialect = _dialect(sample, delimiter or by_header, reading.name)[0]
    else:
        dialect = _detect(sample, reading)
    if reading.texts_only and not (is_told or suffix in _TABLE_SUFFIXES):
        # Lines that could be one text each are a table only by a header, or by even tabs.
        filled = [line for line in sample if line.strip()]
        tabs = {line.count("\t") for line in filled}
        has_tabs = len(filled) > 1 and len(tabs) == 1 and tabs != {0} and not filled[0][0].isspace()
        is_word = headed and not by_header and not settings.text_column
        is_word = is_word and (suffix == ".txt" or plain_name(filled[0]) not in {"text", *reading.wanted})
        if settings.header is False or is_word or not (headed or has_tabs):
            return _plain_lines(lines, reading)
    return grid_table(
        records(lines, dialect, reading.name), settings.header, reading, "line", dialect.delimiter
    )


def _by_header(sample: list[str], reading: Reading) -> tuple[bool, str]:
    """Tell whether an early line names known columns, and by which delimiter: none, if it names just one."""
    lines = [line.strip("\r\n") for line in sample if line.strip()][:MOST_TITLE_ROWS]
    counts = Counter[str]()
    for mark in _DELIMITERS:
        for number, line in enumerate(lines):
            cells = line.split(mark, 100)
            known = sum(is_heading(cell, reading.wanted) for cell in cells)
            if len(cells) > 1 and (known > 1 or (known and not number and f"{mark} " not in line)):
                counts[mark] = max(counts[mark], known)
    if counts:
        return True, counts.most_common()[0][0]
    return bool(lines) and is_heading(lines[0], reading.wanted), ""


def _detect(sample: list[str], reading: Reading) -> Dialect:
    """Find the dialect of a file with no known header."""
    found, shares = {}, {}
    for mark in (mark for mark in _DELIMITERS if any(mark in line for line in sample)):
        found[mark], rows = _dialect(sample, mark, reading.name)
        # A mark with a space after it is most often the punctuation of a text, which misleads a detector.
        is_layout = found[mark].padded and (mark == "\t" or not reading.texts_only)
        widths = Counter(sum(is_layout or cell[:1] != " " for cell in row[1:]) for row in rows)
        share = max((n for width, n in widths.items() if width), default=0) / max(len(rows), 1)
        shares[mark] = share - 0.05 if is_layout else share
    best = [mark for mark, share in shares.items() if share >= max(0.55, *shares.values())]
    if len(best) > 1 and "\t" not in best:
        best = [_detected(sample, best)[0] or best[0]]
    return found[best[0]] if best else Dialect(None)


def _detected(sample: list[str], delimiters: list[str]) -> tuple[str, str]:
    """Return the delimiter and the quote that CleverCSV finds, or empty strings."""
    from clevercsv import Detector

    text = "".join(sample).replace("\0", "")
    with warnings.catch_warnings(action="ignore"):
        found = Detector().detect(text[: text.find("\n", _DETECTED_CHARACTERS) + 1 or None], delimiters)
    return (found.delimiter or "", found.quotechar or "") if found else ("", "")


def _dialect(sample: list[str], delimiter: str, name: str) -> tuple[Dialect, list[list[str]]]:
    """Return how cells are quoted between a delimiter, and the sample's rows."""
    if not delimiter:
        return Dialect(None), []
    text, mark = "".join(sample), re.escape(delimiter)
    openings = Counter(re.findall(f"""(?m)(?:^|{mark}) ?(["'])""", text))
    is_single = openings["'"] > openings['"'] and _detected(sample, [delimiter])[1] == "'"
    quote: str | None = "'" if is_single else '"'
    if quote == '"' and delimiter == "\t" and len({line.count("\t") for line in sample if line.strip()}) == 1:
        # Many programs write tabs unquoted.
        cells = [cell for cell in re.split("[\t\r\n]", text) if '"' in cell]
        quote = None if sum(not _QUOTED.fullmatch(cell) for cell in cells) > len(cells) / 2 else quote
    dialect = Dialect(
        delimiter, quote, quote in openings and bool(re.search(rf"\\{quote}[^{quote}{mark}\r\n]", text))
    )
    rows = [record.cells for record in records(sample, dialect, name) if "".join(record.cells).strip()]
    return dialect._replace(padded=_is_padded(rows, delimiter)), rows


def _is_padded(rows: list[list[str]], delimiter: str) -> bool:
    """Tell whether a space follows the delimiter as a rule. Some writers leave it out before a quote."""
    seconds = [row[1] for row in rows if len(row) > 1]
    if delimiter == " " or len(seconds) <= len(rows) / 2 or not seconds[0].startswith(" "):
        return False
    spaced = sum(cell.startswith(" ") for cell in seconds)
    in_quotes = sum(delimiter in cell and not cell.startswith(" ") for cell in seconds)
    return spaced > len(seconds) / 4 and spaced + in_quotes >= 0.9 * len(seconds)


def records(lines: Iterable[str], dialect: Dialect, name: str) -> Iterator[Record]:
    """Split lines into cells. A quote that is not closed as it should be is text, and swallows no rows."""
    csv.field_size_limit(max(csv.field_size_limit(), limits.MAX_ROW_CHARACTERS))
    rest, again, taken = iter(lines), deque[str](), list[str]()
    delimiter, number, size = dialect.delimiter or _NO_DELIMITER, 1, 0
    cell = re.compile(rf'{re.escape(delimiter)}(?: *"((?:[^"]|"")*+)" *|(.*?))(?={re.escape(delimiter)}|$)')

    def feed() -> Iterator[str]:
        nonlocal size
        while (line := again.popleft() if again else next(rest, None)) is not None:
            taken.append(line)
            if (size := size + len(line)) > limits.MAX_ROW_CHARACTERS:
                raise row_too_long(name, f"line {number}")
            yield re.sub(r'\\(?![\\"\'])', r"\\\\", line) if dialect.backslashes else line

    while True:
        reader = csv.reader(
            feed(),
            delimiter=delimiter,
            quotechar=dialect.quote,
            quoting=csv.QUOTE_MINIMAL if dialect.quote else csv.QUOTE_NONE,
            escapechar="\\" if dialect.backslashes else None,
            skipinitialspace=dialect.padded,
            strict=True,
        )
        try:
            for cells in reader:
                yield Record(number, cells)
                number, size = number + len(taken), 0
                taken.clear()
            return
        except csv.Error:
            found = cell.findall(delimiter + taken[0].rstrip("\r\n"))
            yield Record(number, [quoted.replace('""', '"') or bare for quoted, bare in found])
            again.extendleft(reversed(taken[1:]))
            number, size = number + 1, 0
            taken.clear()


def _plain_lines(lines: Iterable[str], reading: Reading) -> Table:
    """Read each line as a text."""
    rows = (Row(number, {"text": line.rstrip("\r\n")}) for number, line in enumerate(lines, 1))
    return Table(reading.name, ["text"], rows)


def _labelled_lines(sample: list[str], lines: Iterable[str], reading: Reading) -> Table | None:
    """Read lines that the sample shows to be of a known shape. Return None for any others."""
    filled = [line.strip() for line in sample if line.strip()]
    marked = [line for line in filled if "__label__" in line]
    if any(_SURELY_FASTTEXT.match(line) or _QUOTED_FASTTEXT.match(line) for line in marked):
        comma = ", " if all(_FASTTEXT.sub("", line).lstrip()[:2] == ", " for line in marked) else ""
        rows = (Row(number, _fasttext(line, comma)) for number, line in _unquoted(lines))
        return Table(reading.name, ["text", "label"], rows, labels=["label"])
    if reading.texts_only or _are_columns(filled):
        return None
    for description, shape in _SHAPES.items():
        pattern = re.compile(shape)
        found = [match for line in filled if (match := pattern.fullmatch(line[:500] + line[500:][-500:]))]
        labels = Counter(match["label"].strip().casefold() for match in found)
        in_company = sum(
            count for label, count in labels.items() if count > 1 and label not in _OPENING_WORDS
        )
        if filled and in_company >= 0.9 * len(filled) and len(labels) <= len(filled) / 2:
            reading.notify(f"Read each line of {reading.name} as {description.format(found[0]['mark'])}.")
            rows = (_shaped(number, line.strip(), pattern) for number, line in enumerate(lines, 1))
            return Table(reading.name, ["text", "label"], rows, labels=["label"])
    return None


def _are_columns(lines: list[str]) -> bool:
    """Tell whether nearly every line has a delimiter that is no punctuation, as it has no space after it."""
    tight = (r"\t", r";\S", r"(?<!\|)\|(?!\|)", r",\S")
    return any(sum(bool(re.search(mark, line)) for line in lines) >= 0.9 * len(lines) for mark in tight)


def _unquoted(lines: Iterable[str]) -> Iterator[tuple[int, str]]:
    """Number fastText's lines. doccano quotes one as a CSV cell if it has a comma, a quote or a line break."""
    numbered = enumerate(lines, 1)
    for number, line in numbered:
        if _QUOTED_FASTTEXT.match(line):
            parts, quotes = [line], line.count('"')
            while quotes % 2 and (following := next(numbered, None)):
                parts.append(following[1])
                quotes += following[1].count('"')
            line = "".join(parts).rstrip()[1:].removesuffix('"').replace('""', '"')
        yield number, line


def _fasttext(line: str, comma: str) -> dict[str, object]:
    line = line.partition(" __comment__")[0]  # doccano's annotators' remarks
    labels = [label.rstrip(",") for label in _FASTTEXT.findall(line)]
    text = _FASTTEXT.sub("", line).strip()
    return {"text": text.removeprefix(comma), "label": labels or None}


def _shaped(number: int, line: str, pattern: re.Pattern[str]) -> Row:
    if match := pattern.fullmatch(line):
        return Row(number, {"text": match["text"], "label": match["label"].strip()})
    return Row(number, {"text": line})
