"""doccano: the JSON Lines, JSON and CSV of its versions. Plain ones need no reader of their own."""

from typing import Any

from tp_rationale.data.cells import as_text, is_compound
from tp_rationale.data.exports.annotations import SPANS, finished, grouped, objects
from tp_rationale.data.rationales import from_utf16
from tp_rationale.data.table import Reading, Row, Table, peek, row_size

_BOOKKEEPING = {"user", "annotation_approver", "Comments", "annotations", "relations", "entities"}


def read(table: Table, reading: Reading) -> Table | None:
    """Put the categories in one column and the spans in another."""
    columns = set(table.columns)
    if reading.texts_only or not columns & {"text", "data"}:
        return None
    sample, table.rows = peek(table.rows, row_size)
    label = next((name for name in ("cats", "label", "labels") if name in columns), "label")
    is_old = "annotation_approver" in columns or any(
        "user" in a for r in sample for a in objects(r.get("annotations"))
    )
    has_spans = any(_spans(row.get(name)) for row in sample for name in (label, "entities"))
    if is_old:  # an annotation for each category and each person, with the category's number
        groups = [
            _by_person(group, label)
            for group in grouped(table.rows, lambda r: as_text(r.get("id")) or r.number)
        ]
    elif has_spans and (label in columns or "relations" in columns or "Comments" in columns):
        groups = [[_split(row, row.get(label), label)] for row in table.rows]
    else:
        return None
    _recount([row for group in groups for row in group], "Comments" in columns, reading)
    return finished(table, groups, [label], reading, _BOOKKEEPING)


def _recount(rows: list[Row], is_from_browser: bool, reading: Reading) -> None:
    """Turn offsets into code points if they count UTF-16 units, in which an emoji is two.

    A browser counts so, and a script that writes the same shape does not. The marks tell which it was, as
    they begin and end where words do.
    """
    recounted, balance = [], 0
    for row in rows:
        text = as_text(row.cells.get("text", row.cells.get("data")))
        given = [_triple(span) for span in _spans(row.cells.get(SPANS))]
        if text.isascii() or not all(isinstance(n, int) for span in given for n in span[:2]):
            continue
        spans = [(from_utf16(text, start), from_utf16(text, end), name) for start, end, name in given]
        if spans != given:
            recounted.append((row, spans))
            balance += sum(_fit(text, *span[:2]) for span in spans) - sum(_fit(text, *s[:2]) for s in given)
    if recounted and (balance > 0 or (balance == 0 and is_from_browser)):
        reading.notify(
            f"The marks of {reading.name} count an emoji as two characters, and were moved to fit."
        )
        for row, spans in recounted:
            row.cells[SPANS] = spans


def _triple(span: Any) -> tuple[Any, ...]:
    return tuple(map(span.get, ("start_offset", "end_offset", "label")) if isinstance(span, dict) else span)


def _fit(text: str, start: int, end: int) -> int:
    """Count the ends of a span that are the edge of a word."""
    if not 0 <= start < end <= len(text):
        return -1
    opens = text[start].isalnum() and not text[start - 1 : start].isalnum()
    return opens + (text[end - 1].isalnum() and not text[end : end + 1].isalnum())


def _spans(cell: Any) -> list[Any]:
    items = [item for item in cell if is_compound(item)] if isinstance(cell, list) else []
    return [item for item in items if ("start_offset" in item if isinstance(item, dict) else len(item) == 3)]


def _split(row: Row, given: Any, label: str) -> Row:
    spans = _spans(given)
    return row._replace(
        cells=row.cells | {label: [] if spans else given, SPANS: spans or _spans(row.get("entities"))}
    )


def _by_person(rows: list[Row], label: str) -> list[Row]:
    people: dict[str, list[Any]] = {}
    for row in rows:
        for each in objects(row.get("annotations")) if "annotations" in row.cells else [row.cells]:
            given: Any = [each] if "start_offset" in each else each.get(label, each.get("label"))
            people.setdefault(as_text(each.get("user")), []).extend(given if is_compound(given) else [given])
    return [_split(rows[0], given, label) for given in people.values()] or rows[:1]
