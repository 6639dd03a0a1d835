"""The values in cells, which may come from a file, NumPy or a data frame: texts, numbers and times."""

import math
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import UTC, date, datetime, time
from itertools import pairwise, product
from typing import Any

from tp_rationale import limits
from tp_rationale.data.table import Row
from tp_rationale.errors import RationaleError
from tp_rationale.examples import JoinedText
from tp_rationale.messages import quoted

_SURROGATE = re.compile("[\ud800-\udfff]")
_NUMBER = re.compile(r"[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][+-]?\d+)?")
_DECIMAL_COMMA = re.compile(r"[+-]?(?:0,\d+|\d+,(?:\d{1,2}|\d{4,}))")
_ANCHORED = re.compile(
    r"(-?\d{1,3})(?:\s*[-–—=:.()]\s*[^\W\d]\D*|\s+(?-i:[A-Z])\D*|\s*stars?)"
    r"|[^\W\d][^\d(=:–—]*(?:[(=:–—]|\s-\s)\s*(-?\d{1,3})\)?",
    re.IGNORECASE,
)
_OFF_THE_SCALE = re.compile(
    r"(?i)\bn/?a\b|know|applicable|not apply|no (?:answer|opinion)|refused|missing|prefer not"
)

_DAYS = (
    "%Y %m %d",
    "%d %m %Y",
    "%m %d %Y",
    "%d %m %y",
    "%m %d %y",
    "%d %b %Y",
    "%b %d %Y",
    "%d %B %Y",
    "%B %d %Y",
    "%d %b %y",
    "%Y %m",
    "%m %Y",
    "%b %Y",
    "%B %Y",
    "%b %y",
)
_CLOCKS = ("", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p")
_MONTH = re.compile(r"(0?[1-9]|1[0-2])\.(19|20)\d\d|(19|20)\d\d\.(0?[1-9]|1[0-2])")
_REMEDY = "Write the times as 2024-01-31 or 2024-01-31 14:30."

NOT_A_TEXT = "a list or an object in place of a text"


def is_compound(value: Any) -> bool:
    """Tell whether a cell holds several values."""
    return isinstance(value, list | tuple | set | Mapping) or getattr(value, "ndim", 0) > 0


def is_missing(value: Any) -> bool:
    """Tell whether a cell holds None, NaN, or a data frame's own mark for no value."""
    if value is None or type(value).__name__ in ("NAType", "NaTType"):
        return True
    return not is_compound(value) and bool(value != value)


def as_text(value: Any) -> str:
    """Return a cell as text. Half a surrogate pair becomes U+FFFD, which moves no offset."""
    if not isinstance(value, str):
        if isinstance(value, bytes):
            return value.decode("utf-8", "replace")
        if is_missing(value):
            return ""
    text = value if isinstance(value, JoinedText) else str(value)
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)


def as_number(text: str) -> float | None:
    """Read a finite number with a decimal point or comma. `1,234` could be either of two, and is not read."""
    text = text.strip().replace("\u2212", "-")
    if _DECIMAL_COMMA.fullmatch(text):
        text = text.replace(",", ".")
    return float(text) if _NUMBER.fullmatch(text) and math.isfinite(float(text)) else None


def as_rating(text: str) -> float | None:
    """Read a number, or a point on a scale with its words: `1 - Very poor`, `Excellent (5)`, `4 stars`."""
    anchored = (
        _ANCHORED.fullmatch(text.strip()) if len(text) < 200 and not _OFF_THE_SCALE.search(text) else None
    )
    return as_number(anchored[1] or anchored[2] if anchored else text)


def as_json(value: Any) -> Any:
    """Return a cell as a value that strict JSON can hold."""
    if isinstance(value, Mapping):
        return {as_text(key): as_json(item) for key, item in value.items()}
    if is_compound(value):
        return [as_json(item) for item in value]
    if is_missing(value):
        return None
    if isinstance(value, int) or (isinstance(value, float) and math.isfinite(value)):
        return value
    if isinstance(value, date | time):
        return value.isoformat()
    return as_text(value)


def read_times(cells: Sequence[Any], name: str) -> list[float]:
    """Return numbers that sort as the times do. Day and month are never guessed."""
    texts = [as_text(cell).strip() for cell in cells]
    distinct = list(dict.fromkeys(texts))
    readings, furthest = [], 0
    are_months = all(_MONTH.fullmatch(text) for text in distinct)  # which would pass for numbers
    for form in _DAYS if are_months else ("number", "iso", *_DAYS):
        times = {}
        for text in distinct:
            if (time := _time(text, form)) is None:
                break
            times[text] = time
        furthest = max(furthest, len(times))
        if len(times) == len(distinct):
            readings.append(times)
            if form in ("number", "iso"):
                break
    if not readings:
        raise RationaleError(f"The time {quoted(distinct[furthest])} in {name} cannot be read. {_REMEDY}")
    order = sorted(distinct, key=readings[0].__getitem__)
    for other, (earlier, later) in product(readings[1:], pairwise(order)):
        if other[earlier] > other[later]:
            raise RationaleError(
                f"Times in {name} such as {quoted(earlier)} and {quoted(later)} could have the day or the "
                "month "
                f"first. {_REMEDY}"
            )
    return [readings[0][text] for text in texts]


def _time(text: str, form: str) -> float | None:
    if form == "number":
        return as_number(text)
    for clock in ("",) if form == "iso" else _CLOCKS:
        with suppress(ValueError, OverflowError):
            if form == "iso":
                moment = datetime.fromisoformat(text.removesuffix(" UTC"))
            else:
                moment = datetime.strptime(re.sub(r"[-/.,\s]+", " ", text), form + clock)
            return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    return None


def text_of(row: Row, columns: Sequence[str]) -> tuple[str, str | None]:
    """Return a row's text; or an empty one, and why it has none."""
    cells = [row.get(column) for column in columns]
    if row.fault or any(map(is_compound, cells)):
        return "", row.fault or NOT_A_TEXT
    if len(cells) == 1:
        return as_text(cells[0]), None
    return JoinedText.of(dict(zip(columns, map(as_text, cells), strict=True))), None


def check_length(text: str, name: str, place: str) -> None:
    """Refuse a text past the limit."""
    if len(text) > limits.MAX_TEXT_CHARACTERS:
        raise RationaleError(
            f"{name}, {place}: a text may have {limits.MAX_TEXT_CHARACTERS:,} characters, and this one has "
            "more. Shorten it, or split it into several."
        )
