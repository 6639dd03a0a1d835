"""Argilla: records with each person's response to each question, flat or nested."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import zip_longest
from typing import Any

from tp_rationale.data.cells import as_text, is_compound
from tp_rationale.data.exports.annotations import SPANS, finished, objects, repeats
from tp_rationale.data.table import Reading, Row, Table, peek, row_size
from tp_rationale.data.tags import written_out

_FLAT = ".responses"
_BOOKKEEPING = re.compile(
    r"status|_server_id|inserted_at|updated_at|external_id|(?:responses|suggestions|vectors)(?:\..*)?"
    r"|.*[.-](?:responses|suggestion)(?:[.-].*)?"
)

Response = tuple[str, Any, Any, Any]
"""The question, the person, the status and the value."""


def read(table: Table, reading: Reading) -> Table | None:
    """Give each question a column, named after it. A model's suggestions are not read."""
    sample, table.rows = peek(table.rows, row_size)
    if not any(any(_responses(row)) for row in sample):
        return None
    hidden = set(filter(_BOOKKEEPING.fullmatch, table.columns))
    if reading.texts_only:
        return replace(table, hidden=hidden)
    questions: dict[str, list[Any]] = defaultdict(list)

    def annotations(row: Row) -> list[Row]:
        responses = list(_responses(row))
        people: dict[str, dict[str, Any]] = {}
        for question, person, status, value in responses:
            if as_text(status) not in ("discarded", "draft"):
                answers = people.setdefault(as_text(person), {SPANS: []})
                if spans := [span for span in objects(value) if "start" in span]:
                    answers[SPANS] += spans
                elif not objects(value):  # or it is a ranking
                    answers[question] = value
                    questions[question].append(value)
        if responses and not people:
            return [row._replace(fault=row.fault or "only discarded or draft responses")]
        blank = dict.fromkeys(question for question, *_ in responses)
        return [row._replace(cells=row.cells | blank | answers) for answers in people.values()] or [row]

    groups = [annotations(row) for row in table.rows]
    labels = [name for name, values in questions.items() if repeats(values)]
    labels = labels or [name for name, values in questions.items() if any(map(as_text, values))] or ["label"]
    result = finished(table, groups, labels, reading, hidden, lambda row: SPANS in row.cells)
    flat = [name for name in questions if name + _FLAT in table.columns]  # which may be asked for so
    rows = (
        r._replace(cells=r.cells | {name + _FLAT: r.cells.get(name) for name in flat}) for r in result.rows
    )
    return replace(result, rows=rows)


def _responses(row: Row) -> Iterator[Response]:
    nested = row.cells.get("responses")
    for name, cell in (nested if isinstance(nested, dict) and "fields" in row.cells else row.cells).items():
        if name.endswith(_FLAT) and f"{name}.users" in row.cells:
            parts = (_items(row.cells.get(name + part)) for part in (".users", ".status", ""))
            for person, status, value in zip_longest(*parts):
                yield name.removesuffix(_FLAT), person, status, value
        elif "fields" in row.cells or f"{name}-suggestion" in row.cells:  # the latter is Argilla 1
            for each in objects(_items(cell)):
                if {"user_id", "value"} <= each.keys():
                    yield name, each["user_id"], each.get("status"), each["value"]


def _items(cell: Any) -> list[Any]:
    cell = written_out(cell) if isinstance(cell, str) else cell
    return list(cell) if is_compound(cell) else []
