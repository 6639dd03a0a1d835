"""The values in cells, which may come from a file, NumPy or a data frame."""

import datetime
import math
import re
from collections.abc import Mapping
from typing import Any

from tp_rationale.examples import JoinedText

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
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat()
    return as_text(value)
