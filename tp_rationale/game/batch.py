"""What a training step is given."""

from typing import NamedTuple

import tensorflow as tf

from tp_rationale.players.phrase_players import Phrases
from tp_rationale.text.words import Words

Units = Words | Phrases
"""Texts as either family of players reads them. The game does not ask which it has."""


class Batch(NamedTuple):
    """`B` cases, with the fields that their phase needs. Weights sum to 1 over all replicas, so losses are sums.

    Without `which` they are whole texts, and `targets` and `weights` have the axis `T` after the batch.
    """

    units: Units
    shares: tf.Tensor  # [B], equal weights on the cases that have evidence to find
    weights: tf.Tensor | None = None  # [B], of the predicting players' losses
    focus: tf.Tensor | None = None  # [B], of the generator's rewards
    which: tf.Tensor | None = None  # [B], each case's target
    targets: tf.Tensor | None = None  # [B, C], the truth mixed with the classifier's answer
    full_text: tf.Tensor | None = None  # [B, C], the frozen classifier's outputs, computed once
    guess: tf.Tensor | None = None  # [B, T·C], what the generator is told of them
    ratings: tf.Tensor | None = None  # [B, A], of all aspects, NaN where one is missing
    evidence: tf.Tensor | None = None  # [B, L], the mask that pre-training copies
    coverage: tf.Tensor | None = None  # [B], the share of a case's evidence that `evidence` holds

    @property
    def words(self) -> Words:
        """The texts, in a phase of word players, with no word that they lack in their table."""
        assert isinstance(self.units, Words)
        return self.units.compact()

    def shard(self, index: tf.Tensor, count: int) -> "Batch":
        """Return every `count`-th case."""
        rows = tf.range(index, tf.size(self.shares), count)
        return Batch(
            self.units.take(rows), *(None if each is None else tf.gather(each, rows) for each in self[1:])
        )


class Controls(NamedTuple):
    """Scalars that are set between steps."""

    word_price: tf.Tensor
    piece_price: tf.Tensor
    baseline: tf.Tensor
    progress: tf.Tensor | float = 0.0  # the share of the phase's steps that have been taken
