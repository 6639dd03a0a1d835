"""A model's targets together.

A player gives `T·C` numbers for a text: `C` for each of `T` targets, where `C` is the widest target's size.
A *case* is one text with one target, and `which` holds each case's target.
"""

import dataclasses
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from tp_rationale.examples import ONLY, Example, Question
from tp_rationale.runtime import tf
from tp_rationale.targets.classes import Classes
from tp_rationale.targets.equations import NEVER, Columns, Equations
from tp_rationale.targets.rating import Rating
from tp_rationale.targets.tag import Tag
from tp_rationale.targets.target import Target

KINDS: dict[str, type[Target]] = {kind.__name__.lower(): kind for kind in (Classes, Rating, Tag)}
"""By their names in `model.json`. Of those that suit a question's answers, the last is taken."""
_OPTIONAL = ("class_thresholds", "offsets", "parent", "parent_labels")


class Targets(tuple[Target, ...]):
    """The targets, in the order of a player's outputs."""

    @classmethod
    def of(cls, questions: Sequence[Question], examples: Sequence[Example]) -> "Targets":
        """Return the targets that training examples pose."""

        def target(question: Question) -> Target:
            given = [answer for example in examples if (answer := example.answer(question)) is not None]
            suited = [kind for kind in KINDS.values() if kind.kind == question.kind and kind.suits(given)]
            return suited[-1].of(question.name, given)

        return cls(map(target, questions))

    @classmethod
    def from_json(cls, stored: Sequence[dict[str, Any]]) -> "Targets":
        """Undo `to_json`."""
        return cls(KINDS[each["kind"]](**{k: v for k, v in each.items() if k != "kind"}) for each in stored)

    def to_json(self) -> list[dict[str, Any]]:
        """Return the targets as `model.json` holds them."""
        every = ({"kind": type(target).__name__.lower(), **dataclasses.asdict(target)} for target in self)
        return [{k: v for k, v in each.items() if v or k not in _OPTIONAL} for each in every]

    @property
    def names(self) -> list[str]:
        """The targets' names."""
        return [target.name for target in self]

    @property
    def several(self) -> bool:
        """Whether answers are given by target, as they are even for a lone tag."""
        return self[0].name != ONLY

    @cached_property
    def are_tags(self) -> bool:
        """Whether every target is a tag."""
        return all(isinstance(target, Tag) for target in self)

    @cached_property
    def width(self) -> int:
        """`C`."""
        return max(target.size for target in self)

    @property
    def outputs(self) -> int:
        """`T·C`."""
        return len(self) * self.width

    @cached_property
    def real(self) -> np.ndarray:
        """`[T, C]`: 1.0 on each target's own columns."""
        return (np.arange(self.width) < np.array([[target.size] for target in self])).astype(np.float32)

    @cached_property
    def defaults(self) -> np.ndarray:
        """`[T, C]`: 1.0 on each default class."""
        numbers = np.array([[target.default_number] for target in self])
        return (np.arange(self.width) == numbers).astype(np.float32)

    @cached_property
    def thresholds(self) -> np.ndarray:
        """`[T, C]`: the confidence that each answer needs to pass without review."""
        return np.array([each.thresholds + [0.0] * (self.width - each.size) for each in self], np.float32)

    @cached_property
    def offsets(self) -> np.ndarray:
        """`[T, C]`: what is added to the log-probabilities before a label is chosen."""
        return np.array(
            [[*each.offsets, *[0.0] * (self.width - len(each.offsets))] for each in self], np.float32
        )

    def contradictions(self, decisions: Any) -> list[tuple[int, int, Any]]:
        """Return each target that has a parent, that parent, and the rows of `decisions [N, T]` where they disagree."""
        found = []
        for number, target in enumerate(self):
            if target.parent:
                parent = self.names.index(target.parent)
                wanted = [self[parent].labels.index(label) for label in target.parent_labels]
                needed = tf.gather(tf.constant(wanted, tf.int64), decisions[:, number])
                found.append((number, parent, needed != decisions[:, parent]))
        return found

    def encode(self, examples: Sequence[Example]) -> tuple[np.ndarray, np.ndarray]:
        """Return the truth `[N, T, C]`, and where it is known `[N, T]`."""
        truth = np.zeros((len(examples), len(self), self.width), np.float32)
        for number, target in enumerate(self):
            truth[:, number, : target.size] = target.encode(examples)
        return truth, np.stack([target.known(examples) for target in self], axis=1)

    def is_default(self, values: np.ndarray, which: np.ndarray) -> np.ndarray:
        """Say of each case whether its outputs or its truth `[..., C]` stand for the default class."""
        return self.defaults[which, values.argmax(axis=-1)] > 0

    def each(self, which: np.ndarray) -> Iterator[tuple[Target, np.ndarray]]:
        """Yield each target with the indices of its cases."""
        order = np.argsort(which, kind="stable")
        ends = np.bincount(which, minlength=len(self)).cumsum()
        return zip(self, np.split(order, ends[:-1]), strict=True)

    def apply(self, ask: Callable[..., np.ndarray], which: np.ndarray, *arrays: np.ndarray) -> np.ndarray:
        """Return `ask(target, *arrays)` for all cases. Each target sees its own cases and columns alone."""
        found = None
        for target, cases in self.each(which):
            if len(cases):
                part = ask(target, *(values[cases, : target.size] for values in arrays))
                if found is None:
                    found = np.zeros((len(which), self.width)[: part.ndim], part.dtype)
                found[(cases, slice(target.size))[: part.ndim]] = part
        return np.zeros(0) if found is None else found

    def split(self, outputs: Any) -> Any:
        """Return a player's tensor `[B, T·C]` as `[B, T, C]`, in which no spare column can win."""
        outputs = tf.reshape(outputs, [-1, len(self), self.width])
        return outputs if self.real.all() else outputs * self.real + NEVER * (1 - self.real)

    def pick(self, outputs: Any, which: Any) -> Any:
        """Return each case's own outputs `[B, C]` from a player's tensor."""
        return outputs if len(self) == 1 else tf.gather(self.split(outputs), which, batch_dims=1)

    def equations(self, which: Any = None) -> Equations:
        """Return the equations for cases of the targets `which`, or else for tensors `[..., T, C]`."""

        def rows(table: np.ndarray) -> Any:
            return tf.constant(table) if which is None else tf.gather(table, which)

        kinds = list(dict.fromkeys(type(target) for target in self))
        numbers = rows(np.array([kinds.index(type(target)) for target in self]))
        return Equations(kinds, numbers, Columns(rows(self.real), rows(self.real - self.defaults)))

    def guesses(self, outputs: Any) -> Any:
        """Return what the generator is told, `[B, T·C]`, for the classifier's outputs `[B, T, C]`."""
        return tf.reshape(self.equations().guess(tf.convert_to_tensor(outputs)), [-1, self.outputs])
