"""What the cells of a label column hold, whichever way they were written."""

import re
from collections import Counter
from collections.abc import Mapping
from functools import cache
from typing import Any

from tp_rationale.data import names, tags
from tp_rationale.data.cells import as_number, as_rating, as_text, is_compound
from tp_rationale.data.labels import tidy
from tp_rationale.examples import NO, ONLY, YES, Schema

Cell = str | tuple[str, ...]
"""One value, which is empty if the cell is blank, or a list of values."""
_MOST_CODES = 20
_BARE_LIST = re.compile(r"\[[^\[\]]*\]")


def spread(cells: dict[str, list[Any]], expected: Schema, separator: str | None) -> dict[str, list[Cell]]:
    """Give a column of its own to each key of objects, and to each place in lists of 0 and 1."""
    columns: dict[str, list[Any]] = {}
    for name, column in cells.items():
        if separator != "none":
            parse = cache(tags.written_out)
            parsed = [parse(cell) if isinstance(cell, str) else cell for cell in column]
            if all(is_compound(cell) or not as_text(cell).strip() for cell in parsed):
                column = parsed
            elif _are_bare_lists(column):
                column = [tags.parts(text[1:-1], ",") if (text := as_text(c).strip()) else c for c in column]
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
        flags = {key: tags.flag(as_text(value)) for key, value in cats.items()}
        chosen = [key for key, flag in flags.items() if flag == YES]
        is_none = bool(cats) and all(flag == NO for flag in flags.values())
        if len(chosen) > 1 or is_none or not tags.are_flags(filter(None, map(as_text, cats.values()))):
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
        isinstance(option, str)
        and tags.flag(option) != NO
        and (tags.flag(option) or not tags.are_flags([option]))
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


def _values(cells: list[Cell]) -> set[str]:
    return {value for cell in set(cells) for value in ((cell,) if isinstance(cell, str) else cell) if value}


def are_lists(cells: list[Cell]) -> bool:
    """Tell whether some cell lists several values, or the cells list one and the same value or none."""
    lists = {frozenset(cell) for cell in cells if not isinstance(cell, str)}
    return any(len(values) > 1 for values in lists) or sorted(map(len, lists)) == [0, 1]


def are_flags(cells: list[Cell]) -> bool:
    """Tell whether the cells say only yes or no."""
    return tags.are_flags(_values(cells))


def _are_indicators(lists: list[Any]) -> bool:
    if any(isinstance(cell, Mapping | set) for cell in lists) or len(set(map(len, lists))) != 1:
        return False
    return len(lists[0]) > 1 and all(not is_compound(v) and v in (0, 1) for cell in lists for v in cell)


def share_of_numbers(cells: list[Cell]) -> float:
    """Return the share of the filled cells that are numbers. `1 - Poor` is one only beside a bare number."""
    counts = Counter(cell if isinstance(cell, str) else "|".join(cell) for cell in cells if cell)
    if all(as_number(cell) is None for cell in counts):
        return 0
    return sum(n for cell, n in counts.items() if as_rating(cell) is not None) / counts.total()


def are_ratings(name: str, cells: list[Cell]) -> bool:
    """Numbers are a rating, unless they are two, or a few whole ones from 0 or below, as codes of classes are."""
    numbers = {number for value in _values(cells) if (number := as_rating(value)) is not None}
    if len(numbers) < 3 or share_of_numbers(cells) <= 0.8:
        return False
    are_codes = len(numbers) <= _MOST_CODES and min(numbers) <= 0 and all(n.is_integer() for n in numbers)
    return not are_codes or names.rank(name, names.VALUE[1:]) is not None
