"""What evaluation does differently for classes, tags and ratings: one scorer for each kind of target."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np
from sklearn.ensemble import ExtraTreesClassifier, ExtraTreesRegressor

from tp_rationale.digits import significant
from tp_rationale.evaluation.linear.readers import (
    FitSettings,
    LinearReader,
    LogisticReader,
    MarginReader,
    RidgeReader,
)
from tp_rationale.evaluation.scores import basic
from tp_rationale.evaluation.scores.calibration import calibration_error, coverage
from tp_rationale.evaluation.scores.semeval import is_semeval, semeval_macro_f1
from tp_rationale.examples import YES, Kind
from tp_rationale.inference.results import Explanation
from tp_rationale.targets.calibration import NO_LABEL, predicted_labels

Scores = dict[str, Any]
MANY_CLASSES = 10
UNLIKELY, VERY_FAR_OFF = 0.05, 0.5
"""What rules a label out: a probability below this, or an error above this share of the ratings' range."""


class Scorer(ABC):
    """Decides and scores one target's answers. `truths` and `answers` are arrays with one entry a text."""

    kind: ClassVar[Kind]
    measure: ClassVar[str]
    """The word that the main score's keys end in."""
    headline: ClassVar[str]
    """The one score by which two methods are ranked."""
    pooled_measure: ClassVar[str]
    """The same for several such targets together."""
    constant_key: ClassVar[str]
    reader: ClassVar[type[LinearReader]]
    """What the audit reads words with."""
    rival: ClassVar[type[LinearReader]]
    forest: ClassVar[Any]
    tuned_together: ClassVar[bool] = False
    """Whether the targets of this kind share the linear baseline's settings."""
    absence_counts: ClassVar[bool] = True
    """Whether an answer from the whole text is compared with a person's marks, as fully selected."""

    def __init__(self, labels: Sequence[str] = (), default: str | None = None, mean: float = 0.0) -> None:
        self.labels = list(labels)
        self.default = None if default is None else self.labels.index(default)
        """The class that is answered from the absence of evidence."""
        self.mean = mean
        """The rating that a text with no answer is taken to have got."""

    @abstractmethod
    def encode(self, given: Sequence[Any]) -> np.ndarray:
        """Return labels or ratings as `truths`. None is a missing answer."""

    @abstractmethod
    def known(self, truths: np.ndarray) -> np.ndarray:
        """Return the indices of the answers that are not missing."""

    @abstractmethod
    def outputs(self, explanations: Sequence[Explanation]) -> np.ndarray:
        """Return served answers as probabilities `[texts, classes]` or ratings `[texts, 1]`."""

    @abstractmethod
    def judge(self, explanation: Explanation, truth: Any) -> tuple[bool, float]:
        """Say whether an answer is simply wrong, and how much it would matter if it were."""

    @abstractmethod
    def written(self, truth: Any) -> str:
        """Write a label or a rating."""

    @abstractmethod
    def decide(self, outputs: np.ndarray) -> np.ndarray:
        """Turn outputs into answers."""

    @abstractmethod
    def constant(self, truths: np.ndarray) -> float:
        """Return the best answer to give without reading."""

    @abstractmethod
    def merits(self, truths: np.ndarray, answers: np.ndarray) -> np.ndarray:
        """Return how good each answer is, the higher the better. Its size is the measure."""

    @abstractmethod
    def rules_out(self, truths: np.ndarray, outputs: np.ndarray) -> np.ndarray:
        """Return the indices of the texts whose outputs are flatly against their label or rating."""

    @abstractmethod
    def change(self, full_text: np.ndarray, part: np.ndarray) -> float:
        """Return how far the classifier's outputs move when it reads only a part of each text."""

    @abstractmethod
    def in_words(self, merit: float) -> str:
        """Write a mean merit for a sentence."""

    @abstractmethod
    def groups(self, answers: np.ndarray) -> list[str | None]:
        """Name the group that each answer falls in, for counting by class."""

    @abstractmethod
    def reader_settings(self) -> FitSettings:
        """Return the fixed settings of the audit's readers."""

    def summary(self, truths: np.ndarray, answers: np.ndarray | None) -> float | None:
        """Return the accuracy or the mean squared error, if there are answers."""
        return (
            None if answers is None or not len(answers) else abs(float(self.merits(truths, answers).mean()))
        )

    def main_scores(self, truths: np.ndarray, answers: np.ndarray) -> Scores:
        """Return the scores that get an interval."""
        return {self.measure: self.summary(truths, answers)}

    def scores(self, truths: np.ndarray, answers: np.ndarray) -> Scores:
        """Return the scores that any method's answers get."""
        return self.main_scores(truths, answers)

    def quality(self, truths: np.ndarray, answers: np.ndarray) -> float:
        """Return the number that tuning maximises."""
        return float(self.merits(truths, answers).mean())

    def details(
        self,
        truths: np.ndarray,
        outputs: np.ndarray,
        review_threshold: float | list[float],
        unfamiliar: np.ndarray | bool = False,
    ) -> Scores:
        """Return the scores that only the method itself gets."""
        return {}

    def titled(self, target: str, group: str) -> str:
        """Name a class, or another group of answers, so that it is told from those of other targets."""
        return f"{target}: {group}" if target else group

    def f1_classes(self) -> range:
        """Return the classes that count when F1 is pooled over several targets."""
        return range(len(self.labels))


