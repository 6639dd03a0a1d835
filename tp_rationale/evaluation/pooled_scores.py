"""Scores over several targets' answers to the same texts."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tp_rationale.targets import Scores, Target, metrics


class TargetAnswers(NamedTuple):
    """One target's answers to the texts `rows`, whose truth is known."""

    target: Target
    rows: np.ndarray
    truths: np.ndarray
    answers: np.ndarray


class PooledAnswers:
    """Each text's part in the pooled scores, so that they can be had for any resample of the texts."""

    def __init__(self, targets: Sequence[TargetAnswers], texts: int) -> None:
        self._known, self._parts = np.zeros((2, texts, len(targets)))
        self._measures = np.array([each.target.measure for each in targets])
        self._by_text = np.zeros((texts, 3))  # right, predicted and true, among the classes that count for F1
        self._by_class = []
        for column, (target, rows, truths, answers) in enumerate(targets):
            self._known[rows, column] = 1
            self._parts[rows, column] = np.abs(target.utilities(truths, answers))
            if classes := list(target.f1_classes()):
                predicted, true = np.isin(answers, classes), np.isin(truths, classes)
                self._by_text[rows] += np.stack([true & (answers == truths), predicted, true], axis=1)
                self._by_class += metrics.class_counts(truths, answers, len(target.labels))[classes].tolist()
        headlines = {each.target.pooled_headline for each in targets}
        self.headline = next(name for name in ("accuracy", "micro_f1", "mse") if name in headlines)
        """The one score by which two models are ranked."""

    def scores(self) -> Scores:
        """Return the main scores, and the mean F1 of the classes or tags that are true or predicted."""
        each = [metrics.precision_recall_f1(*counts)[2] for counts in self._by_class if any(counts)]
        macro = {"macro_f1": metrics.ratio(sum(each), len(each))} if self._by_class else {}
        return self.main_scores(np.arange(len(self._known))) | macro

    def main_scores(self, rows: np.ndarray) -> dict[str, float]:
        """Return micro F1, and the targets' mean accuracy or squared error, on some texts."""
        weights = np.bincount(rows, minlength=len(self._known)).astype(float)
        known = weights @ self._known
        means = (weights @ self._parts) / np.maximum(known, 1)
        found = (
            {"micro_f1": metrics.precision_recall_f1(*weights @ self._by_text)[2]} if self._by_class else {}
        )
        for measure in dict.fromkeys(self._measures.tolist()):
            inside = (self._measures == measure) & (known > 0)
            found[measure] = metrics.ratio(means[inside].sum(), inside.sum())
        return found
