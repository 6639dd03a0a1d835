"""A member whose outputs are a sum over words, so that each word's share of them is exact."""

import keras
import tensorflow as tf

from tp_rationale.arrays import Arrays
from tp_rationale.players.members.ngrams import Ngrams
from tp_rationale.players.members.sentence import SentenceEncoder
from tp_rationale.players.words import Words
from tp_rationale.text.lexicon import frozen_weight

FEATURES = {"ngrams": Ngrams, "encoder": SentenceEncoder}
"""By a member's kind, with which its name starts: `ngrams`, `encoder-1`."""


def kind_of(name: str) -> str:
    """Return the kind of the member of that name."""
    return name.partition("-")[0]


class LinearMember(keras.Model):
    """`kernel [size + 1, outputs]` has the bias in its last row."""

    def __init__(self, features: keras.layers.Layer, arrays: Arrays) -> None:
        super().__init__()
        self.features = features
        self.kernel = frozen_weight(self, "kernel", arrays["kernel"][:-1])
        self.bias = frozen_weight(self, "bias", arrays["kernel"][-1])
        self.built = True

    def read(self, words: Words) -> tuple[tf.Tensor, tf.Tensor]:
        """Return the outputs `[B, outputs]`, and each word's share of them `[B, L, outputs]`."""
        shape = [*tf.unstack(tf.shape(words.ids)), self.kernel.shape[1]]
        shares = tf.reshape(self.features.times(words, self.kernel.value), shape)
        return tf.reduce_sum(shares, axis=1) + self.bias.value, shares

    def call(self, words: Words) -> tf.Tensor:
        """Return `[B, outputs]`."""
        return self.read(words)[0]
