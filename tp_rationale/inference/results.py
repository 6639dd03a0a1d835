"""What `explain` returns. Nothing here imports TensorFlow."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, SupportsIndex, overload

from tp_rationale.inference.highlighting import notebook_table
from tp_rationale.inference.prediction import Basis, Passage, Prediction, RunnerUp, Span, Status

__all__ = ["Basis", "Explanation", "Explanations", "Passage", "RunnerUp", "Span", "Status"]


def _span_objects(spans: Iterable[Span]) -> list[dict[str, Any]]:
    every = (vars(span) | {"key_words": span.key_words and list(span.key_words)} for span in spans)
    return [{key: value for key, value in each.items() if value is not None} for each in every]


def _passage_object(passage: Passage) -> dict[str, Any]:
    stated = {key: value for key, value in vars(passage).items() if value not in (None, {})}
    return stated | {"spans": _span_objects(passage.spans)}


@dataclass(frozen=True)
class Explanation(Prediction):
    """A prediction and the words that it was made from."""

    def to_dict(self) -> dict[str, Any]:
        """Return the object that `explain --format jsonl` prints."""
        if self.targets or self.labels is not None:
            targets = {
                name: each._answer() | {"needs_review": each.needs_review}
                for name, each in self.targets.items()
            }
            tags = {} if self.labels is None else {"labels": self.labels}
            answer = tags | {"targets": targets, "spans": _span_objects(self.spans)}
        else:
            answer = self._answer()
        return {
            "text": self.text,
            **answer,
            **({} if self.passages is None else {"passages": list(map(_passage_object, self.passages))}),
            "status": self.status,
            "truncated": self.truncated,
            "unfamiliar": self.unfamiliar,
            "needs_review": self.needs_review,
            "model": self.model,
            **({"synthetic": True} if self.synthetic else {}),
        }

    def _answer(self) -> dict[str, Any]:
        answer: dict[str, Any] = (
            {"value": self.value}
            if self.regression
            else {"label": self.label, "probabilities": self.probabilities}
        )
        answer |= {"basis": self.basis, "spans": _span_objects(self.spans)}
        if self.runner_up:
            answer["runner_up"] = {
                "label": self.runner_up.label,
                "spans": _span_objects(self.runner_up.spans),
            }
        return answer

    def _repr_html_(self) -> str:
        return notebook_table([self])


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
        return notebook_table(self)
