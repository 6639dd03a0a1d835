"""What `explain` returns. Nothing here imports TensorFlow."""

import sys
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self, SupportsIndex, overload

from tp_rationale.errors import RationaleError
from tp_rationale.inference.highlighting import notebook_table
from tp_rationale.inference.prediction import Basis, Passage, Prediction, RunnerUp, Span, Status

if TYPE_CHECKING:
    import pandas as pd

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
            **({"uncalibrated": True} if self.uncalibrated else {}),
            **({"synthetic": True} if self.synthetic else {}),
        }

    def _answer(self) -> dict[str, Any]:
        answer: dict[str, Any] = (
            {"value": self.value}
            if self.regression
            else {"label": self.label, "confidence": self.confidence, "probabilities": self.probabilities}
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


def _frame_row(explanation: Explanation) -> dict[str, Any]:
    row = explanation.to_dict()
    targets = row.pop("targets", {})
    return row | {f"{name}.{key}": value for name, own in targets.items() for key, value in own.items()}


class Explanations(list[Explanation]):
    """A list that a notebook shows as a table of highlighted texts."""

    _source: tuple[tuple[Explanation, ...], Any] = ((), None)
    """The explanations as they were made, and the index of their rows. The list may be sorted or cut later."""

    def indexed_like(self, source: Any) -> Self:
        """Remember the index of what was explained, if that is a pandas frame or series."""
        pandas = sys.modules.get("pandas")
        if pandas and isinstance(source, pandas.DataFrame | pandas.Series):
            self._source = (tuple(self), source.index)
        return self

    def to_frame(self) -> "pd.DataFrame":
        """Return a row for each explanation, under the index of the frame or series that was explained.

        The columns are the keys of `to_dict`. With several targets, each has its own, such as `colour.label`.
        """
        try:
            import pandas as pd
        except ImportError as error:
            raise RationaleError("to_frame needs pandas. Install it: pip install pandas") from error
        made, index = self._source
        places = {id(each): place for place, each in enumerate(made)}
        known = index is not None and all(id(each) in places for each in self)
        index = index[[places[id(each)] for each in self]] if known else None
        return pd.DataFrame([_frame_row(each) for each in self], index=index)

    @overload
    def __getitem__(self, index: SupportsIndex) -> Explanation: ...

    @overload
    def __getitem__(self, index: slice) -> "Explanations": ...

    def __getitem__(self, index: SupportsIndex | slice) -> "Explanation | Explanations":
        if isinstance(index, slice):
            part = Explanations(super().__getitem__(index))
            part._source = self._source
            return part
        return super().__getitem__(index)

    def _repr_html_(self) -> str:
        return notebook_table(self)
