"""How the scores of some phrases add up to an answer.

A target with no default class takes their *sum*. One with a default class takes each other class's *peak*, so that
harmless text cannot outvote evidence. Both are a function of a sum of one term for each phrase, which makes any
subset's answer, and each phrase's part in it, plain arithmetic. Tensors end in `[T, C]`, and sizes count words.
"""

import numpy as np
import tensorflow as tf

from tp_rationale.targets import Targets
from tp_rationale.targets.equations import NEVER

_TINY = 1e-9
_POWER = 6
"""A peak is this norm of the phrases' evidence."""


class Pooling:
    """The equations for some targets."""

    def __init__(self, targets: Targets) -> None:
        self.targets = targets
        self.peaks = targets.defaults.any(axis=1, keepdims=True)
        """Bool `[T, 1]`."""
        self.eligible = targets.real - targets.defaults

    def terms(self, scores: tf.Tensor, sizes: tf.Tensor) -> tf.Tensor:
        """Return each phrase's term. A phrase of no words has none."""
        sizes = sizes[..., None, None]
        evidence = tf.nn.softplus(scores)
        powers = evidence**_POWER * tf.minimum(sizes, 1)
        return self.eligible * tf.where(
            self.peaks, powers, scores * sizes * tf.math.rsqrt(tf.maximum(sizes, 1))
        )

    def shares(self, terms: tf.Tensor, total: tf.Tensor, words: tf.Tensor) -> tf.Tensor:
        """Return the part that `terms` have in the outputs of phrases with this `total` and `words [..., T, 1]`."""
        peak = tf.exp((1 / _POWER - 1) * tf.math.log(tf.nn.relu(total) + _TINY))
        return terms * tf.where(self.peaks, peak, tf.math.rsqrt(tf.maximum(words, 1)))

    def outputs(self, total: tf.Tensor, words: tf.Tensor, bias: tf.Tensor) -> tf.Tensor:
        """Return logits or standardised ratings, from the `total` of some phrases' terms."""
        total = tf.where(self.peaks, tf.nn.relu(total), total)
        return self.shares(total, total, words) + bias + NEVER * (1 - self.targets.real)

    def by_text(
        self, scores: tf.Tensor, sizes: tf.Tensor, owners: tf.Tensor, bias: tf.Tensor, texts: tf.Tensor | int
    ) -> tf.Tensor:
        """Return the outputs `[texts, T, C]` for flat `scores [P, T, C]` of the texts `owners [P]`."""
        total = tf.math.unsorted_segment_sum(self.terms(scores, sizes), owners, texts)
        return self.outputs(total, tf.math.unsorted_segment_sum(sizes, owners, texts)[:, None, None], bias)

    def strength(self, scores: tf.Tensor) -> tf.Tensor:
        """Return `[..., T]`: how strongly a phrase speaks, for or against any answer."""
        scores = tf.where(self.peaks, tf.nn.softplus(scores) * self.eligible, scores)
        return self.targets.equations().strength(scores * self.targets.real.astype(np.float32))
