"""The ways in which label cells hold tags: lists, objects, values joined by a separator, and yes or no."""

import ast
import json
import re
import warnings
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from functools import cache
from typing import Any

from tp_rationale.data.cells import as_text, is_compound
from tp_rationale.data.labels import label_key, tidy
from tp_rationale.examples import NO, ONLY, YES, Schema

SEPARATORS = "|;,#"
_GAP = re.compile(r"n/?a|nan|null|[-?]|#[a-z/0]+[!?]?")
_ARRAY = re.compile(r"(?:array|tensor)\((\[.*\])(?:,\s*dtype=[^()\[\]]*)?\)", re.DOTALL)
_ITEM = re.compile(
    r"""np\.\w+(?=\()|np\.(True|False)_|('(?:[^'\\]|\\.)*+'?|"(?:[^"\\]|\\.)*+"?|[\w.+-]+)(\s+(?=['"\w-]))?"""
)
_FLAGS = dict.fromkeys(("1", "yes", "y", "true", "x", "✓", "✔"), YES) | dict.fromkeys(
    ("0", "no", "n", "false"), NO
)

Cell = str | tuple[str, ...]
"""One value, which is empty if the cell is blank, or a list of values."""
_BARE_LIST = re.compile(r"\[[^\[\]]*\]")


def flag(value: str) -> str | None:
    """Read `1`, `true`, `no` and the like as a tag's class."""
    return _FLAGS.get(label_key(value))


def are_flags(cells: Iterable[Cell]) -> bool:
    """Tell whether cells say only yes or no, apart from marks for a gap such as `n/a`."""
    return all(flag(value) or _GAP.fullmatch(label_key(value)) for value in values_in(cells))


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


def spread(cells: dict[str, list[Any]], expected: Schema, separator: str | None) -> dict[str, list[Cell]]:
    """Give a column of its own to each key of objects, and to each place in lists of 0 and 1."""
    columns: dict[str, list[Any]] = {}
    for name, column in cells.items():
        if separator != "none":
            parse = cache(written_out)
            parsed = [parse(cell) if isinstance(cell, str) else cell for cell in column]
            if all(is_compound(cell) or not as_text(cell).strip() for cell in parsed):
                column = parsed
            elif _are_bare_lists(column):
                column = [parts(text[1:-1], ",") if (text := as_text(c).strip()) else c for c in column]
        compound = [cell for cell in column if is_compound(cell)]
        if _are_indicators(compound):
            keys = places(len(compound[0]), expected)
            column = [dict(zip(keys, cell, strict=True)) if is_compound(cell) else None for cell in column]
        objects = [cell if isinstance(cell, Mapping) else {} for cell in column]
        as_class = any(q.name in (ONLY, name) for q in expected) if expected else separator in (None, "none")
        if name == "cats" and as_class and (classes := _exclusive(objects)):
            columns[name] = classes
        elif sum(map(bool, objects)) > len(compound) / 2 and len(compound) > len(column) / 100:
            for key in dict.fromkeys(key for cell in objects for key in cell):
                columns[as_text(key)] = [cell.get(key) for cell in objects]
        else:
            columns[name] = column
    return {name: [_cell(value) for value in column] for name, column in columns.items()}


def _exclusive(objects: list[Mapping[Any, Any]]) -> list[Any] | None:
    """Return each row's class if spaCy's `cats` give 1 to exactly one of several, and 0 to the others."""
    classes = []
    for cats in objects:
        flags = {key: flag(as_text(value)) for key, value in cats.items()}
        chosen = [key for key, answer in flags.items() if answer == YES]
        is_none = bool(cats) and all(answer == NO for answer in flags.values())
        if len(chosen) > 1 or is_none or not are_flags(map(as_text, cats.values())):
            return None
        classes.append(chosen[0] if chosen else None)
    return classes if len(set().union(*objects)) > 1 else None


def ticked(columns: dict[str, list[Cell]]) -> dict[str, list[Cell]]:
    """Read the columns of a tick-all question as yes and blank. Each holds its own option, or nothing."""
    if len(columns) < 2:
        return columns
    distinct = [set(cells) - {""} for cells in columns.values()]
    options = [option for own in distinct for option in own]
    are_options = all(
        isinstance(option, str) and flag(option) != NO and (flag(option) or not are_flags([option]))
        for option in options
    )
    if max(map(len, distinct)) > 1 or len(set(options)) < len(options) or not are_options:
        return columns
    if not any("" in cells for cells in columns.values()):
        return columns
    return {name: [YES if cell else "" for cell in cells] for name, cells in columns.items()}


def _are_bare_lists(column: list[Any]) -> bool:
    """Tell `[a, b]` and `[]`, as Spark and Java write lists, from classes with names such as `[bug]`."""
    if any(map(is_compound, column)):
        return False
    written = {as_text(cell).strip() for cell in column} - {""}
    return all(map(_BARE_LIST.fullmatch, written)) and any(cell == "[]" or "," in cell for cell in written)


def places(width: int, expected: Schema) -> list[str]:
    """Name the columns of a matrix: as the expected questions, if they are as many, or else from 0."""
    return (
        [question.name for question in expected] if len(expected) == width else list(map(str, range(width)))
    )


def _cell(value: Any) -> Cell:
    if is_compound(value):
        return tuple(text for item in value if tidy(text := as_text(item)))
    return text if tidy(text := as_text(value)) else ""


def values_in(cells: Iterable[Cell]) -> set[str]:
    """Return the distinct values, whether they stand alone or in lists."""
    return {value for cell in set(cells) for value in ((cell,) if isinstance(cell, str) else cell) if value}


def are_lists(cells: list[Cell]) -> bool:
    """Tell whether some cell lists several values, or the cells list one and the same value or none."""
    lists = {frozenset(cell) for cell in cells if not isinstance(cell, str)}
    return any(len(values) > 1 for values in lists) or sorted(map(len, lists)) == [0, 1]


def _are_indicators(lists: list[Any]) -> bool:
    if any(isinstance(cell, Mapping | set) for cell in lists) or len(set(map(len, lists))) != 1:
        return False
    return len(lists[0]) > 1 and all(not is_compound(v) and v in (0, 1) for cell in lists for v in cell)