class ClassScorer(Scorer):
    """One of several classes, as an index into `labels`."""

    kind: ClassVar[Kind] = "classes"
    measure = headline = pooled_measure = "accuracy"
    constant_key = "majority_accuracy"
    reader, rival, forest = LogisticReader, MarginReader, ExtraTreesClassifier

    def encode(self, given: Sequence[Any]) -> np.ndarray:
        numbers = {label: number for number, label in enumerate(self.labels)}
        return np.array([numbers.get(label, NO_LABEL) for label in given], dtype=int)

    def known(self, truths: np.ndarray) -> np.ndarray:
        return np.flatnonzero(truths != NO_LABEL)

    def outputs(self, explanations: Sequence[Explanation]) -> np.ndarray:
        return np.array(
            [[each.probabilities.get(label, 0.0) for label in self.labels] for each in explanations]
        )

    def judge(self, explanation: Explanation, truth: Any) -> tuple[bool, float]:
        return explanation.label != truth, explanation.confidence or 0.0

    def written(self, truth: Any) -> str:
        return truth

    def decide(self, outputs: np.ndarray) -> np.ndarray:
        return predicted_labels(outputs)

    def constant(self, truths: np.ndarray) -> float:
        return int(np.bincount(truths).argmax())

    def merits(self, truths: np.ndarray, answers: np.ndarray) -> np.ndarray:
        return (answers == truths).astype(float)

    def main_scores(self, truths: np.ndarray, answers: np.ndarray) -> Scores:
        return super().main_scores(truths, answers) | {"macro_f1": basic.macro_f1(truths, answers)}

    def scores(self, truths: np.ndarray, answers: np.ndarray) -> Scores:
        card = self.main_scores(truths, answers)
        if is_semeval(self.labels):
            card["semeval_macro_f1"] = semeval_macro_f1(self.labels, truths, answers)
        return card

    def rules_out(self, truths: np.ndarray, outputs: np.ndarray) -> np.ndarray:
        own = np.arange(outputs.shape[1]) == truths[:, None]  # an unseen class may have no column
        return np.flatnonzero(own.any(axis=1) & ((outputs * own).sum(axis=1) < UNLIKELY))

    def change(self, full_text: np.ndarray, part: np.ndarray) -> float:
        return basic.probability_drop(full_text, part)

    def in_words(self, merit: float) -> str:
        return f"{merit:.1%}"

    def groups(self, answers: np.ndarray) -> list[str | None]:
        return [None if answer == NO_LABEL else self.labels[answer] for answer in answers.tolist()]

    def reader_settings(self) -> FitSettings:
        return FitSettings(30.0 if len(self.labels) > MANY_CLASSES else 4.0)  # few rows a class: less penalty

    def details(
        self,
        truths: np.ndarray,
        outputs: np.ndarray,
        review_threshold: float | list[float],
        unfamiliar: np.ndarray | bool = False,
    ) -> Scores:
        labels, answers = self.labels, self.decide(outputs)
        matrix = np.zeros((len(labels), len(labels) + 1), dtype=int)
        np.add.at(matrix, (truths, answers), 1)  # `NO_LABEL` indexes the extra, last column
        return {
            "calibration_error": calibration_error(outputs, truths),
            "coverage": coverage(outputs, truths, review_threshold, unfamiliar),
            "per_class": {
                label: {"examples": counts[2], **_named_scores(counts)}
                for label, counts in zip(
                    labels, basic.class_counts(truths, answers, len(labels)), strict=True
                )
            },
            "confusion": {"labels": labels, "counts": matrix[:, :-1], "unanswered": matrix[:, -1]},
        }


