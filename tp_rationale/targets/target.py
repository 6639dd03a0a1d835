"""What every kind of target offers: how it is encoded, learnt, decoded and scored.

Training deals in `outputs` and `truth`, both `[rows, size]` in the players' units. Scoring deals in `answers`, which
are probabilities `[rows, classes]` or ratings `[rows, 1]` on the user's scale, and in `truths` and `decisions`,
which have one class number or rating a row.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, Protocol, Self

import numpy as np

from tp_rationale.examples import ONLY, Example, Question
from tp_rationale.runtime import tf
from tp_rationale.targets.equations import Columns

Scores = dict[str, Any]


class Answered(Protocol):
    """One target's explanation of a text."""

    @property
    def probabilities(self) -> dict[str, float]: ...

    @property
    def value(self) -> float | None: ...


@dataclass(frozen=True)
class Target(ABC):
    """One question that a model answers."""

    kind: ClassVar[str]
    """How its answers are written: as `classes`, a `rating` or a `tag`."""
    measure: ClassVar[str]
    """The name of the mean of its `utilities`, without their sign."""
    headline: ClassVar[str]
    """The one score by which two methods are ranked."""
    pooled_headline: ClassVar[str]
    """The same for several such targets together."""
    constant_key: ClassVar[str]
    """The name of the score of the best answer without reading."""

    name: str = ONLY
    labels: list[str] = field(default_factory=list)
    default: str | None = None
    """The class that has no evidence of its own, and is answered from the whole text."""
    mean: float = 0.0
    spread: float = 1.0
    temperature: float = 1.0
    whole_text_temperature: float = 1.0
    review_threshold: float = 0.0
    """The confidence below which an answer needs review. With `class_thresholds` it is their highest."""
    class_thresholds: list[float] = field(default_factory=list)
    """One for each label, if each class must reach the required accuracy."""
    offsets: list[float] = field(default_factory=list)
    """Added to each label's log-probability before the best is chosen: a rare class need not be the likeliest."""
    parent: str = ""
    parent_labels: list[str] = field(default_factory=list)
    """Another target, and for each label the one answer to it that goes with this, as a shelf has one department."""

    @classmethod
    @abstractmethod
    def of(cls, name: str, given: Sequence[Any]) -> Self:
        """Return the target that these training answers pose."""

    @classmethod
    def suits(cls, given: Sequence[Any]) -> bool:
        """Tell whether some training answers of its `kind` are to be learnt this way."""
        return True

    @property
    def question(self) -> Question:
        """What it asks of a row."""
        return Question(self.name, self.kind)

    @property
    def size(self) -> int:
        """How many numbers a predicting player gives for it."""
        return len(self.labels) or 1

    @property
    def default_number(self) -> int:
        """The default class's place among the labels, or -1."""
        return -1 if self.default is None else self.labels.index(self.default)

    # Encoding and decoding

    @abstractmethod
    def truths(self, given: Sequence[Any]) -> np.ndarray:
        """Return labels or ratings as numbers. None is a missing answer."""

    @abstractmethod
    def is_known(self, truths: np.ndarray) -> np.ndarray:
        """Say of each whether it is an answer that this target can give."""

    @abstractmethod
    def as_truth(self, truths: np.ndarray) -> np.ndarray:
        """Return what players learn from, with zeros where it is not known."""

    def truths_of(self, examples: Sequence[Example]) -> np.ndarray:
        """Return the examples' own answers."""
        question = self.question
        return self.truths([example.answer(question) for example in examples])

    def known(self, examples: Sequence[Example]) -> np.ndarray:
        """Say of each example whether it has an answer."""
        return self.is_known(self.truths_of(examples))

    def encode(self, examples: Sequence[Example]) -> np.ndarray:
        """Return the examples' truth."""
        return self.as_truth(self.truths_of(examples))

    @abstractmethod
    def answers(self, outputs: np.ndarray, temperature: float = 1.0) -> np.ndarray:
        """Return probabilities, or ratings on the user's scale."""

    def served(self, outputs: np.ndarray, whole: np.ndarray) -> np.ndarray:
        """Return `answers` as the serving graph gives them. The rows in `whole` were read whole."""
        return self.answers(outputs / np.where(whole, self.whole_text_temperature, self.temperature)[:, None])

    @abstractmethod
    def describe(self, answer: Sequence[float]) -> dict[str, Any]:
        """Return the fields of an explanation for one row of `answers`, or for an empty row."""

    @abstractmethod
    def answers_in(self, explanations: Sequence[Answered]) -> np.ndarray:
        """Undo `describe`."""

    @abstractmethod
    def decide(self, answers: np.ndarray) -> np.ndarray:
        """Return the decisions."""

    def decided(self, answers: np.ndarray) -> np.ndarray:
        """Return probabilities with zeros for all but the label that is given."""
        return answers * (np.arange(answers.shape[1]) == self.decide(answers)[:, None])

    # Learning. `Equations` says what the functions of tensors mean.

    @staticmethod
    @abstractmethod
    def loss(outputs: tf.Tensor, truth: tf.Tensor) -> tf.Tensor: ...

    @staticmethod
    @abstractmethod
    def correctness(outputs: tf.Tensor, truth: tf.Tensor) -> tf.Tensor: ...

    @staticmethod
    @abstractmethod
    def divergence(reference: tf.Tensor, outputs: tf.Tensor) -> tf.Tensor: ...

    @staticmethod
    @abstractmethod
    def chance(columns: Columns) -> tf.Tensor: ...

    @staticmethod
    @abstractmethod
    def guess(outputs: tf.Tensor, columns: Columns) -> tf.Tensor: ...

    @staticmethod
    @abstractmethod
    def direction(outputs: tf.Tensor, columns: Columns) -> tf.Tensor: ...

    @staticmethod
    @abstractmethod
    def strength(scores: tf.Tensor, columns: Columns) -> tf.Tensor: ...

    @abstractmethod
    def soften(self, outputs: np.ndarray, temperature: float = 1.0) -> np.ndarray:
        """Return outputs in the form of truth, for another player to learn from."""

    @abstractmethod
    def merits(self, outputs: np.ndarray, truth: np.ndarray) -> np.ndarray:
        """Return how good each row's outputs are for choosing a checkpoint, on a scale of about 1."""

    @abstractmethod
    def regrets(self, outputs: np.ndarray, reference: np.ndarray) -> np.ndarray:
        """Return the merit that each row would lose, if the outputs `reference` were rightly confident."""

    @abstractmethod
    def fit_linear(
        self, features: Any, truth: np.ndarray, strength: float, weights: Any = None
    ) -> np.ndarray:
        """Return a linear model's kernel `[features + 1, size]`, with its bias last. Rows have length 1."""

    def contrast(self, truth: np.ndarray) -> np.ndarray:
        """Return columns of the truth with a spread of 1, in which 0 stands for nothing to say."""
        return truth

    def row_weights(self, truth: np.ndarray, strength: float) -> np.ndarray:
        """Return a weight for each row, with mean 1."""
        return np.ones(len(truth), np.float32)

    def surprises(self, others: np.ndarray, truth: np.ndarray) -> np.ndarray:
        """Return weights for the rows under which the columns `others` no longer foretell the truth."""
        return np.ones(len(truth), np.float32)

    # Calibration

    def fit_shift(self, outputs: np.ndarray, truth: np.ndarray, usual: float) -> float:
        """Return what to add to the default class's output. Few rows leave it near the `usual` shift."""
        return 0.0

    def calibrated(self, outputs: np.ndarray, truth: np.ndarray, whole: np.ndarray) -> Self:
        """Return the target with its temperatures fitted on held-out rows."""
        return self

    @property
    def thresholds(self) -> list[float]:
        """`[size]`: the confidence that each answer needs to pass without review."""
        return self.class_thresholds or [self.review_threshold] * self.size

    def doubts(self, label: str | None, confidence: float | None) -> bool:
        """Tell whether an answer is too doubtful to pass without review."""
        return label is not None and (confidence or 0.0) < self.thresholds[self.labels.index(label)]

    # Scoring

    @abstractmethod
    def utilities(self, truths: np.ndarray, decisions: np.ndarray) -> np.ndarray:
        """Return how good each decision is, the higher the better."""

    @abstractmethod
    def constant(self, truths: np.ndarray) -> float:
        """Return the best decision without reading."""

    @abstractmethod
    def rules_out(self, truths: np.ndarray, answers: np.ndarray) -> np.ndarray:
        """Return the indices of the answers that are flatly against their label or rating."""

    @abstractmethod
    def change(self, full_text: np.ndarray, part: np.ndarray) -> float:
        """Return how far answers move when only a part of each text is read."""

    @abstractmethod
    def in_words(self, utility: float) -> str:
        """Write a mean utility for a sentence."""

    @abstractmethod
    def groups(self, decisions: np.ndarray) -> list[str | None]:
        """Name the group that each decision falls in, for counting by class."""

    @abstractmethod
    def keyword_model(self) -> tuple[Any, dict[str, list[Any]]]:
        """Return scikit-learn's strongest linear model for TF-IDF, and the settings worth trying."""

    @abstractmethod
    def audit_readers(self) -> tuple[Any, Any]:
        """Return scikit-learn's models for the audit: a linear one for counts of words, and a forest."""

    def score(self, truths: np.ndarray, decisions: np.ndarray | None) -> float | None:
        """Return the `measure`, if there are decisions."""
        if decisions is None or not len(decisions):
            return None
        return abs(float(self.utilities(truths, decisions).mean()))

    def main_scores(self, truths: np.ndarray, decisions: np.ndarray) -> Scores:
        """Return the scores that get an interval."""
        return {self.measure: self.score(truths, decisions)}

    def scores(self, truths: np.ndarray, decisions: np.ndarray) -> Scores:
        """Return the scores that any method gets."""
        return self.main_scores(truths, decisions)

    def quality(self, truths: np.ndarray, decisions: np.ndarray) -> float:
        """Return the number that tuning maximises."""
        return float(self.utilities(truths, decisions).mean())

    def details(self, truths: np.ndarray, answers: np.ndarray, unfamiliar: np.ndarray) -> Scores:
        """Return the scores that only the model itself gets."""
        return {}

    def rare_classes(self, counts: np.ndarray) -> np.ndarray:
        """Flag the classes that accuracy would hide, given each one's rows."""
        return np.zeros(len(counts), bool)

    def f1_classes(self) -> range:
        """Return the classes that count when F1 is pooled over several targets."""
        return range(len(self.labels))
