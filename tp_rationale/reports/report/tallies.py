"""One target's answers beside the truth, text by text: what the report counts."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from tp_rationale.evaluation.audit.readers import Grounds
from tp_rationale.examples import YES, Truth
from tp_rationale.inference.results import Explanation
from tp_rationale.messages import significant
from tp_rationale.reports.facets import class_name
from tp_rationale.reports.tables import by_target
from tp_rationale.targets import Scores
from tp_rationale.targets.group import KINDS
from tp_rationale.targets.rating import VERY_FAR_OFF

SURE = 0.8
"""The confidence from which a disagreement casts doubt on the label."""
FAR_OFF = 0.25
"""The error that is a mistake, as a share of the range of the true ratings."""
MOST_RATINGS, BANDS = 11, 5


class Tally:
    """Every array has an entry for each test text. A text whose truth is not `known` is neither right nor wrong."""

    wrong: np.ndarray
    suspect: np.ndarray
    """Mistakes that may well be the label's."""
    gravity: np.ndarray
    """From 0 to 1: the model's confidence, or the size of its error."""
    classes: list[str]
    """The names of the classes, of the tag, or of bands of ratings."""
    true_classes: np.ndarray
    """Places in `classes`, or -1."""

    def __init__(
        self,
        name: str,
        scores: Scores,
        grounds: Grounds,
        explanations: Sequence[Explanation],
        truths: Sequence[Any],
    ) -> None:
        self.name, self.scores, self.grounds = name, scores, grounds
        self.target = grounds.target or KINDS[scores["kind"]](name, list(scores.get("per_class", ())))
        self.parts = [each.parts[name] for each in explanations]
        self.outputs = self.target.answers_in(self.parts)
        self.truths, self.answers = self.target.truths(truths), self.target.decide(self.outputs)
        self.known = self.target.is_known(self.truths)
        self.marked = self.known & np.array([each.basis == "spans" for each in self.parts], bool)
        """The texts that the audit read."""
        self.groups = np.full(len(truths), None, object)
        """The answer by the name under which the audit counts it."""
        if self.known.any():
            self.groups[self.known] = self.target.groups(self.answers[self.known])
        self._judge()
        self.suspect &= np.array([each.status == "ok" and not each.unfamiliar for each in self.parts], bool)
        for key in self.grounds.rows.keys() & {"linear_agrees", "label_unlikely"}:
            self.suspect &= self.mask(self.grounds.rows[key])

    def mask(self, rows: np.ndarray) -> np.ndarray:
        """Turn the numbers of some texts into a mask."""
        return np.isin(np.arange(len(self.parts)), rows)

    def titled(self, title: str) -> str:
        """Say which target a list is about, if there are several."""
        return f"{self.name}: {title}" if self.name else title

    def correction(self, row: int) -> tuple[str, str] | None:
        """Return the truth about a text under its heading, unless the answer says the same."""
        raise NotImplementedError

    def _judge(self) -> None:
        raise NotImplementedError


class ClassTally(Tally):
    """Classes, or a tag, of which only `yes` is counted as a class."""

    def _judge(self) -> None:
        counted = list(self.target.f1_classes())
        self.names = [class_name(self.name, label) for label in self.target.labels]
        self.classes = [self.names[each] for each in counted]
        places = np.full(len(self.names) + 1, -1)  # `NO_LABEL` indexes the last
        places[counted] = range(len(counted))
        self.true_classes, self.given_classes = places[self.truths], places[self.answers]
        self.wrong = self.known & (self.answers != self.truths)
        self.gravity = self.target.decided(self.outputs).max(axis=1)
        self.suspect = self.wrong & self.marked & (self.gravity >= SURE)

    def correction(self, row: int) -> tuple[str, str] | None:
        if not self.wrong[row]:
            return None
        label = self.target.labels[self.truths[row]]
        if self.name and self.target.kind == "tag":
            return "Missed" if label == YES else "Wrongly given", self.name
        return ("True", f"{self.name} = {label}") if self.name else ("True class", label)


class RatingTally(Tally):
    """A rating, which is a mistake when it is off by more than `tolerance`."""

    def _judge(self) -> None:
        values = np.unique(self.truths[self.known])
        scale = float(np.ptp(values)) if len(values) > 1 else 1.0
        self.tolerance, self.errors = FAR_OFF * scale, np.nan_to_num(self.answers - self.truths)
        self.gravity = np.abs(self.errors) / scale
        self.mean_error = np.abs(self.errors).sum() / max(self.known.sum(), 1)
        self.wrong, self.suspect = self.gravity > FAR_OFF, self.gravity > VERY_FAR_OFF
        if len(values) <= MOST_RATINGS:
            starts, names = values, [f"{value:g}" for value in values]
        else:
            edges = np.linspace(values[0], values[-1], BANDS + 1)
            starts = edges[:-1]
            names = [
                f"{significant(low)} to {significant(high)}"
                for low, high in zip(starts, edges[1:], strict=True)
            ]
        self.classes = [class_name(self.name, name) for name in names]
        self.true_classes = np.where(self.known, np.searchsorted(starts, self.truths, "right") - 1, -1)

    def correction(self, row: int) -> tuple[str, str] | None:
        if not self.known[row]:
            return None
        rating = f"{self.truths[row]:g}"
        return ("True", f"{self.name} = {rating}") if self.name else ("True rating", rating)


def tallies_of(
    scores: Scores,
    grounds: Mapping[str, Grounds],
    explanations: Sequence[Explanation],
    truths: Sequence[Truth],
) -> list[Tally]:
    """Return a tally for each target that was scored."""
    return [
        (RatingTally if each["kind"] == "rating" else ClassTally)(
            name,
            each,
            grounds.get(name, Grounds({}, [])),
            explanations,
            [truth[name] if isinstance(truth, Mapping) else truth for truth in truths],
        )
        for name, each in by_target(scores).items()
    ]
