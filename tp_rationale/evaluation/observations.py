"""What a model did on some texts for one target, as plain arrays: the input of every score."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TypeVar

import numpy as np

from tp_rationale.evaluation.masks import Masks
from tp_rationale.targets import Target

Item = TypeVar("Item")


def picked(items: Sequence[Item], rows: np.ndarray) -> list[Item]:
    """Return the items at some indices."""
    return [items[row] for row in rows.tolist()]


@dataclass
class AnsweredTexts:
    """Tokenized texts with their true answers."""

    texts: list[str]
    words: list[list[str]]
    """Lower-cased words as the model reads them. A text may have none."""
    offsets: list[np.ndarray]
    """For each text, int `[words, 2]`: each word's half-open code-point offsets."""
    truths: np.ndarray
    """`[texts]`, as `Target.truths` gives them. Some may be missing."""
    human: list[np.ndarray | None]
    """For each text, a person's mask, or None."""
    distances: list[np.ndarray] | None = None
    """Relations only. For each text, int `[words, 2]`: signed distance to each entity, 0 inside it."""

    @property
    def lengths(self) -> list[int]:
        """The words in each text."""
        return [len(words) for words in self.words]

    def take(self, rows: np.ndarray) -> "AnsweredTexts":
        """Return some of the texts."""
        return AnsweredTexts(
            picked(self.texts, rows),
            picked(self.words, rows),
            picked(self.offsets, rows),
            self.truths[rows],
            picked(self.human, rows),
            self.distances and picked(self.distances, rows),
        )


@dataclass
class Method:
    """One way of choosing rationales, and what was predicted from them.

    Outputs are probabilities `[texts, classes]`, or `[texts, 1]` ratings. A row of zeros among
    probabilities means that no label was given, which counts as wrong.
    """

    masks: Masks
    outputs: np.ndarray
    complement_outputs: np.ndarray | None = None
    annotated_masks: Masks | None = None
    """The masks on `Observations.annotated`."""
    support: Masks | None = None
    """The part of `masks` that speaks for the answer, if some does not. People mark only that side."""

    def take(self, rows: np.ndarray) -> "Method":
        """Return the same for some of the test texts."""
        complement = None if self.complement_outputs is None else self.complement_outputs[rows]
        support = self.support and picked(self.support, rows)
        return Method(picked(self.masks, rows), self.outputs[rows], complement, self.annotated_masks, support)


@dataclass
class Observations:
    """Everything that `evaluate` scores for one target. The targets of a model share their texts."""

    target: Target
    test: AnsweredTexts
    method: Method
    """The model itself, or another method's spans, on `test`."""
    full_text_outputs: np.ndarray
    """The full-text classifier on `test`."""
    classifier_on_rationale: np.ndarray
    classifier_on_complement: np.ndarray
    """The full-text classifier on the two parts of each test text, for ERASER's measures."""
    unfamiliar: np.ndarray
    """`[texts]`: whether the model found a test text unlike those of training."""
    train: AnsweredTexts | None = None
    """What the linear models learn from, in random order. None if the model's folder no longer has it."""
    dev: AnsweredTexts | None = None
    train_masks: Masks | None = None
    """The method's masks on the first texts of `train`. None for spans that cover the test rows alone."""
    unsampled: int = 0
    """How many training and dev rows were left out of `train` and `dev`, to save time."""
    annotated: AnsweredTexts | None = None
    """Texts outside `test` with human rationales. When present, token scores come from these."""
    baselines: dict[str, Method] = field(default_factory=dict)
    """Baselines that the classifier reads: `random` and `pretraining_only`."""

    @property
    def answers(self) -> np.ndarray:
        """The method's answer to each test text."""
        return self.target.decide(self.method.outputs)

    @property
    def constant_answers(self) -> np.ndarray | None:
        """The commonest class, or the mean rating, of the training texts, once for each test text."""
        if self.train is None or not len(rows := np.flatnonzero(self.target.is_known(self.train.truths))):
            return None
        return np.full(len(self.test.texts), self.target.constant(self.train.truths[rows]))

    @property
    def of_relations(self) -> bool:
        """Whether each text marks two entities. Small words then hold the evidence, and word order matters."""
        return self.test.distances is not None

    def take(self, rows: np.ndarray) -> "Observations":
        """Return the same for some of the test texts."""
        return dataclasses.replace(
            self,
            test=self.test.take(rows),
            method=self.method.take(rows),
            full_text_outputs=self.full_text_outputs[rows],
            classifier_on_rationale=self.classifier_on_rationale[rows],
            classifier_on_complement=self.classifier_on_complement[rows],
            unfamiliar=self.unfamiliar[rows],
            baselines={name: method.take(rows) for name, method in self.baselines.items()},
        )
