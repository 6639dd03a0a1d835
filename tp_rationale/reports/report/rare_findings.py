"""What the report leads with when accuracy would mislead: how each rare class, or each tag, is found."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from sklearn.metrics import precision_recall_curve

from tp_rationale.messages import significant
from tp_rationale.reports import tables
from tp_rationale.reports.report import charts
from tp_rationale.reports.report.links import Lists
from tp_rationale.reports.report.tallies import ClassTally

MOST_CURVES = 12
_MOST_POINTS = 400


class RareClass(NamedTuple):
    """A rare class or a tag, by its number among its target's labels."""

    tally: ClassTally
    number: int

    @property
    def name(self) -> str:
        """What the page calls it."""
        return self.tally.names[self.number]

    @property
    def scores(self) -> tables.Scores:
        """Its entry of `per_class`."""
        return self.tally.scores["per_class"][self.tally.target.labels[self.number]]

    @property
    def true(self) -> np.ndarray:
        """Whether each test text has it."""
        return self.tally.truths == self.number


def rare_classes(tallies: Sequence[ClassTally]) -> list[RareClass]:
    """Return them, the least often found first."""
    every = [RareClass(tally, number) for tally in tallies for number in range(len(tally.names))]
    return sorted((each for each in every if each.scores["rare"]), key=lambda each: each.scores["recall"])


def rare_table(classes: Sequence[RareClass], noun: str, lists: Lists) -> tables.ScoreTable:
    """Return each one's recall and precision, with the texts behind them."""
    rows = []
    for each in classes:
        name, own = each.name, lists.about(each.tally.name)
        given = each.tally.known & (each.tally.answers == each.number)
        found = own.count(f"Found: {name}", each.true & given, true=name, answer=name)
        rows.append([name, found.share(int(each.true.sum())), found.share(int(given.sum()))])
    return tables.ScoreTable("Recall and precision", [noun, "Recall", "Precision"], rows)


def curves(classes: Sequence[RareClass]) -> list[charts.Chart]:
    """Return the curves of those with the most texts."""
    return [_curve(each) for each in sorted(classes, key=lambda each: -each.true.sum())[:MOST_CURVES]]


def _curve(rare: RareClass) -> charts.Chart:
    """Move one class's offset and hold the others, so that the model's own choice lies on the curve."""
    tally, number = rare
    offsets = np.array(tally.target.offsets or [0.0] * tally.target.size)
    logits = np.log(tally.outputs[tally.known] + 1e-9) + offsets
    lead = logits[:, number] - np.delete(logits, number, axis=1).max(axis=1)
    precision, recall, _ = precision_recall_curve(rare.true[tally.known], lead)
    recall, precision = recall[-2::-1], precision[-2::-1]
    corners = (np.diff(recall, prepend=-1) > 0) | (np.diff(recall, append=2) > 0)
    points = list(zip(recall[corners].tolist(), precision[corners].tolist(), strict=True))
    commonest = np.bincount(tally.truths[tally.known]).argmax()
    rival = tally.target.default_number if tally.target.default else commonest
    threshold = 1 / (1 + np.exp(offsets[number] - offsets[rival]))
    return charts.precision_chart(
        rare.name,
        points[:: 1 + len(points) // _MOST_POINTS],
        (rare.scores["recall"], rare.scores["precision"]),
        f"Chosen threshold: {'about ' if tally.target.size > 2 else ''}{significant(100 * threshold, 2)}%",
    )