class TagScorer(ClassScorer):
    """A tag. Most texts lack it, so what counts is finding those that have it."""

    kind = "tag"
    headline, pooled_measure = "f1", "micro_f1"
    absence_counts = False
    tuned_together = True  # a rare tag has too few dev rows of its own

    def main_scores(self, truths: np.ndarray, answers: np.ndarray) -> Scores:
        counts = basic.class_counts(truths, answers, len(self.labels))[self.labels.index(YES)]
        return super().main_scores(truths, answers) | _named_scores(counts)

    def quality(self, truths: np.ndarray, answers: np.ndarray) -> float:
        return self.scores(truths, answers)["f1"]

    def reader_settings(self) -> FitSettings:
        return FitSettings(4.0, "balanced")

    def titled(self, target: str, group: str) -> str:
        return target if group == YES else super().titled(target, group)

    def f1_classes(self) -> range:
        return range(present := self.labels.index(YES), present + 1)


class RatingScorer(Scorer):
    """A number on the user's scale."""

    kind = "rating"
    measure = headline = pooled_measure = "mse"
    constant_key = "constant_mse"
    reader, rival, forest = RidgeReader, RidgeReader, ExtraTreesRegressor

    def encode(self, given: Sequence[Any]) -> np.ndarray:
        return np.array(given, dtype=np.float64)

    def known(self, truths: np.ndarray) -> np.ndarray:
        return np.flatnonzero(np.isfinite(truths))

    def outputs(self, explanations: Sequence[Explanation]) -> np.ndarray:
        return np.array([[self.mean if each.value is None else each.value] for each in explanations])

    def judge(self, explanation: Explanation, truth: Any) -> tuple[bool, float]:
        return False, 0.0 if explanation.value is None else abs(explanation.value - truth)

    def written(self, truth: Any) -> str:
        return f"{truth:.3f}"

    def decide(self, outputs: np.ndarray) -> np.ndarray:
        return outputs[:, 0].astype(np.float64)

    def constant(self, truths: np.ndarray) -> float:
        return float(truths.mean())

    def merits(self, truths: np.ndarray, answers: np.ndarray) -> np.ndarray:
        return -((answers - truths) ** 2)

    def scores(self, truths: np.ndarray, answers: np.ndarray) -> Scores:
        return self.main_scores(truths, answers) | {"correlation": basic.correlation(truths, answers)}

    def rules_out(self, truths: np.ndarray, outputs: np.ndarray) -> np.ndarray:
        return np.flatnonzero(np.abs(outputs[:, 0] - truths) > VERY_FAR_OFF * np.ptp(truths))

    def change(self, full_text: np.ndarray, part: np.ndarray) -> float:
        return float(np.abs(full_text - part).mean())

    def in_words(self, merit: float) -> str:
        return f"a squared error of {significant(abs(merit))}"

    def groups(self, answers: np.ndarray) -> list[str | None]:
        mean = float(answers.mean())
        return [f"Rated {'below' if low else 'at least'} {significant(mean)}" for low in answers < mean]

    def reader_settings(self) -> FitSettings:
        return FitSettings(1.0)


SCORERS: dict[str, type[Scorer]] = {each.kind: each for each in (ClassScorer, TagScorer, RatingScorer)}


def scorer_of(scores: Scores) -> Scorer:
    """Return a scorer for the target that some scores are about."""
    return SCORERS[scores["kind"]](list(scores.get("per_class", ())))


def part_for(explanation: Explanation, target: str) -> Explanation:
    """Return the explanation of one target, which may be the model's only one."""
    return explanation.targets.get(target, explanation)


def _named_scores(counts: np.ndarray) -> Scores:
    return dict(zip(("precision", "recall", "f1"), basic.precision_recall_f1(*counts), strict=True))
