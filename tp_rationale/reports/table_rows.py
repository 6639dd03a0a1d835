"""An explanation as a row of a table, beside its input row's other columns."""

import json
import math
import re
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from tp_rationale.inference.highlighting import findings
from tp_rationale.inference.results import Explanation, Span
from tp_rationale.messages import UNSAFE

Columns = dict[str, Any]
Rows = Iterable[tuple[Explanation, Columns]]

_NOT_IN_CELLS = re.compile(rf"(?![\t\r\n]){UNSAFE.pattern}|[\ufffe\uffff]")


def _quotes(spans: Iterable[Span]) -> str:
    return " … ".join(span.text for span in spans)


def _answer_columns(each: Explanation) -> Columns:
    columns = (
        {"value": each.value} if each.regression else {"label": each.label, "confidence": each.confidence}
    )
    return columns | {"rationale": _quotes(each.evidence)}


def _runner_up_columns(each: Explanation) -> Columns:
    second = each.runner_up
    return {"runner_up": second.label, "runner_up_rationale": _quotes(second.spans)} if second else {}


def _span_columns(spans: tuple[Span, ...]) -> Columns:
    """Return the offsets, and in the same order whatever else is known of the spans."""
    known: Columns = {
        "weights": [span.weight for span in spans],
        "key_words": [span.key_words and list(span.key_words) for span in spans],
        "fields": [span.field for span in spans],
    }
    return {"spans": [[span.start, span.end] for span in spans]} | {
        name: values for name, values in known.items() if any(value is not None for value in values)
    }


def _by_target(rows: dict[str, Columns]) -> Columns:
    """Turn a row for each target into one row, whose cells are objects from target to value."""
    keys = dict.fromkeys(key for row in rows.values() for key in row)
    return {key: {name: row[key] for name, row in rows.items() if key in row} for key in keys}


def _tag_columns(explanation: Explanation, present: list[str]) -> Columns:
    """There may be hundreds of tags, so they share their columns."""
    tags = explanation.targets
    return {
        "labels": present,
        "rationale": "\n".join(f"{name}: {_quotes(tags[name].evidence)}" for name in present),
        "probabilities": {
            name: each.probabilities["yes"] for name, each in tags.items() if each.probabilities
        },
    } | _by_target({name: _runner_up_columns(each) for name, each in tags.items()})


def _target_columns(name: str, each: Explanation) -> Columns:
    columns = _answer_columns(each) | ({} if each.regression else {"probabilities": each.probabilities})
    columns |= {"basis": each.basis, "needs_review": each.needs_review} | _runner_up_columns(each)
    return {f"{name}.{key}": value for key, value in columns.items()}


def our_columns(explanation: Explanation) -> Columns:
    """Return what `to_dict` does, flat, with the confidence and the rationale's words."""
    whole, targets = explanation.to_dict(), explanation.targets
    if "targets" not in whole:
        columns = _answer_columns(explanation) | whole | _span_columns(explanation.spans)
        return {"text": explanation.text} | columns | _runner_up_columns(explanation)
    if explanation.labels is not None:
        columns = _tag_columns(explanation, explanation.labels)
    else:
        columns = {key: cell for target in targets.items() for key, cell in _target_columns(*target).items()}
    spans = _by_target(
        {name: _span_columns(each.evidence) for name, each in targets.items() if each.evidence}
    )
    del whole["targets"]
    return {"text": explanation.text} | columns | whole | {"spans": {}} | spans


PLACE = ("document", "line", "start", "end")
"""The columns that say where a passage is. Its spans count in its own text, as in any other row."""


def _rows_of(number: int, explanation: Explanation) -> Iterator[tuple[Explanation, Columns]]:
    """Yield a text's row, or a row for each of a document's passages. One with none gets a row with no text."""
    if explanation.passages is None:
        yield explanation, our_columns(explanation)
        return
    several = {"target": None} if explanation.targets else {}
    for each in findings(explanation):
        place = dict(zip(PLACE, (number, each.line, each.start, each.end), strict=True))
        for passage, own in zip(each.passages, each.alone.parts.values(), strict=True):
            label = {} if own.regression else {"label": passage.label}  # a tag goes by its name
            yield own, place | dict.fromkeys(several, passage.target) | our_columns(own) | label
    if not explanation.passages:
        blank = replace(
            explanation, text="", spans=(), targets={}, labels=None, passages=None, basis="whole_text"
        )
        yield blank, dict.fromkeys(PLACE) | {"document": number} | several | our_columns(blank)


def renamed(others: Columns, ours: Columns) -> Columns:
    """Put `input_` before each of the input's names that is also one of ours."""
    found: Columns = {}
    for key, value in others.items():
        name = str(key)
        while name in ours or name in found or (name != key and name in others):
            name = f"input_{name}"
        found[name] = value
    return found


def finite(value: Any) -> Any:
    """Replace NaN and the infinities, which JSON cannot hold, by None."""
    if isinstance(value, dict):
        return {str(key): finite(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [finite(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def written(value: Any) -> str:
    """Return any value as text, with JSON for what is not a string or a number."""
    value = finite(value)
    if isinstance(value, dict | list | bool):
        return json.dumps(value, ensure_ascii=False, default=str)
    return "" if value is None else str(value)


def as_cell(value: Any) -> str:
    """Return a cell's text. Each character that could act on a display becomes U+FFFD, which moves no offset."""
    return _NOT_IN_CELLS.sub("\ufffd", written(value))


@contextmanager
def tabulated(
    rows: Rows, prepare: Callable[[Explanation, Columns], Any]
) -> Iterator[tuple[list[str], Iterator[Any]]]:
    """Yield the header, and what `prepare` made of each explanation and its row, which JSON must hold.

    The last row may still bring a new column, so the rows wait on disk until the header is known.
    """
    our_names: dict[str, None] = {}
    other_names: dict[str, None] = {}
    with tempfile.TemporaryFile("w+", encoding="ascii") as waiting:
        for number, (explanation, given) in enumerate(rows, 1):
            for shown, ours in _rows_of(number, explanation):
                others = renamed(given, ours)
                our_names |= dict.fromkeys(ours)
                other_names |= dict.fromkeys(others)
                waiting.write(json.dumps(prepare(shown, others | ours)) + "\n")
        waiting.seek(0)
        yield list(other_names | our_names), map(json.loads, waiting)
