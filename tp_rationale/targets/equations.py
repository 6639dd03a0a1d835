"""The targets' equations on tensors whose rows may be of several kinds. Each kind's own file has its formulas."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

from tp_rationale.runtime import tf

NEVER = -1e4
"""The logit of a class that cannot be the answer."""


class Columns(NamedTuple):
    """`[..., C]`: 1.0 on a target's own columns, and on those of them that are not its default class."""

    real: tf.Tensor
    eligible: tf.Tensor


class Equations:
    """`outputs` and `truth` are `[..., C]`, and results `[...]`. `numbers [...]` has each row's place in `kinds`."""

    def __init__(self, kinds: Sequence[Any], numbers: tf.Tensor, columns: Columns) -> None:
        self.kinds, self.numbers, self.columns = kinds, numbers, columns

    def _each(self, name: str, *arguments: Any, wide: bool = False) -> tf.Tensor:
        results = [getattr(kind, name)(*arguments) for kind in self.kinds]
        if len(results) == 1:
            return results[0]
        numbers = self.numbers[..., None] if wide else self.numbers
        return tf.add_n([tf.where(numbers == number, each, 0.0) for number, each in enumerate(results)])

    def loss(self, outputs: tf.Tensor, truth: tf.Tensor) -> tf.Tensor:
        """Return what a predicting player minimises."""
        return self._each("loss", outputs, truth)

    def correctness(self, outputs: tf.Tensor, truth: tf.Tensor) -> tf.Tensor:
        """Return 1.0 for an answer that counts as right, and otherwise 0.0."""
        return self._each("correctness", outputs, truth)

    def divergence(self, reference: tf.Tensor, outputs: tf.Tensor) -> tf.Tensor:
        """Return how far outputs are from another player's."""
        return self._each("divergence", reference, outputs)

    def chance(self) -> tf.Tensor:
        """Return the `exp(−loss)` that a player with no evidence is pushed towards."""
        return self._each("chance", self.columns)

    def guess(self, outputs: tf.Tensor) -> tf.Tensor:
        """Return `[..., C]`: the answer to find evidence for. It is never a default class."""
        return self._each("guess", outputs, self.columns, wide=True)

    def direction(self, outputs: tf.Tensor) -> tf.Tensor:
        """Return `[..., C]`: the change of the outputs that would speak most for the guess."""
        return self._each("direction", outputs, self.columns, wide=True)

    def strength(self, scores: tf.Tensor) -> tf.Tensor:
        """Return how much a phrase's scores speak for any answer at all."""
        return self._each("strength", scores, self.columns)
