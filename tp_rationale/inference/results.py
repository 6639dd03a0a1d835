"""What `explain` returns. Nothing here imports TensorFlow."""

from dataclasses import dataclass
from typing import Any, Literal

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
