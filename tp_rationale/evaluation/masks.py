"""Rationales as masks over words, and as spans: a model's own, or another method's from a file."""

import json
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from tp_rationale.datasets.sources import stream_texts
from tp_rationale.errors import RationaleError
from tp_rationale.examples import ONLY, Offsets
from tp_rationale.inference.results import Explanation
from tp_rationale.messages import ignore
from tp_rationale.settings.data_settings import DataSettings
from tp_rationale.targets import Targets

Masks = Sequence[np.ndarray | None]
"""For each text, a bool for each word: whether it is in the rationale. None is an answer from the whole text."""
_SOLID = re.compile(r"\S")


def with_spans(masks: Masks) -> np.ndarray:
    """Return the indices of the texts that were answered from spans."""
    return np.flatnonzero([mask is not None for mask in masks])


def filled(masks: Masks, lengths: Sequence[int] | np.ndarray) -> list[np.ndarray]:
    """Return the masks with every word selected where the answer came from the whole text."""
    return [
        np.ones(length, bool) if mask is None else mask for mask, length in zip(masks, lengths, strict=True)
    ]


def highest(values: Sequence[np.ndarray], like: Masks) -> Masks:
    """Select each text's words of the highest value, as many as its mask in `like` selects."""
    return [
        None if mask is None else np.argsort(np.argsort(-value, kind="stable")) < np.count_nonzero(mask)
        for value, mask in zip(values, like, strict=True)
    ]


def random_masks(like: Masks) -> Masks:
    """Select random words, as many in each text as `like` does, and the same ones at every call."""
    generator = np.random.default_rng(0)
    return [None if mask is None else generator.permutation(mask) for mask in like]


def complements(masks: Masks) -> Masks:
    """Select the words that `masks` leave out. A text with no rationale to take away stays whole."""
    return [None if mask is None else np.logical_not(mask) for mask in masks]


def spans_of(mask: np.ndarray | None, offsets: np.ndarray) -> list[tuple[int, int]] | None:
    """Return a mask's pieces as offsets, given its words' `[words, 2]`."""
    if mask is None:
        return None
    edges = np.flatnonzero(np.diff(mask, prepend=False, append=False))
    return list(zip(offsets[edges[::2], 0].tolist(), offsets[edges[1::2] - 1, 1].tolist(), strict=True))


def words_alone(text: str, offsets: np.ndarray) -> str:
    """Return a text with spaces for all that is not read: entities' tags, ignored text, and what is past the limit."""
    starts, ends = offsets.T.tolist()
    if sum(ends) - sum(starts) == sum(map(len, text.split())):
        return text
    gaps = zip([0, *ends], [*starts, len(text)], [*ends, len(text)], strict=True)
    return "".join(_SOLID.sub(" ", text[after:start]) + text[start:end] for after, start, end in gaps)


SpansByTarget = Mapping[str, Offsets]
"""One text's rationales. A target that is answered from the whole text is left out."""
_ABSENT = {"basis": "whole_text"}


def served_spans(explanation: Explanation, against: bool = True) -> SpansByTarget:
    """Return the spans of a model's answer, with or without those `against` it."""
    return {
        name: tuple((span.start, span.end) for span in (each.spans if against else each.support))
        for name, each in explanation.parts.items()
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
            whose = " for each target" if targets.several else ""
            raise RationaleError(
                f"Row {number} of {path} has no spans that lie within its text{whose}. "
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
