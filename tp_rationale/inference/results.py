"""What `explain` returns. Nothing here imports TensorFlow."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal, SupportsIndex, overload

Status = Literal["ok", "empty", "bad_tags"]


@dataclass(frozen=True)
class Span:
    """A piece of a rationale. Offsets count code points, so `text[start:end]` is the piece."""

    start: int
    end: int
    text: str


@dataclass(frozen=True)
class Explanation:
    """A prediction and the words that it was made from."""

    text: str
    label: str | None
    probabilities: dict[str, float]
    """Empty unless `status` is `ok`, and for regression."""
    spans: tuple[Span, ...]
    status: Status
    truncated: bool
    needs_review: bool
    model: str
    value: float | None = None
    regression: bool = False
    synthetic: bool = False
    """The model was trained on the synthetic sample, not on real data."""

    @property
    def confidence(self) -> float | None:
        """The probability of the label, or None when there is no label."""
        return None if self.label is None else self.probabilities.get(self.label)

    def segments(self) -> Iterator[tuple[str, bool]]:
        """Yield the whole text in order, each part with whether it is in the rationale."""
        position = 0
        for span in self.spans:
            if position < span.start:
                yield self.text[position : span.start], False
            yield self.text[span.start : span.end], True
            position = span.end
        if position < len(self.text):
            yield self.text[position:], False

    def to_dict(self) -> dict[str, Any]:
        """Return the object that `explain --format jsonl` prints."""
        prediction: dict[str, Any] = (
            {"value": self.value}
            if self.regression
            else {"label": self.label, "probabilities": self.probabilities}
        )
        return {
            "text": self.text,
            **prediction,
            "spans": [{"start": span.start, "end": span.end, "text": span.text} for span in self.spans],
            "status": self.status,
            "truncated": self.truncated,
            "needs_review": self.needs_review,
            "model": self.model,
            **({"synthetic": True} if self.synthetic else {}),
        }

    def _repr_html_(self) -> str:
        return Explanations([self])._repr_html_()


class Explanations(list[Explanation]):
    """A list that a notebook shows as a table of highlighted texts."""

    @overload
    def __getitem__(self, index: SupportsIndex) -> Explanation: ...

    @overload
    def __getitem__(self, index: slice) -> "Explanations": ...

    def __getitem__(self, index: SupportsIndex | slice) -> "Explanation | Explanations":
        if isinstance(index, slice):
            return Explanations(super().__getitem__(index))
        return super().__getitem__(index)

    def _repr_html_(self) -> str:
        from tp_rationale.reports.pages import notebook_table  # only a notebook pays for Jinja

        return notebook_table(self)
