"""The ways in which cells hold tags: lists, values joined by a separator, and yes or no."""

import ast
import json
import re
import warnings
from collections import Counter
from collections.abc import Collection, Iterable
from typing import Any

from tp_rationale.data.labels import label_key
from tp_rationale.examples import NO, YES

SEPARATORS = "|;,#"
_GAP = re.compile(r"n/?a|nan|null|[-?]|#[a-z/0]+[!?]?")
_ARRAY = re.compile(r"(?:array|tensor)\((\[.*\])(?:,\s*dtype=[^()\[\]]*)?\)", re.DOTALL)
_ITEM = re.compile(
    r"""np\.\w+(?=\()|np\.(True|False)_|('(?:[^'\\]|\\.)*+'?|"(?:[^"\\]|\\.)*+"?|[\w.+-]+)(\s+(?=['"\w-]))?"""
)
_FLAGS = dict.fromkeys(("1", "yes", "y", "true", "x", "✓", "✔"), YES) | dict.fromkeys(
    ("0", "no", "n", "false"), NO
)


def flag(value: str) -> str | None:
    """Read `1`, `true`, `no` and the like as a tag's class."""
    return _FLAGS.get(label_key(value))


def are_flags(values: Iterable[str]) -> bool:
    """Tell whether values say only yes or no, apart from marks for a gap such as `n/a`."""
    return all(flag(value) or _GAP.fullmatch(label_key(value)) for value in values)


def written_out(text: str) -> Any:
    """Return the list or object that a cell spells out as JSON, Python or NumPy does; or else the cell."""
    body = array[1] if (array := _ARRAY.fullmatch(text.strip())) else text.strip()
    if body[:1] + body[-1:] not in ("[]", "{}", "()"):
        return text
    with warnings.catch_warnings(action="ignore"):  # Python warns of a backslash in a literal
        for parse in (json.loads, lambda cell: ast.literal_eval(_ITEM.sub(_as_literal, cell))):
            try:
                value = parse(body)
            except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
                continue
            return value if isinstance(value, list | tuple | set | dict) else text
    return text


def _as_literal(item: re.Match[str]) -> str:
    """NumPy prints no commas between items, and the type round a scalar: `np.int64(1)`, `np.True_`."""
    return f"{item[2]}," if item[3] else item[1] or item[2] or ""


def parts(cell: str, separator: str) -> tuple[str, ...]:
    """Split a cell, but not inside brackets: `Cause(e1,e2)` is one name."""
    pieces = re.split(rf"{re.escape(separator)}(?![^()]{{0,100}}\))", cell)
    return tuple(piece.strip() for piece in pieces if piece.strip())


def likeliest_separator(cells: Counter[str]) -> tuple[str | None, bool]:
    """Return a separator that splits some cell, and whether the parts seem to be tags."""
    found = [mark for mark in SEPARATORS if any(len(parts(cell, mark)) > 1 for cell in cells if mark in cell)]
    joining = [mark for mark in found if _are_joined(cells, mark)]
    return next(iter(joining or found), None), bool(joining)


def _are_joined(cells: Counter[str], separator: str) -> bool:
    """Tell joined tags from classes with a separator in their names: tags also occur in other company."""
    split: Counter[frozenset[str]] = Counter()
    for cell, count in cells.items():
        split[frozenset(map(label_key, parts(cell, separator)))] += count
    companies = Counter(name for names in split for name in names)
    joined = [(name, count) for names, count in split.items() if len(names) > 1 for name in names]
    balance = sum(count if companies[name] > 1 else -count for name, count in joined)
    return balance > 0 or (balance == 0 and any(frozenset([name]) in split for name, _ in joined))


def known_parts(cell: str, known: Collection[str]) -> tuple[str, ...]:
    """Split a cell in the way that gives the most tags whose keys are `known`."""
    if label_key(cell) in known:
        return (cell,)
    ways = [parts(cell, separator) for separator in SEPARATORS + " " if separator in cell]
    return max([(cell,), *ways], key=lambda way: sum(label_key(part) in known for part in way))
