"""A target whose answer is one of some classes."""

from __future__ import annotations

import math
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np

from tp_rationale.runtime import tf
from tp_rationale.targets import metrics
from tp_rationale.targets.equations import NEVER, Columns
from tp_rationale.targets.metrics import NO_LABEL
from tp_rationale.targets.target import Answered, Scores, Target

DECIMALS = 6
SHIFTS = np.linspace(-6, 6, 121)
UNLIKELY = 0.05
"""A probability below this rules a label out."""
_MOST_SURPRISE = 5.0
_SKEW, _FEWEST_OF_COMMON = 3, 40
_UNSEEN = -4.0
"""A linear model's output for a class that none of its rows had."""


@dataclass(frozen=True)
class Classes(Target):
    """Its outputs are logits, and its truth is one-hot."""

    kind: ClassVar[str] = "classes"
    measure = headline = pooled_headline = "accuracy"
    constant_key = "majority_accuracy"

    @classmethod
    def of(cls, name: str, given: Sequence[Any]) -> Self:
        return cls(name, sorted(set(map(str, given))))

    def truths(self, given: Sequence[Any]) -> np.ndarray:
        numbers = {label: number for number, label in enumerate(self.labels)}
        return np.array([numbers.get(label, NO_LABEL) for label in given], int)

    def is_known(self, truths: np.ndarray) -> np.ndarray:
        return truths != NO_LABEL

    def as_truth(self, truths: np.ndarray) -> np.ndarray:
        return np.eye(self.size + 1, self.size, dtype=np.float32)[truths]

    def answers(self, outputs: np.ndarray, temperature: float = 1.0) -> np.ndarray:
        odds = np.exp((outputs - outputs.max(axis=1, keepdims=True)) / temperature)
        return odds / odds.sum(axis=1, keepdims=True)

    def describe(self, answer: Sequence[float]) -> dict[str, Any]:
        chances = dict(zip(self.labels, answer, strict=False))
        odds = [chance * math.exp(offset) for chance, offset in zip(answer, self.offsets, strict=False)]
        odds = odds or list(chances.values())
        return {
            "label": self.labels[odds.index(max(odds))] if odds else None,
            "probabilities": {label: round(float(p), DECIMALS) for label, p in chances.items()},
        }

    def answers_in(self, explanations: Sequence[Answered]) -> np.ndarray:
        rows = [[each.probabilities.get(label, 0.0) for label in self.labels] for each in explanations]
        return np.reshape(rows, (-1, self.size))

    def decide(self, answers: np.ndarray) -> np.ndarray:
        return metrics.predicted_labels(answers * np.exp(self.offsets or 0))

    @staticmethod
    def loss(outputs: tf.Tensor, truth: tf.Tensor) -> tf.Tensor:
        return -tf.reduce_sum(truth * tf.nn.log_softmax(outputs), axis=-1)

    @staticmethod
    def correctness(outputs: tf.Tensor, truth: tf.Tensor) -> tf.Tensor:
        return tf.cast(tf.argmax(outputs, axis=-1) == tf.argmax(truth, axis=-1), tf.float32)

    @staticmethod
    def divergence(reference: tf.Tensor, outputs: tf.Tensor) -> tf.Tensor:
        expected = tf.nn.softmax(reference)
        return Classes.loss(outputs, expected) - Classes.loss(reference, expected)

    @staticmethod
    def chance(columns: Columns) -> tf.Tensor:
        return 1 / tf.reduce_sum(columns.real, axis=-1)

    @staticmethod
    def guess(outputs: tf.Tensor, columns: Columns) -> tf.Tensor:
        return tf.one_hot(tf.argmax(outputs + NEVER * (1 - columns.eligible), axis=-1), outputs.shape[-1])

    @staticmethod
    def direction(outputs: tf.Tensor, columns: Columns) -> tf.Tensor:
        guess = Classes.guess(outputs, columns)
        return guess - tf.nn.softmax(outputs + NEVER * guess)

    @staticmethod
    def strength(scores: tf.Tensor, columns: Columns) -> tf.Tensor:
        mean = tf.reduce_sum(scores * columns.real, axis=-1) * Classes.chance(columns)
        return tf.reduce_max(scores + NEVER * (1 - columns.eligible), axis=-1) - mean

    def soften(self, outputs: np.ndarray, temperature: float = 1.0) -> np.ndarray:
        return self.answers(outputs, temperature)

    def merits(self, outputs: np.ndarray, truth: np.ndarray) -> np.ndarray:
        """The true label's probability smooths a small dev split's accuracy."""
        right = outputs.argmax(axis=1) == truth.argmax(axis=1)
        return 0.75 * right + 0.25 * (self.answers(outputs) * truth).sum(axis=1)

    def regrets(self, outputs: np.ndarray, reference: np.ndarray) -> np.ndarray:
        """Among several other classes the default does not count, since its threshold is fitted afterwards."""
        if self.default is not None and self.size > 2:
            outputs, reference = (
                np.delete(each, self.default_number, axis=1) for each in (outputs, reference)
            )
        chances = self.answers(reference)
        return chances.max(axis=1) - chances[np.arange(len(chances)), outputs.argmax(axis=1)]

    def fit_linear(
        self, features: Any, truth: np.ndarray, strength: float, weights: Any = None
    ) -> np.ndarray:
        """Sparse features get an SVM for each class, since a multinomial fit of them takes minutes."""
        from sklearn.linear_model import LogisticRegression
        from sklearn.svm import LinearSVC

        kernel = np.zeros((features.shape[1] + 1, self.size), np.float32)
        present = np.flatnonzero(truth.any(axis=0))
        kernel[-1, ~truth.any(axis=0)] = _UNSEEN
        if len(present) < 2:
            return kernel
        if isinstance(features, np.ndarray):
            model = LogisticRegression(C=strength, max_iter=60, tol=1e-2 / len(truth) ** 0.5)
        else:
            model = LinearSVC(C=strength, dual=True, tol=0.1, max_iter=20, random_state=0)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # about convergence, and about having many classes
            model.fit(features, truth.argmax(axis=1), weights)
        found = np.vstack([model.coef_.T, model.intercept_])
        kernel[:, present] = found * [-0.5, 0.5] if len(present) == 2 else found
        return kernel

    def contrast(self, truth: np.ndarray) -> np.ndarray:
        if self.default is None:
            truth = (truth - truth.mean(axis=0))[:, 1 if self.size == 2 else 0 :]
        else:
            truth = np.delete(truth, self.default_number, axis=1)
        return truth / (truth.std(axis=0) + 0.05)

    def row_weights(self, truth: np.ndarray, strength: float) -> np.ndarray:
        """A row weighs its class's frequency to the power `-strength`."""
        weights = np.maximum(truth.sum(axis=0), 1)[truth.argmax(axis=1)] ** -strength
        return (weights / weights.mean()).astype(np.float32)

    def surprises(self, others: np.ndarray, truth: np.ndarray) -> np.ndarray:
        kernel = self.fit_linear(others, truth, 1.0)
        foretold = (self.answers(others @ kernel[:-1] + kernel[-1]) * truth).sum(axis=1)
        return (1 / np.maximum(foretold, 1 / _MOST_SURPRISE)).astype(np.float32)

    def chances_of_evidence(self, outputs: np.ndarray) -> np.ndarray:
        """Return `[shifts, rows]`: the probability of any class but the default, after each shift."""
        others = np.logaddexp.reduce(np.delete(outputs, self.default_number, axis=1), axis=1)
        odds = np.clip(others - outputs[:, self.default_number] - SHIFTS[:, None], -15, 15)
        return 1 / (1 + np.exp(-odds))

    def fit_shift(self, outputs: np.ndarray, truth: np.ndarray, usual: float) -> float:
        if self.default is None:
            return 0.0
        chances, absent = self.chances_of_evidence(outputs), truth[:, self.default_number] > 0
        likelihood = np.log(np.where(absent, 1 - chances, chances)).sum(axis=1)
        return float(SHIFTS[np.argmax(likelihood - (SHIFTS - usual) ** 2)])

    def calibrated(self, outputs: np.ndarray, truth: np.ndarray, whole: np.ndarray) -> Self:
        from tp_rationale.targets.temperature import fit_temperature

        classes = truth.argmax(axis=1)
        from_spans, from_all = (fit_temperature(outputs[part], classes[part]) for part in (~whole, whole))
        return replace(self, temperature=from_spans, whole_text_temperature=from_all)

    def utilities(self, truths: np.ndarray, decisions: np.ndarray) -> np.ndarray:
        return (decisions == truths).astype(float)

    def constant(self, truths: np.ndarray) -> float:
        return int(np.bincount(truths).argmax())

    def rules_out(self, truths: np.ndarray, answers: np.ndarray) -> np.ndarray:
        own = np.arange(answers.shape[1]) == truths[:, None]  # an unseen class may have no column
        return np.flatnonzero(own.any(axis=1) & ((answers * own).sum(axis=1) < UNLIKELY))

    def change(self, full_text: np.ndarray, part: np.ndarray) -> float:
        return metrics.probability_drop(full_text, part)

    def in_words(self, utility: float) -> str:
        return f"{utility:.1%}"

    def groups(self, decisions: np.ndarray) -> list[str | None]:
        return [None if number == NO_LABEL else self.labels[number] for number in decisions.tolist()]

    def keyword_model(self) -> tuple[Any, dict[str, list[Any]]]:
        from sklearn.svm import LinearSVC

        model = LinearSVC(dual=True, tol=0.1, max_iter=12, random_state=0)
        return model, {"C": [0.2, 0.05, 1.0], "class_weight": ["balanced", None]}

    def audit_readers(self) -> tuple[Any, Any]:
        from sklearn.ensemble import ExtraTreesClassifier
        from sklearn.naive_bayes import MultinomialNB

        return MultinomialNB(alpha=0.3, fit_prior=self.default is None), ExtraTreesClassifier()

    def main_scores(self, truths: np.ndarray, decisions: np.ndarray) -> Scores:
        return super().main_scores(truths, decisions) | {"macro_f1": metrics.macro_f1(truths, decisions)}

    def scores(self, truths: np.ndarray, decisions: np.ndarray) -> Scores:
        card = self.main_scores(truths, decisions)
        if metrics.is_semeval(self.labels):
            card["semeval_macro_f1"] = metrics.semeval_macro_f1(self.labels, truths, decisions)
        return card

    def rare_classes(self, counts: np.ndarray) -> np.ndarray:
        ranked = np.sort(counts[counts > 0])
        skewed = (
            len(ranked) > 1
            and ranked[-1] >= _FEWEST_OF_COMMON
            and ranked[-1] > _SKEW * np.median(ranked[:-1])
        )
        return skewed & (counts > 0) & (_SKEW * counts < counts.max())

    def quality(self, truths: np.ndarray, decisions: np.ndarray) -> float:
        skewed = self.rare_classes(np.bincount(truths)).any()
        return metrics.macro_f1(truths, decisions) if skewed else super().quality(truths, decisions)

    def details(self, truths: np.ndarray, answers: np.ndarray, unfamiliar: np.ndarray) -> Scores:
        decisions, matrix = self.decide(answers), np.zeros((self.size, self.size + 1), int)
        np.add.at(matrix, (truths, decisions), 1)  # `NO_LABEL` indexes the extra, last column
        counts = metrics.class_counts(truths, decisions, self.size)
        rare = self.rare_classes(counts[:, 2])
        return {
            "calibration_error": metrics.calibration_error(self.decided(answers), truths),
            "coverage": metrics.coverage(
                self.decided(answers), truths, self.class_thresholds or self.review_threshold, unfamiliar
            ),
            "per_class": {
                label: {"examples": own[2], **metrics.named_scores(own), "rare": rare[number]}
                | {"average_precision": metrics.average_precision(answers[:, number], truths == number)}
                for number, (label, own) in enumerate(zip(self.labels, counts, strict=True))
            },
            "confusion": {"labels": self.labels, "counts": matrix[:, :-1], "unanswered": matrix[:, -1]},
        }
