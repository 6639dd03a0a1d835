"""The spans to score: a model's own, or another method's from a file."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from tp_rationale.datasets.sources import stream_texts
from tp_rationale.errors import RationaleError
from tp_rationale.examples import ONLY, Offsets
from tp_rationale.inference.results import Explanation
from tp_rationale.messages import ignore
from tp_rationale.settings.data import DataSettings
from tp_rationale.targets import Targets

SpansByTarget = Mapping[str, Offsets]
"""One text's rationales. A target that is answered from the whole text is left out."""
_ABSENT = {"basis": "whole_text"}


def served_spans(explanation: Explanation, against: bool = True) -> SpansByTarget:
    """Return the spans of a model's answer, with or without those `against` it."""
    return {
        name: tuple((span.start, span.end) for span in (each.spans if against else each.support))
        for name, each in (explanation.targets or {ONLY: explanation}).items()
        if each.basis == "spans"
    }


def read_spans(path: str | Path, targets: Targets) -> dict[str, SpansByTarget]:
    """Read rows with `text` and `spans`, the latter as `[start, end]` pairs or as `explain` prints them."""
    found: dict[str, SpansByTarget] = {}
    settings = DataSettings.model_validate({"text_column": "text"})
    for number, (text, others) in enumerate(stream_texts(path, settings, ignore), 1):
        try:
            answers = _answers(others) if targets.several else {ONLY: others}
            if not answers.keys() <= set(targets.names):
                raise KeyError
            found[text] = {
                target.name: _offsets(text, answers[target.name]["spans"])
                for target in targets
                if target.default is None or answers.get(target.name, _ABSENT).get("basis") != "whole_text"
            }
        except (KeyError, TypeError, ValueError, AttributeError, OverflowError, RecursionError) as error:
            form = '{"target": [[start, end], ...], ...}' if targets.several else "[[start, end], ...]"
            raise RationaleError(
                f"Row {number} of {path} has no spans that lie within its text{' for each target' * targets.several}. "
                f'Write each row as {{"text": "...", "spans": {form}}}, counting code points.'
            ) from error
    return found


def _parsed(cell: Any) -> Any:
    return json.loads(cell) if isinstance(cell, str) else cell


def _answers(row: Mapping[str, Any]) -> Mapping[str, Mapping[str, Any]]:
    if "targets" in row:
        return _parsed(row["targets"])
    return {name: {"spans": spans} for name, spans in _parsed(row["spans"]).items()}


def _offsets(text: str, cell: Any) -> Offsets:
    pairs = [(span["start"], span["end"]) if isinstance(span, dict) else span for span in _parsed(cell)]
    offsets = tuple((int(start), int(end)) for start, end in pairs)
    if not all(0 <= start <= end <= len(text) for start, end in offsets):
        raise ValueError
    return offsets
