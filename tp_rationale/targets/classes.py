"""A target whose answer is one of some classes, and the special case of a tag."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np

from tp_rationale.examples import NO, YES, Example, Kind
from tp_rationale.targets.base import Target

if TYPE_CHECKING:
    from tp_rationale.targets.equations import Equations

DECIMALS = 6
_SHIFTS = np.linspace(-6, 6, 121)
_MOST_SURPRISE = 5.0
_UNSEEN = -4.0
"""A linear model's output for a class that none of its rows had."""


@dataclass(frozen=True)
class Classes(Target):
    """Its outputs are logits, and its truth is one-hot."""

    kind: ClassVar[Kind] = "classes"
    measure: ClassVar[str] = "accuracy"

    @classmethod
    def of(cls, name: str, answers: Sequence[Any]) -> Self:
        return cls(name, sorted(set(map(str, answers))))

    @property
    def equations(self) -> "type[Equations]":
        from tp_rationale.targets.equations import ClassEquations

        return ClassEquations

    def _numbers(self, examples: Sequence[Example]) -> np.ndarray:
        numbers: dict[Any, int] = {label: number for number, label in enumerate(self.labels)}
        question = self.question
        return np.array([numbers.get(example.answer(question), -1) for example in examples], int)

    def known(self, examples: Sequence[Example]) -> np.ndarray:
        return self._numbers(examples) >= 0

    def encode(self, examples: Sequence[Example]) -> np.ndarray:
        return np.eye(self.size + 1, self.size, dtype=np.float32)[self._numbers(examples)]

    def answers(self, outputs: np.ndarray, temperature: float = 1.0) -> np.ndarray:
        odds = np.exp((outputs - outputs.max(axis=1, keepdims=True)) / temperature)
        return odds / odds.sum(axis=1, keepdims=True)

    def soften(self, outputs: np.ndarray, temperature: float = 1.0) -> np.ndarray:
        return self.answers(outputs, temperature)

    def describe(self, answer: Sequence[float]) -> dict[str, Any]:
        chances = dict(zip(self.labels, answer, strict=False))
        return {
            "label": max(chances, key=chances.__getitem__, default=None),
            "probabilities": {label: round(float(p), DECIMALS) for label, p in chances.items()},
        }

    def scores(self, outputs: np.ndarray, truth: np.ndarray) -> np.ndarray:
        return (outputs.argmax(axis=1) == truth.argmax(axis=1)).astype(float)

    def merits(self, outputs: np.ndarray, truth: np.ndarray) -> np.ndarray:
        """The true label's probability smooths a small dev split's accuracy."""
        return 0.75 * self.scores(outputs, truth) + 0.25 * (self.answers(outputs) * truth).sum(axis=1)

    def regrets(self, outputs: np.ndarray, reference: np.ndarray) -> np.ndarray:
        """Among several other classes the default does not count, since its threshold is fitted afterwards."""
        if self.default is not None and self.size > 2:
            outputs, reference = (
                np.delete(each, self.default_number, axis=1) for each in (outputs, reference)
            )
        chances = self.answers(reference)
        return chances.max(axis=1) - chances[np.arange(len(chances)), outputs.argmax(axis=1)]

    def fit_linear(self, features: Any, truth: np.ndarray, strength: float) -> np.ndarray:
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
            model.fit(features, truth.argmax(axis=1))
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

    def _chances_of_evidence(self, outputs: np.ndarray) -> np.ndarray:
        """Return `[shifts, rows]`: the probability of any class but the default, after each shift."""
        others = np.logaddexp.reduce(np.delete(outputs, self.default_number, axis=1), axis=1)
        odds = np.clip(others - outputs[:, self.default_number] - _SHIFTS[:, None], -15, 15)
        return 1 / (1 + np.exp(-odds))

    def fit_shift(self, outputs: np.ndarray, truth: np.ndarray, usual: float) -> float:
        if self.default is None:
            return 0.0
        chances, absent = self._chances_of_evidence(outputs), truth[:, self.default_number] > 0
        likelihood = np.log(np.where(absent, 1 - chances, chances)).sum(axis=1)
        return float(_SHIFTS[np.argmax(likelihood - (_SHIFTS - usual) ** 2)])

    def calibrated(self, outputs: np.ndarray, truth: np.ndarray, whole: np.ndarray) -> Self:
        from tp_rationale.targets.calibration import fit_temperature

        classes = truth.argmax(axis=1)
        from_spans, from_all = (fit_temperature(outputs[part], classes[part]) for part in (~whole, whole))
        return replace(self, temperature=from_spans, whole_text_temperature=from_all)

    def requiring(self, accuracy: float, per_class: bool, answers: np.ndarray, truth: np.ndarray) -> Self:
        from tp_rationale.targets.calibration import class_thresholds, review_threshold

        classes = truth.argmax(axis=1)
        each = class_thresholds(answers, classes, accuracy) if per_class else []
        highest = max(each) if each else review_threshold(answers, classes, accuracy)
        return replace(self, review_threshold=highest, class_thresholds=each)


@dataclass(frozen=True)
class Tag(Classes):
    """Two classes, of which `no` is the default. Its threshold serves F1, since most tags are rare."""

    kind: ClassVar[Kind] = "tag"

    @classmethod
    def of(cls, name: str, answers: Sequence[Any]) -> Self:
        return cls(name, [NO, YES], NO)

    def fit_shift(self, outputs: np.ndarray, truth: np.ndarray, usual: float) -> float:
        """The fewer rows have the tag, the nearer its shift stays to the `usual` one."""
        chances = self._chances_of_evidence(outputs)
        found = chances**3 / (chances**3 + (1 - chances) ** 3)  # a soft threshold steadies F1 on few rows
        present = truth[:, 1].sum()
        f1 = 2 * (found @ truth[:, 1]) / (found.sum(axis=1) + present + 1e-9)
        return float(_SHIFTS[np.argmax(f1 - (_SHIFTS - usual) ** 2 / (present + 1))])
