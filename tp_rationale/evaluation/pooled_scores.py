"""Scores over several targets' answers to the same texts."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse

from tp_rationale.targets import Scores, Target, metrics


class TargetAnswers(NamedTuple):
    """One target's answers to the texts `rows`, whose truth is known."""

    target: Target
    rows: np.ndarray
    truths: np.ndarray
    answers: np.ndarray

    @property
    def rare(self) -> np.ndarray:
        """Whether each text is truly of a rare class, or has the tag."""
        if not self.target.labels:
            return np.zeros(len(self.truths), bool)
        return self.target.rare_classes(np.bincount(self.truths, minlength=self.target.size))[self.truths]


def rare_recall(targets: Sequence[TargetAnswers]) -> Scores:
    """Return the share of the rare classes' texts that get their class, if any class is rare."""
    found = np.concatenate([(each.answers == each.truths)[each.rare] for each in targets])
    return {"rare_recall": float(found.mean())} if len(found) else {}


class PooledAnswers:
    """Each text's part in the pooled scores, so that they can be had for any resample of the texts."""

    def __init__(self, targets: Sequence[TargetAnswers], texts: int) -> None:
        self._known, self._parts = np.zeros((2, texts, len(targets)))
        self._measures = np.array([each.target.measure for each in targets])
        self._by_text = np.zeros((texts, 3))  # right, predicted and true, among the classes that count for F1
        self._by_class = []  # the same three for each such class
        for column, (target, rows, truths, answers) in enumerate(targets):
            self._known[rows, column] = 1
            self._parts[rows, column] = np.abs(target.utilities(truths, answers))
            if classes := list(target.f1_classes()):
                predicted, true = np.isin(answers, classes), np.isin(truths, classes)
                self._by_text[rows] += np.stack([true & (answers == truths), predicted, true], axis=1)
                for number in classes:
                    given, has = answers == number, truths == number
                    self._by_class += [rows[given & has], rows[given], rows[has]]
        ends = np.cumsum([0, *map(len, self._by_class)])
        members = np.concatenate([np.zeros(0, int), *self._by_class])
        self._members = sparse.csr_matrix((np.ones(ends[-1]), members, ends), (len(self._by_class), texts))
        self._rare_recall = rare_recall(targets)
        headlines = {each.target.pooled_headline for each in targets}
        self.headline = next(name for name in ("accuracy", "micro_f1", "mse") if name in headlines)
        """The one score by which two models are ranked."""

    def scores(self) -> Scores:
        """Return the main scores, macro F1, and the recall of rare classes."""
        rows = np.arange(len(self._known))
        macro = {"macro_f1": self.macro_f1(rows)} if self._by_class else {}
        return self.main_scores(rows) | macro | self._rare_recall

    def macro_f1(self, rows: np.ndarray) -> float:
        """Return the mean F1 of the classes or tags that are true or predicted in some texts."""
        right, predicted, true = (
            (self._members @ np.bincount(rows, minlength=len(self._known))).reshape(-1, 3).T
        )
        seen = predicted + true > 0
        return metrics.ratio((2 * right[seen] / (predicted + true)[seen]).sum(), seen.sum())

    def exact_match(self) -> float:
        """Return the share of texts in which every label is right. Ratings do not count."""
        known, right = (
            each[:, self._measures == "accuracy"].sum(axis=1) for each in (self._known, self._parts)
        )
        return metrics.ratio((right == known)[known > 0].sum(), (known > 0).sum())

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
