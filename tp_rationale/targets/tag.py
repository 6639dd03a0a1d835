"""A target that a text has or lacks, beside any others."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np

from tp_rationale.examples import NO, YES
from tp_rationale.targets import metrics
from tp_rationale.targets.classes import SHIFTS, Classes
from tp_rationale.targets.target import Scores


@dataclass(frozen=True)
class Tag(Classes):
    """Two classes, of which `no` is the default. Its threshold serves F1, since most tags are rare."""

    kind: ClassVar[str] = "tag"
    headline, pooled_headline = "f1", "micro_f1"

    @classmethod
    def of(cls, name: str, given: Sequence[Any]) -> Self:
        return cls(name, [NO, YES], NO)

    def fit_shift(self, outputs: np.ndarray, truth: np.ndarray, usual: float) -> float:
        """The fewer rows have the tag, the nearer its shift stays to the `usual` one."""
        chances = self.chances_of_evidence(outputs)
        found = chances**3 / (chances**3 + (1 - chances) ** 3)  # a soft threshold steadies F1 on few rows
        present = truth[:, 1].sum()
        f1 = 2 * (found @ truth[:, 1]) / (found.sum(axis=1) + present + 1e-9)
        return float(SHIFTS[np.argmax(f1 - (SHIFTS - usual) ** 2 / (present + 1))])

    def main_scores(self, truths: np.ndarray, decisions: np.ndarray) -> Scores:
        counts = metrics.class_counts(truths, decisions, self.size)[self.labels.index(YES)]
        return super().main_scores(truths, decisions) | metrics.named_scores(counts)

    def rare_classes(self, counts: np.ndarray) -> np.ndarray:
        return (np.arange(len(counts)) != self.default_number) & (counts > 0)

    def quality(self, truths: np.ndarray, decisions: np.ndarray) -> float:
        return self.scores(truths, decisions)["f1"]

    def f1_classes(self) -> range:
        return range(present := self.labels.index(YES), present + 1)
