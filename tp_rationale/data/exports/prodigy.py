"""Prodigy: tasks with an `answer`, which ask about one label, offer options, or have spans."""

from collections.abc import Hashable
from dataclasses import replace
from typing import Any

from tp_rationale.data.cells import as_text, is_compound
from tp_rationale.data.exports.annotations import SPANS, agreed, finished, grouped, objects
from tp_rationale.data.table import Reading, Row, Table, peek, row_size

_ANSWERS = ("accept", "reject", "ignore")
_SIGNS = {"_view_id", "_input_hash", "_task_hash", "accept", "label", "spans"}
_BOOKKEEPING = {"answer", "accept", "options", "tokens", "html", "score", "priority", "config", "versions"}


def read(table: Table, reading: Reading) -> Table | None:
    """Give each accepted task its labels. Other tasks are rows with a fault, so that they are counted."""
    if not {"text", "answer"} <= set(table.columns) or _SIGNS.isdisjoint(table.columns):
        return None
    sample, table.rows = peek(table.rows, row_size)
    if not all(as_text(row.get("answer")) in (*_ANSWERS, "") for row in sample):
        return None
    hidden = _BOOKKEEPING | {column for column in table.columns if column.startswith("_")}
    if reading.texts_only:
        return replace(table, hidden=hidden)
    rows = agreed(table, grouped(table.rows, _question), ["answer"], reading)
    judged = list(filter(_is_judged, rows))
    groups = grouped(judged, lambda row: as_text(row.get("text")))
    verdicts: dict[int, Any] = {}
    if len({_asked(row) for row in judged}) == 1:  # one question, so a rejection is the other class
        verdicts = {row.number: [("" if _accepted(row) else "not ") + _asked(row)] for row in judged}
    elif any(len({_asked(row) for row in group if _accepted(row)}) > 1 for group in groups):  # tags
        verdicts = {group[0].number: {_asked(row): _accepted(row) for row in group} for group in groups}
        merged = {row.number for group in groups for row in group[1:]}
        rows = [row for row in rows if row.number not in merged]
    groups = grouped((_labelled(row, verdicts.get(row.number)) for row in rows), _task)
    return finished(table, groups, ["label"], reading, hidden, _accepted)


def _is_judged(row: Row) -> bool:
    return bool(_asked(row)) and row.get("answer") in ("accept", "reject")


def _question(row: Row) -> Hashable:
    """Return what the answers of several people to one yes-or-no question share."""
    return (as_text(row.get("text")), _asked(row)) if _is_judged(row) else row.number


def _task(row: Row) -> Hashable:
    """Return what their annotations of one text share, given the same options."""
    options = sorted(as_text(option.get("id")) for option in objects(row.get("options")))
    return as_text(row.get("text")) or row.number, *options


def _accepted(row: Row) -> bool:
    return row.get("answer") == "accept"


def _asked(row: Row) -> str:
    """Return the label that a yes-or-no task asks about."""
    return "" if is_compound(row.get("accept")) else as_text(row.get("label"))


def _labelled(row: Row, verdict: Any) -> Row:
    answer, chosen = as_text(row.get("answer")), row.get("accept")
    if verdict is None and answer not in ("accept", ""):
        return row._replace(fault=row.fault or f"the answer '{answer if answer in _ANSWERS else 'other'}'")
    if verdict is None and answer and is_compound(chosen):
        shown = {as_text(option.get("id")): option.get("text") for option in objects(row.get("options"))}
        verdict = [item if isinstance(item, str) else shown.get(as_text(item)) or item for item in chosen]
    elif verdict is None and answer:
        verdict = [_asked(row)] if _asked(row) else []
    suggested = {SPANS: None} if row.get("_view_id") == "classification" else {}  # by a pattern, not a person
    return row._replace(cells=row.cells | {"label": verdict} | suggested)
