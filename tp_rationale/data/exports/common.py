"""What labelling tools share: several people's annotations of a text, and spans that carry labels."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from tp_rationale.data.cells import as_text, is_compound
from tp_rationale.data.rationales import span_labels
from tp_rationale.data.table import Reading, Row, Table, keyed_table
from tp_rationale.messages import counted, listed

SPANS = "spans"


def objects(cell: Any) -> list[dict[str, Any]]:
    """Return the objects in a list, and nothing for any other cell."""
    return [item for item in cell if isinstance(item, dict)] if is_compound(cell) else []


def grouped(rows: Iterable[Row], key: Callable[[Row], Hashable]) -> list[list[Row]]:
    """Gather the rows that share a key, in the order of their first."""
    groups = defaultdict(list)
    for index, row in enumerate(rows):
        groups[index if row.fault else (key(row),)].append(row)
    return list(groups.values())


def agreed(table: Table, groups: Iterable[list[Row]], labels: Sequence[str], reading: Reading) -> list[Row]:
    """Make one row of each text's annotations: a label is the commonest answer, and in a tie the last."""
    if not reading.votes:
        return [row for group in groups for row in group]
    rows, disputed = [], []
    for group in groups:
        chosen, is_disputed = {}, False
        for column in labels:
            given = [row for row in reversed(group) if _answer(row.cells.get(column))]
            if votes := Counter(_answer(row.cells[column]) for row in given).most_common():
                chosen[column] = next(row for row in given if _answer(row.cells[column]) == votes[0][0])
                is_disputed |= len(votes) > 1
        cells = next(iter(chosen.values()), group[-1]).cells | {
            name: row.cells[name] for name, row in chosen.items()
        }
        rows.append(group[0]._replace(cells=cells))
        disputed += [table.place(group[0])] * is_disputed
    if disputed:
        reading.notify(
            f"Annotators disagree on {counted(len(disputed), 'text')} of {reading.name}: {listed(disputed)}. "
            "The commonest answer was taken, and in a tie the last."
        )
    return rows


def finished(table: Table, rows: list[Row], labels: Sequence[str], hidden: Iterable[str] = ()) -> Table:
    """Make the table of a tool's rows. Where people only marked spans, the spans' labels are the text's."""
    has_spans = any(row.cells.get(SPANS) for row in rows)
    if has_spans and labels and not any(_answer(row.cells.get(name)) for row in rows for name in labels):
        for row in rows:
            spans: Any = row.cells.get(SPANS)
            found = [name for span in spans for name in span_labels(span)] if is_compound(spans) else None
            row.cells[labels[0]] = found and list(dict.fromkeys(found))
    result = keyed_table(table.name, rows, table.unit)
    result.columns += [
        name
        for name in (*labels, *[SPANS] * has_spans)
        if not any(c.partition(".")[0] == name or c == name for c in result.columns)
    ]
    return replace(result, labels=labels, rationale=SPANS if has_spans else None, hidden={SPANS, *hidden})


def _answer(cell: Any) -> tuple[str, ...]:
    values = cell.items() if isinstance(cell, Mapping) else cell if is_compound(cell) else [cell]
    return tuple(sorted(text for value in values if (text := as_text(value))))
