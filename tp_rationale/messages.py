"""Putting a user's own text and numbers into a message or a page, without letting them act on the display."""

import math
import re
from collections.abc import Callable, Sequence

Notify = Callable[[str], None]
UNSAFE = re.compile(
    r"[\x00-\x1f\x7f-\x9f"  # controls, with which terminal escapes start
    r"\u2028\u2029\u202a-\u202e\u2066-\u2069"  # line separators and changes of writing direction
    r"\ud800-\udfff"  # lone surrogates, which no encoding can write
    r"\ufff9-\ufffb\U000e0000-\U000e007f]"  # annotations and tags, which can hide whole words
)


def ignore(notice: str) -> None:
    """Drop a notice."""


def printable(text: object, keep: str = "") -> str:
    r"""Spell out as `\x1b` or `\n` each character that could act on a display, except those in `keep`."""
    return UNSAFE.sub(lambda found: found[0] if found[0] in keep else ascii(found[0])[1:-1], str(text))


def quoted(text: object, limit: int = 40) -> str:
    """Quote the start of a value."""
    whole = str(text)
    return f"'{printable(whole[:limit])}{'...' if len(whole) > limit else ''}'"


def listed(items: Sequence[str], limit: int = 5) -> str:
    """Join the first few items, and count the rest."""
    rest = f" and {len(items) - limit:,} more" if len(items) > limit else ""
    return ", ".join(items[:limit]) + rest


def counted(count: int, noun: str, plural: str | None = None) -> str:
    """Write `1 row` or `2,000 rows`."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def significant(value: float, digits: int = 3) -> str:
    """Write a number to at least `digits` significant digits, with no exponent, and at most 8 decimals."""
    if not value or not math.isfinite(value):
        return f"{value:g}"
    return f"{value:,.{min(max(digits - 1 - math.floor(math.log10(abs(value))), 0), 8)}f}"
