"""A BiLSTM that reads each phrase alone, and learns through the pooling of their scores."""

import keras
import tensorflow as tf

from tp_rationale.players.pooling import Pooling
from tp_rationale.players.predictor import Predictor
from tp_rationale.players.words import Words, phrases_of
from tp_rationale.targets import Targets


class PhraseNetwork(keras.Model):
    """`reader` gives a phrase its scores."""

    def __init__(self, reader: Predictor, targets: Targets) -> None:
        super().__init__(name="network")
        self.reader, self.pooling = reader, Pooling(targets)
        self.bias = self.add_weight(targets.real.shape, "zeros", name="bias")
        self.bias.assign(1.5 * targets.defaults)  # about the peak of phrases that say nothing
        self.built = True

    def call(self, words: Words, seed: tf.Tensor | None = None) -> tf.Tensor:
        """Return the outputs `[B, T·C]` of whole texts."""
        phrases, source, target = phrases_of(words)
        scores = tf.reshape(self.reader(phrases, seed=seed), [-1, *self.bias.shape])
        owners, sizes = tf.math.segment_max(source[:, 0], target[:, 0]), tf.cast(phrases.lengths, tf.float32)
        outputs = self.pooling.by_text(scores, sizes, owners, self.bias.value, tf.size(words.lengths))
        return tf.reshape(outputs, [-1, self.pooling.eligible.size])

    def shares(self, phrases: Words) -> tf.Tensor:
        """Return `[P, L, T·C]`, whose sum over a phrase is its scores. A word has the states that peak at it."""
        states = self.reader.encoder(phrases) + tf.where(phrases.valid, 0.0, -2.0)[..., None]
        peaks = tf.one_hot(tf.argmax(states, axis=1), tf.shape(states)[1], axis=1)
        evenly = phrases.sizes / tf.reduce_sum(phrases.sizes, axis=1, keepdims=True)
        head = self.reader.head
        return tf.tensordot(states * peaks, head.kernel.value, 1) + evenly[..., None] * head.bias.value
