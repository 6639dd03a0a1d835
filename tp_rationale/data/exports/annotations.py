"""What labelling tools share: several people's annotations of a text, and spans that carry labels."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from tp_rationale.data.cells import as_text, is_compound
from tp_rationale.data.rationales import span_labels
from tp_rationale.data.table import Reading, Row, Table, keyed_table
from tp_rationale.data.tags import are_lists
from tp_rationale.messages import counted, listed

SPANS = "spans"

Submitted = Callable[[Row], bool]
"""Tells whether a person handed an annotation in, so that choosing nothing was their answer."""


def objects(cell: Any) -> list[dict[str, Any]]:
    """Return the objects in a list, and nothing for any other cell."""
    return [item for item in cell if isinstance(item, dict)] if is_compound(cell) else []


def grouped(rows: Iterable[Row], key: Callable[[Row], Hashable]) -> list[list[Row]]:
    """Gather the rows that share a key, in the order of their first."""
    groups = defaultdict(list)
    for index, row in enumerate(rows):
        groups[index if row.fault else (key(row),)].append(row)
    return list(groups.values())


def repeats(cells: Iterable[Any]) -> bool:
    """Tell answers that were chosen from a list from those that were typed."""
    answers = [text for cell in cells for text in _answer(cell)]
    return 0 < len(set(answers)) <= 0.7 * len(answers)


def agreed(
    table: Table,
    groups: list[list[Row]],
    labels: Sequence[str],
    reading: Reading,
    submitted: Submitted = lambda row: False,
) -> list[Row]:
    """Make one row of each text's annotations. The majority decides each label or tag, and in a tie the last."""
    if not reading.votes:
        return [row for group in groups for row in group]
    of_tags = [name for name in labels if _are_tags([row.cells.get(name) for g in groups for row in g])]
    rows = []
    disputed: dict[str, str] = {}  # Prodigy asks several questions about one text
    for group in groups:
        cells, supporters, is_disputed = {}, [], False
        for name in labels:
            voters = [row for row in reversed(group) if submitted(row) or _answer(row.cells.get(name))]
            if voters:
                given = [row.cells.get(name) for row in voters]
                cells[name] = _voted_tags(given) if name in of_tags else _voted_label(given)
                supporters += [row for row in voters if _answer(row.cells.get(name)) == _answer(cells[name])]
                is_disputed |= len(set(map(_answer, given))) > 1
        rows.append(group[0]._replace(cells=next(iter(supporters), group[-1]).cells | cells))
        if is_disputed:
            place = table.place(group[0])
            disputed.setdefault(as_text(group[0].get("text")) or place, place)
    if disputed:
        reading.notify(
            f"Annotators disagree on {counted(len(disputed), 'text')} of {reading.name}: "
            f"{listed([*disputed.values()])}. The commonest answer was taken, and in a tie the last."
        )
    return rows


def _are_tags(cells: list[Any]) -> bool:
    lists = [cell for cell in cells if is_compound(cell)]
    has_structure = any(isinstance(cell, Mapping) or any(map(is_compound, cell)) for cell in lists)
    return not has_structure and are_lists([_answer(cell) for cell in lists])


def _voted_tags(given: list[Any]) -> list[str]:
    """Decide each tag on its own. The latest answer is the first."""
    answers = [_answer(cell) for cell in given]
    votes = Counter(tag for answer in answers for tag in dict.fromkeys(answer))
    return [tag for tag, count in votes.items() if 2 * count + (tag in answers[0]) > len(answers)]


def _voted_label(given: list[Any]) -> Any:
    """Take the commonest answer. A blank wins only if most people left one."""
    answers = [_answer(cell) for cell in given]
    is_blank = 2 * answers.count(()) > len(answers)
    return given[answers.index(() if is_blank else Counter(filter(None, answers)).most_common(1)[0][0])]


def finished(
    table: Table,
    groups: list[list[Row]],
    labels: Sequence[str],
    reading: Reading,
    hidden: Iterable[str] = (),
    submitted: Submitted = lambda row: False,
) -> Table:
    """Make the table of a tool's annotations. Where people only marked spans, the spans' labels are the text's."""
    rows = [row for group in groups for row in group]
    has_spans = any(row.cells.get(SPANS) for row in rows)
    if has_spans and labels and not any(_answer(row.cells.get(name)) for row in rows for name in labels):
        for row in rows:
            spans: Any = row.cells.get(SPANS)
            found = [name for span in spans for name in span_labels(span)] if is_compound(spans) else None
            row.cells[labels[0]] = found and list(dict.fromkeys(found))
    result = keyed_table(table.name, agreed(table, groups, labels, reading, submitted), table.unit)
    result.columns += [
        name
        for name in ([*labels, SPANS] if has_spans else labels)
        if not any(c.partition(".")[0] == name or c == name for c in result.columns)
    ]
    rationale = SPANS if has_spans else None
    return replace(result, labels=labels, rationale=rationale, hidden={SPANS, *hidden}, layout=table.layout)


def _answer(cell: Any) -> tuple[str, ...]:
    values = cell.items() if isinstance(cell, Mapping) else cell if is_compound(cell) else [cell]
    return tuple(sorted(text for value in values if (text := as_text(value))))
