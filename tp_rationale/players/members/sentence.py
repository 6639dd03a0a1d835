"""A frozen pretrained sentence encoder, as features that belong to single words."""

import keras
import tensorflow as tf

from tp_rationale.arrays import Arrays, under
from tp_rationale.players.transformer import Backbone, Transformer
from tp_rationale.players.words import Words
from tp_rationale.text.lexicon import frozen_weight


class SentenceEncoder(keras.layers.Layer):
    """A text's features are the direction of its words' mean state, less `centre`, scaled to length 1 again.

    `arrays` has `centre`, and a transformer's under `transformer.`.
    """

    def __init__(self, arrays: Arrays) -> None:
        super().__init__()
        pretrained = under("transformer.", arrays)
        self.transformer = Transformer(Backbone(pretrained), pretrained, tuned=False, entities=False)
        self.size = self.transformer.size
        self.centre = frozen_weight(self, "centre", arrays["centre"])
        self.built = True

    def call(self, words: Words) -> tf.Tensor:
        """Return `[B·L, size]`, whose sum over a text is its features. Blanks add nothing."""
        present = tf.cast(words.valid & (words.ids > 0), tf.float32)[..., None]
        states = self.transformer(words, blanks=False)
        shares = _of_unit_sum(states) - self.centre.value * present / tf.maximum(
            tf.reduce_sum(present, 1, True), 1
        )
        return tf.reshape(_of_unit_sum(shares), [-1, self.size])

    def times(self, words: Words, kernel: tf.Tensor) -> tf.Tensor:
        """Return the features times `kernel [size, outputs]`."""
        return tf.matmul(self(words), kernel)


def _of_unit_sum(states: tf.Tensor) -> tf.Tensor:
    return states / (tf.norm(tf.reduce_sum(states, axis=1, keepdims=True), axis=2, keepdims=True) + 1e-9)
