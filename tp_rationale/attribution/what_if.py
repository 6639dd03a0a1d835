"""Asking the predictor about words that the user chooses."""

import dataclasses
import operator
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from tp_rationale.errors import UsageError
from tp_rationale.inference.results import Explanation, Span
from tp_rationale.inference.unpacking import BY_SPAN, spans_at, together, weighed_spans
from tp_rationale.messages import quoted
from tp_rationale.store.signatures import read_spans
from tp_rationale.store.stored import StoredModel
from tp_rationale.targets import Target
from tp_rationale.text.characters import is_blank, utf8
from tp_rationale.text.corpus import mask_of, offsets_of, tokenize_corpus
from tp_rationale.text.ignoring.remains import remains
from tp_rationale.text.reading import Reading


def _offsets(text: str, span: Any) -> tuple[int, int]:
    if isinstance(span, str):
        if text.count(span) != 1:
            raise UsageError(
                f"{span!r} must occur once in the text, not {text.count(span)} times. Give (start, end)."
            )
        return text.index(span), text.index(span) + len(span)
    try:
        start, end = map(operator.index, (span.start, span.end) if isinstance(span, Span) else span)
    except (TypeError, ValueError):
        raise UsageError(
            f"A span is a phrase, a Span or (start, end), got {span!r}. Give a list of them, such as [(0, 4)]."
        ) from None
    if not 0 <= start < end <= len(text):
        raise UsageError(f"A span must lie within the text's {len(text)} characters, got ({start}, {end}).")
    return start, end


def as_spans(text: str, offsets: np.ndarray, mask: np.ndarray) -> tuple[Span, ...]:
    """Return a mask's pieces. What is not read, an entity's tag or ignored text, ends a span."""
    joined: list[list[int]] = []
    for word in np.flatnonzero(mask):
        start, end = offsets[word].tolist()
        if joined and mask[word - 1] and is_blank(text[joined[-1][1] : start]):
            joined[-1][1] = end
        else:
            joined.append([start, end])
    return spans_at(text, [(start, end) for start, end in joined])


def answered(
    target: Target, explanation: Explanation, spans: tuple[Span, ...], answer: np.ndarray
) -> Explanation:
    """Return one target's explanation with other spans, and the answer `[size]` that was read from them."""
    if explanation.status != "ok":
        return explanation
    changed = dataclasses.replace(explanation, spans=spans, basis="spans", **target.describe(answer.tolist()))
    doubtful = target.doubts(changed.label, changed.confidence)
    return dataclasses.replace(
        changed, needs_review=doubtful or explanation.unfamiliar or explanation.truncated
    )


def _read(model: StoredModel, own: Explanation, offsets: np.ndarray, mask: np.ndarray) -> list[Explanation]:
    """Return each target's answer from the words under a mask. `own` is the model's answer to the whole text."""
    text, chosen, answers = own.text, [offsets_of(offsets, np.flatnonzero(mask))], []
    if model.reads_phrases:
        read = model.served.run([utf8(text)], ("predictor", *BY_SPAN), "read", chosen)
    else:
        read = read_spans(model, [text], chosen)
    for number, target in enumerate(model.targets):
        served, spans = own.parts[target.name], as_spans(text, offsets, mask)
        if model.reads_phrases:
            spans = weighed_spans(text, *(read[name][0, number].tolist() for name in BY_SPAN))
        answer = target.answers(read["predictor"][:, number, : target.size], target.temperature)[0]
        # An older graph would select again among the words of its own rationale.
        known = model.has_older_graph and spans == served.evidence
        answers.append(served if known else answered(target, served, spans, answer))
    return answers


def what_if(
    model: StoredModel, text: str, spans: Sequence[str | Span | tuple[int, int]], name: str | None
) -> Explanation:
    """Return the prediction from the words under `spans` alone, for every target or for the one named."""
    if not isinstance(text, str):
        raise UsageError(f"what_if takes one text, got {type(text).__name__}. Call it once for each text.")
    if name is not None and name not in model.targets.names:
        raise UsageError(
            f"The model has no target {name!r}. Leave it out, or name one of {model.targets.names}."
        )
    several = isinstance(spans, Iterable) and not isinstance(spans, str)
    chosen = [_offsets(text, span) for span in (spans if several else [spans])]
    reading = Reading.of(model.config)
    if reading.ignored:
        (left,) = remains([text], reading.ignored).texts
        for start, end in chosen:
            if is_blank(left[start:end]) and not is_blank(text[start:end]):
                raise UsageError(
                    f"The model was trained to ignore {quoted(text[start:end])}, and cannot answer from it. "
                    "Choose other words."
                )
    own = model.answer([text])[0]
    if own.status == "ok":
        corpus = tokenize_corpus([text], reading)
        mask = mask_of(corpus.offsets, chosen)
        if not mask.any():
            raise UsageError("The spans hold no word that the model reads. Choose at least one whole word.")
        answers = _read(model, own, corpus.offsets, mask)
        own = together(model.targets, answers)
    return own.targets[name] if name else own
