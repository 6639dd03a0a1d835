"""Label Studio: its full JSON, and the flat rows of JSON-MIN, CSV and TSV."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from tp_rationale.data.cells import as_text, is_compound
from tp_rationale.data.exports.annotations import SPANS, finished, grouped, objects, repeats
from tp_rationale.data.table import TEXT_NAMES, Reading, Row, Table, name_rank, peek, row_size
from tp_rationale.data.tags import written_out

_BOOKKEEPING = {"annotator", "annotation_id", "created_at", "updated_at", "lead_time", "agreement"}
_SPAN_LABELS = ("labels", "hypertextlabels", "htmllabels")
_ANSWERS = ("choices", "taxonomy", "rating", "number")


def read(table: Table, reading: Reading) -> Table | None:
    """Give each control of the labelling interface a column, named after it."""
    keys = {column.partition(".")[0] for column in table.columns}
    sample, table.rows = peek(table.rows, row_size)
    has_data = any(isinstance(row.get("data"), dict) for row in sample)
    is_task = has_data and bool(keys & {"annotations", "completions", "predictions"})
    if is_task or {"task", "result", "completed_by"} <= keys:
        if reading.texts_only:
            return replace(table, hidden={c for c in table.columns if "data" not in c.split(".")[:-1]})
        return _full(table, reading)
    return (
        _flat(table, reading)
        if len(keys & _BOOKKEEPING) > 3 or {"annotator", "annotation_id"} <= keys
        else None
    )


def _full(table: Table, reading: Reading) -> Table:
    controls: dict[str, Any] = {}  # each with what stands for no choice

    def annotations(row: Row) -> Iterator[Row]:
        task = row.cells["task"] if isinstance(row.cells.get("task"), dict) else row.cells
        cells = {"id": task.get("id"), "data": task.get("data")}
        given = (
            [row.cells]
            if "result" in row.cells
            else objects(task.get("annotations") or task.get("completions"))
        )
        done = [each for each in given if not (each.get("was_cancelled") or each.get("skipped"))]
        for annotation in [each for each in done if each.get("ground_truth")] or done:
            answers: dict[str, Any] = {SPANS: []}
            for result in objects(annotation.get("result")):
                value, name = result.get("value"), as_text(result.get("from_name"))
                if isinstance(value, dict) and "start" in value:
                    answers[SPANS] += _marks([value])
                elif isinstance(value, dict) and (answer := _answer(value)) is not None:
                    name = f"{name} (label)" if name in ("", "id", "data", SPANS) else name
                    answers[name], controls[name] = answer, [] if is_compound(answer) else None
            yield Row(row.number, cells | answers)
        if not done:
            yield Row(row.number, cells, row.fault or ("only cancelled annotations" if given else None))

    rows = [annotation for row in table.rows for annotation in annotations(row)]
    rows = [row._replace(cells=controls | row.cells) if SPANS in row.cells else row for row in rows]
    groups = grouped(rows, lambda row: (as_text(row.cells["id"]) or row.number, str(row.cells["data"])))
    has_spans = any(row.cells.get(SPANS) for row in rows)
    labels = list(controls) or (["label"] if has_spans else [])
    return finished(table, groups, labels, reading, submitted=lambda row: SPANS in row.cells)


def _flat(table: Table, reading: Reading) -> Table:
    if reading.texts_only:
        return replace(table, hidden=_BOOKKEEPING)
    rows, controls = list(table.rows), {}
    for row in rows:
        for name, cell in list(row.cells.items()):
            cell = written_out(cell) if isinstance(cell, str) else cell
            values = [cell] if isinstance(cell, dict) else objects(cell)
            if any("start" in value for value in values):
                del row.cells[name]
                row.cells[SPANS] = [*(row.cells.get(SPANS) or ()), *_marks(values)]
            elif values and (answer := _answer(values[0])) is not None:
                row.cells[name] = controls[name] = answer

    # A single choice is a bare string, like the task's own data. In JSON, the controls follow the id.
    order = [
        name for name in dict.fromkeys(key for row in rows for key in row.cells) if name not in _BOOKKEEPING
    ]
    follows_id = table.keyed and "id" in order[1:]
    plain = order[order.index("id") + 1 :] if follows_id else order
    plain = [
        n
        for n in plain
        if n not in (*controls, SPANS, "id")
        and name_rank(n, TEXT_NAMES) is None
        and repeats(row.cells.get(n) for row in rows)
    ]
    labels = [name for name in order if name in controls or name in plain]
    for row in rows:
        for name in labels:
            cell = row.cells.get(name)
            row.cells[name] = [cell] if cell and isinstance(cell, str) else cell
    groups = grouped(rows, lambda row: as_text(row.cells.get("id")) or row.number)
    is_sure = follows_id or len(labels) < 2 or not plain
    if not labels and SPANS in order:
        labels = ["label"]
    result = finished(
        table, groups, labels, reading, _BOOKKEEPING, lambda row: bool(as_text(row.get("annotation_id")))
    )
    return result if is_sure else replace(result, labels=())


def _marks(values: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Return the spans that have labels. On HTML, those go by other names."""
    return [value | {"labels": value[key]} for value in values for key in _SPAN_LABELS if key in value]


def _answer(value: dict[str, Any]) -> Any:
    """Return a control's choices, or its number. A path in a taxonomy is one choice."""
    answer = next((value[key] for key in _ANSWERS if key in value), None)
    if not isinstance(answer, list):
        return answer
    return [" > ".join(map(as_text, item)) if isinstance(item, list) else item for item in answer]
