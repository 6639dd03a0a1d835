"""What every kind of target offers."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np

from tp_rationale.examples import ONLY, Example, Kind, Question

if TYPE_CHECKING:
    from tp_rationale.targets.equations import Equations


@dataclass(frozen=True)
class Target(ABC):
    """One question that a model answers. `outputs` and `truth` are `[rows, size]`, in the players' units."""

    kind: ClassVar[Kind]
    measure: ClassVar[str]
    """The name of its main score."""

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

    @classmethod
    @abstractmethod
    def of(cls, name: str, answers: Sequence[Any]) -> Self:
        """Return the target that these training answers pose."""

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

    @property
    def thresholds(self) -> list[float]:
        """`[size]`: the confidence that each answer needs to pass without review."""
        return self.class_thresholds or [self.review_threshold] * self.size

    def doubts(self, label: str | None, confidence: float | None) -> bool:
        """Tell whether an answer is too doubtful to pass without review."""
        return label is not None and (confidence or 0.0) < self.thresholds[self.labels.index(label)]

    @property
    @abstractmethod
    def equations(self) -> "type[Equations]":
        """Its losses and the like, on tensors. Asking for them loads TensorFlow."""

    @abstractmethod
    def known(self, examples: Sequence[Example]) -> np.ndarray:
        """Say of each example whether it has an answer that this target can give."""

    @abstractmethod
    def encode(self, examples: Sequence[Example]) -> np.ndarray:
        """Return the examples' truth, with zeros where it is not known."""

    @abstractmethod
    def answers(self, outputs: np.ndarray, temperature: float = 1.0) -> np.ndarray:
        """Return probabilities, or ratings on the user's scale."""

    @abstractmethod
    def soften(self, outputs: np.ndarray, temperature: float = 1.0) -> np.ndarray:
        """Return outputs in the form of truth, for another player to learn from."""

    @abstractmethod
    def describe(self, answer: Sequence[float]) -> dict[str, Any]:
        """Return the fields of an explanation for one row of `answers`, or for an empty row."""

    @abstractmethod
    def scores(self, outputs: np.ndarray, truth: np.ndarray) -> np.ndarray:
        """Return each row's part in `measure`, which is their mean."""

    @abstractmethod
    def merits(self, outputs: np.ndarray, truth: np.ndarray) -> np.ndarray:
        """Return how good each row's outputs are, the higher the better, on a scale of about 1."""

    @abstractmethod
    def regrets(self, outputs: np.ndarray, reference: np.ndarray) -> np.ndarray:
        """Return the merit that each row would lose, if the outputs `reference` were rightly confident."""

    @abstractmethod
    def fit_linear(self, features: Any, truth: np.ndarray, strength: float) -> np.ndarray:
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

    def fit_shift(self, outputs: np.ndarray, truth: np.ndarray, usual: float) -> float:
        """Return what to add to the default class's output. Few rows leave it near the `usual` shift."""
        return 0.0

    def calibrated(self, outputs: np.ndarray, truth: np.ndarray, whole: np.ndarray) -> Self:
        """Return the target with its temperatures fitted on held-out rows. Those in `whole` were read whole."""
        return self

    def served(self, outputs: np.ndarray, whole: np.ndarray) -> np.ndarray:
        """Return `answers` as the serving graph gives them."""
        return self.answers(outputs / np.where(whole, self.whole_text_temperature, self.temperature)[:, None])

    def requiring(self, accuracy: float, per_class: bool, answers: np.ndarray, truth: np.ndarray) -> Self:
        """Return the target with the thresholds from which these held-out answers reach `accuracy`."""
        return self
