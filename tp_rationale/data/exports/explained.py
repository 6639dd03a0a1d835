"""Our own output, in which the user's columns stand beside predictions that could pass for labels."""

from dataclasses import replace

from tp_rationale import formula_guard
from tp_rationale.data.table import Reading, Table

_ANSWERS = ("label", "value", "labels", "targets")
_OURS = {
    *_ANSWERS,
    *("confidence", "rationale", "probabilities", "spans", "basis", "weights", "fields", "unfamiliar"),
    *("status", "truncated", "needs_review", "model", "synthetic", "uncalibrated"),
}


def read(table: Table, reading: Reading) -> Table | None:
    """Take off the guards against formulas, and keep predictions from being taken for the truth."""
    if not formula_guard.is_explained(column.partition(".")[0] for column in table.columns):
        return None
    if table.unit == "line" and not table.keyed:
        rows = (row._replace(cells=formula_guard.read_back(row.cells)) for row in table.rows)
        table = replace(table, rows=rows)
    hidden = {c for c in table.columns if not _OURS.isdisjoint(c.split(".")) or c.startswith("runner_up")}
    return replace(
        table,
        labels=[f"input_{name}" for name in _ANSWERS if f"input_{name}" in table.columns][:1],
        hidden=hidden,
        predictions=next((name for name in ("labels", "label", "value") if name in table.columns), None),
    )
