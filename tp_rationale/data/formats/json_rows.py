"""JSON Lines, JSON arrays, and the objects that wrap a table."""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any

from tp_rationale import limits
from tp_rationale.data.formats.grid import Record, grid_table
from tp_rationale.data.streams import Decoded
from tp_rationale.data.table import TEXT_NAMES, Reading, Row, Table, keyed_table, name_rank, plain_name
from tp_rationale.errors import RationaleError

LINE_SUFFIXES = (".jsonl", ".ndjson")
INVALID = "invalid JSON"

_DECODER = json.JSONDecoder(strict=False)
_OPENING = re.compile(r'\s*(?:\[\s*)?\{\s*"[^"\n]*"\s*:|\s*\[\s*(?:\[\s*)?"(?:[^"\\\n]|\\.){0,9999}"\s*[,\]]')
_BETWEEN = re.compile(r"[\s,\ufeff]*")
_CHUNK = 1 << 18
_BROKEN = object()

Numbered = tuple[int, Any]


def is_json(head: str, suffix: str) -> bool:
    """Tell JSON from other text, by the file's name or by how it opens."""
    if suffix in (".json", *LINE_SUFFIXES) or _OPENING.match(head):
        return True
    lines = _first_lines(head)
    are_strings = all(line.startswith('"') and isinstance(_parsed(line), str) for line in lines)
    return not suffix and bool(lines) and are_strings and plain_name(lines[0]) != "text"


def read_json(text: Decoded, suffix: str, header: bool | None, reading: Reading) -> Table:
    """Read one value a line, or else one document."""
    lines = _first_lines(text.head)
    first_is_whole = len(lines) > 1 and _parsed(lines[0]) is not _BROKEN
    opens_document = not lines or lines[0] == "{" or lines[0].startswith("[")
    by_line = first_is_whole or (suffix in LINE_SUFFIXES and not opens_document)
    unit = "line" if by_line else "item"
    values = _lines(text, reading.name) if by_line else _Document(text, reading.name).items()

    first = list(islice(values, 2))
    if len(first) == 1 and suffix not in LINE_SUFFIXES and (inner := _unwrapped(first[0][1])) is not None:
        first, unit = list(enumerate(inner, 1)), "item"
    values = chain(first, values)
    if first and isinstance(first[0][1], list) and not _is_spacy_pair(first[0][1]):
        records = (Record(number, value if isinstance(value, list) else [None]) for number, value in values)
        return grid_table(records, header, reading, unit)
    table = keyed_table(reading.name, _rows(values), unit)
    if first and not table.columns and first[0][1] is _BROKEN:
        raise RationaleError(
            f"{reading.name}, line {first[0][0]}: this is not JSON. Write one JSON object a line, such as "
            '{"text": "..."}, or give the file the ending of its real format.'
        )
    return table


def _first_lines(head: str) -> list[str]:
    return [line.strip() for line in re.split(r"[\r\n]+", head, maxsplit=20)[:20] if line.strip()]


def _parsed(line: str) -> Any:
    try:
        return _DECODER.decode(line.strip().removesuffix(","))
    except (ValueError, RecursionError):
        return _BROKEN


def _too_deep(name: str, place: str) -> RationaleError:
    return RationaleError(
        f"{name}, {place}: JSON may nest {limits.MAX_JSON_DEPTH} levels deep, and this nests deeper. "
        "Flatten or remove the row."
    )


def _check_depth(value: Any, name: str, place: str) -> None:
    level = [value]
    for _ in range(limits.MAX_JSON_DEPTH + 1):
        nested = [
            item.values() if isinstance(item, dict) else item
            for item in level
            if isinstance(item, dict | list)
        ]
        if not nested:
            return
        level = list(chain.from_iterable(nested))
    raise _too_deep(name, place)


def _lines(text: Decoded, name: str) -> Iterator[Numbered]:
    for number, line in enumerate(text.lines(), 1):
        if line := line.strip():
            try:
                value = _DECODER.decode(line.removesuffix(","))
            except RecursionError:
                raise _too_deep(name, f"line {number}") from None
            except ValueError:
                value = _BROKEN
            _check_depth(value, name, f"line {number}")
            yield number, value


