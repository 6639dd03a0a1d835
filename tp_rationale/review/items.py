"""One text of a queue, and the answers that a person may give."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from tp_rationale.examples import NO, ONLY, YES, Example, Offsets
from tp_rationale.inference.results import Explanation
from tp_rationale.targets import Target

Answer = str | float | None
Range = tuple[float, float]
_MOST_LEVELS = 11


@dataclass(frozen=True)
class Item:
    """A text to look at, and why."""

    explanation: Explanation
    """The model's own answer."""
    suggestion: Explanation
    """The answer to accept or to change, with the evidence for it."""
    reason: str
    given: Mapping[str, Answer] | None = None
    """A training row's answers, by target."""
    columns: Mapping[str, Any] = field(default_factory=dict)
    """The other columns of its row in the input."""
    given_marks: Mapping[str, Offsets] = field(default_factory=dict)
    """A training row's own marks, by target."""

    @property
    def text(self) -> str:
        """The text. Several text columns are joined by a blank line."""
        return self.explanation.text

    @property
    def suggested(self) -> dict[str, Answer]:
        """The suggestion's answers, by target."""
        return {name: answer_of(each) for name, each in self.suggestion.parts.items()}

    @property
    def given_label(self) -> Any:
        """The row's label or rating, its list of tags, or its answers by target. None for a new text."""
        return None if self.given is None else self._as_label(self.given)

    @property
    def suggested_label(self) -> Any:
        """The suggestion in the same form."""
        return self._as_label(self.suggested)

    def _as_label(self, answers: Mapping[str, Answer]) -> Any:
        if self.explanation.labels is not None:
            return [name for name, answer in answers.items() if answer == YES]
        return dict(answers) if self.explanation.targets else answers[ONLY]

    def to_dict(self) -> dict[str, Any]:
        """Return the object that `review --format jsonl` prints, less the input's other columns."""
        given = {} if self.given is None else {"given_label": self.given_label}
        return (
            self.explanation.to_dict()
            | given
            | {"suggested_label": self.suggested_label, "reason": self.reason}
        )


def supporting(explanation: Explanation) -> Explanation:
    """Return an explanation without the spans that speak against their class. A rating has no side."""
    if explanation.targets:
        return replace(explanation, targets={k: supporting(each) for k, each in explanation.targets.items()})
    return replace(explanation, spans=explanation.support) if explanation.evidence else explanation


def answer_of(part: Explanation) -> Answer:
    """Return one target's label or rating."""
    return part.value if part.regression else part.label


def said(answer: Answer) -> str:
    """Write an answer for a person: a rating of 4.0 is `4`."""
    return "no answer" if answer is None else answer if isinstance(answer, str) else f"{answer:.10g}"


def summary(answers: Mapping[str, Answer], targets: Sequence[Target], between: str = ", ") -> str:
    """Write a text's answers. A tag is named if it is present."""
    lines = [
        each.name
        if each.kind == "tag"
        else (f"{each.name}: " if each.name else "") + said(answers[each.name])
        for each in targets
        if each.kind != "tag" or answers[each.name] not in (NO, None)
    ]
    return between.join(lines)


def choices_of(target: Target, examples: Sequence[Example]) -> list[Any]:
    """Return a target's classes, or the steps of a rating such as stars. A finer rating has none."""
    if target.labels:
        return list(target.labels)
    levels = {each.answer(target.question) for each in examples} - {None}
    return sorted(levels, key=float) if len(levels) <= _MOST_LEVELS else []


def range_of(target: Target, examples: Sequence[Example]) -> Range | None:
    """Return the lowest and the highest rating that the rows have. Classes have none."""
    ratings = [] if target.labels else [each.answer(target.question) for each in examples]
    known = [float(each) for each in ratings if each is not None]
    return (min(known), max(known)) if known else None


def on_scale(value: float, target: Target, levels: Sequence[float]) -> float:
    """Return a rating as a person would give it: the nearest step, or else a few digits."""
    if levels:
        return min(levels, key=lambda level: abs(level - value))
    return round(float(value), 1 - int(np.floor(np.log10(target.spread))))
