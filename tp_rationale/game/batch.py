"""What a training step is given."""

from typing import NamedTuple

import tensorflow as tf

from tp_rationale.players.words import Words


class Batch(NamedTuple):
    """`B` training texts. Each set of weights sums to 1 over all replicas, so losses are plain sums."""

    words: Words
    truth: tf.Tensor  # [B, C], one-hot or the standardised rating
    targets: tf.Tensor  # [B, C], the truth mixed with a teacher's soft labels
    full_text: tf.Tensor  # [B, C], the frozen classifier's outputs, computed once
    ratings: tf.Tensor  # [B, A], standardised ratings of all aspects, the task's own first
    evidence: tf.Tensor  # [B, L], the mask that pre-training copies
    shares: tf.Tensor  # [B], equal weights
    weights: tf.Tensor  # [B], with class weighting
    focus: tf.Tensor  # [B], the weights of the generator's rewards

    def shard(self, index: tf.Tensor, count: int) -> "Batch":
        """Return every `count`-th text."""
        words = self.words
        rows = {
            name: getattr(words, name)[index::count] for name in ("ids", "lengths", "distances", "sentences")
        }
        return Batch(words._replace(**rows), *(values[index::count] for values in self[1:]))


class Dials(NamedTuple):
    """Scalars that are set between steps."""

    word_price: tf.Tensor
    piece_price: tf.Tensor
    baseline: tf.Tensor