class _Document:
    """The items of a JSON array, or values that follow one another, read with one in memory at a time."""

    def __init__(self, text: Decoded, name: str) -> None:
        self._text, self._name = text, name
        self._buffer, self._position, self._lines_passed = "", 0, 0

    def items(self) -> Iterator[Numbered]:
        number, in_array = 0, False
        while mark := self._next_mark():
            if mark == ("]" if in_array else "["):
                in_array = not in_array
                self._position += 1
            else:
                number += 1
                yield number, self._value(f"item {number}")
        if in_array:
            raise RationaleError(
                f"{self._name} ends inside its JSON array, so it was cut. Save or copy it again."
            )

    def _read_more(self) -> bool:
        if more := self._text.read(max(_CHUNK, len(self._buffer) - self._position)):
            self._lines_passed += self._buffer.count("\n", 0, self._position)
            self._buffer, self._position = self._buffer[self._position :] + more, 0
        return bool(more)

    def _next_mark(self) -> str:
        while True:
            if between := _BETWEEN.match(self._buffer, self._position):
                self._position = between.end()
            if self._position < len(self._buffer) or not self._read_more():
                return self._buffer[self._position : self._position + 1]

    def _value(self, place: str) -> Any:
        while True:
            try:
                value, end = _DECODER.raw_decode(self._buffer, self._position)
            except RecursionError:
                raise _too_deep(self._name, place) from None
            except ValueError as error:
                where = getattr(error, "pos", self._position)
                line = self._lines_passed + self._buffer.count("\n", 0, where) + 1
                may_be_cut = where > len(self._buffer) - 20 or str(error).startswith("Unterminated")
                if may_be_cut:
                    self._check_size(len(self._buffer), place)
                if may_be_cut and self._read_more():
                    continue
                raise RationaleError(
                    f"{self._name}, line {line}: this is not valid JSON. "
                    "Mend it there, or save the file again."
                ) from error
            self._check_size(end, place)
            if end > len(self._buffer) - 3 and self._read_more():  # a number may go on in the next chunk
                continue
            _check_depth(value, self._name, place)
            self._position = end
            return value

    def _check_size(self, end: int, place: str) -> None:
        if end - self._position > limits.MAX_ROW_CHARACTERS:
            raise RationaleError(
                f"{self._name}, {place}: a JSON value may have {limits.MAX_ROW_CHARACTERS:,} characters, and "
                "this one has more. Shorten it or, if it holds the whole table, save that as JSON Lines."
            )


def _unwrapped(value: Any) -> list[Any] | None:
    """Return the rows of `{"data": [...]}`, or of a table that is stored column by column."""
    if not isinstance(value, dict) or not value:
        return None
    if any(isinstance(item, str) and name_rank(key, TEXT_NAMES) == 0 for key, item in value.items()):
        return None
    if isinstance(rasa := value.get("rasa_nlu_data"), dict):
        return _unwrapped({"rows": rasa.get("common_examples")})
    parts = list(value.values())
    if isinstance(value.get("columns"), list) and isinstance(value.get("data"), list):
        return [value["columns"], *value["data"]]
    tables = [part for part in parts if isinstance(part, list) and part and isinstance(part[0], dict)]
    if len(tables) == 1:
        return tables[0]
    if all(isinstance(part, list) and len(part) == len(parts[0]) for part in parts):
        return [dict(zip(value, cells, strict=True)) for cells in zip(*parts, strict=True)]
    if all(isinstance(part, dict) for part in parts):
        if all(key.isdigit() for key in parts[0]):
            return [{column: cells.get(key) for column, cells in value.items()} for key in parts[0]]
        return [{"id": key} | cells for key, cells in value.items()] if len(parts) > 1 else None
    return None


def _is_spacy_pair(value: Any) -> bool:
    """Tell `[text, {"cats": {...}}]`, as spaCy's training examples are written."""
    return isinstance(value, list) and len(value) == 2 and isinstance(value[1], dict) and "cats" in value[1]


def _rows(values: Iterable[Numbered]) -> Iterator[Row]:
    for number, value in values:
        if isinstance(value, dict):
            yield Row(number, value)
        elif _is_spacy_pair(value):
            yield Row(number, {"text": value[0]} | value[1])
        elif value is _BROKEN:
            yield Row(number, {}, INVALID)
        else:
            yield Row(
                number, {"text": value}, None if isinstance(value, str | None) else "no JSON object or string"
            )
