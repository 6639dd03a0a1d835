"""The fields of an explanation. `wording` and `notebook` read them, and `results` adds those views."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal, Self

from tp_rationale.examples import ONLY

Status = Literal["ok", "empty", "bad_tags"]
Basis = Literal["spans", "whole_text"]


@dataclass(frozen=True)
class Span:
    """A piece of a rationale. Offsets count code points, so `text[start:end]` is the piece."""

    start: int
    end: int
    text: str
    weight: float | None = None
    """Its say in the answer's log-odds, or in the rating. Word players give it on request."""
    field: str | None = None
    """With several text columns, the one that the span lies in."""
    key_words: tuple[int, int] | None = None
    """The offsets in the text of the few words that weigh most in a phrase."""


@dataclass(frozen=True)
class RunnerUp:
    """The second most likely class, and the best evidence for it."""

    label: str
    spans: tuple[Span, ...]


@dataclass(frozen=True)
class Passage:
    """A sentence of a document that has an answer other than the default class. Offsets count in the document."""

    start: int
    end: int
    text: str
    label: str | None
    """The class, or the tag that was found."""
    probabilities: dict[str, float]
    spans: tuple[Span, ...]
    confidence: float | None = None
    value: float | None = None
    target: str | None = None
    """With several targets, the one that it answers."""


@dataclass(frozen=True)
class Prediction:
    """A text's answer, or its answers to several targets."""

    text: str
    label: str | None
    probabilities: dict[str, float]
    """Empty unless `status` is `ok`, for regression, and with several targets."""
    spans: tuple[Span, ...]
    status: Status
    truncated: bool
    needs_review: bool
    model: str
    value: float | None = None
    regression: bool = False
    synthetic: bool = False
    """The model was trained on the synthetic sample, not on real data."""
    basis: Basis = "spans"
    """`whole_text` when the answer rests on the absence of evidence. One span then covers all that was read."""
    unfamiliar: bool = False
    """The text is unlike those of training."""
    runner_up: RunnerUp | None = None
    targets: dict[str, Self] = field(default_factory=dict)
    """With several targets, each one's own explanation of the same text."""
    labels: list[str] | None = None
    """The tags that are present. Only a model of tags has them."""
    passages: tuple[Passage, ...] | None = None
    """If they were asked for."""
    uncalibrated: bool = False
    """The model had too few labels for its probabilities to say how often it is right."""

    @property
    def parts(self) -> dict[str, Self]:
        """Each target's own explanation by its name, which is empty for a model's only one."""
        return self.targets or {ONLY: self}

    @property
    def confidence(self) -> float | None:
        """The probability of the label, or None when there is no label."""
        return None if self.label is None else self.probabilities.get(self.label)

    @property
    def evidence(self) -> tuple[Span, ...]:
        """The spans to highlight: none for an answer from absence."""
        return self.spans if self.basis == "spans" else ()

    @property
    def support(self) -> tuple[Span, ...]:
        """The evidence without the spans that speak against the answer. A rating has no side."""
        return tuple(span for span in self.evidence if self.regression or (span.weight or 0) >= 0)

    def segments(self) -> Iterator[tuple[str, bool]]:
        """Yield the whole text in order, each part with whether it is evidence."""
        position = 0
        for span in self.evidence:
            if position < span.start:
                yield self.text[position : span.start], False
            yield self.text[span.start : span.end], True
            position = span.end
        if position < len(self.text):
            yield self.text[position:], False
