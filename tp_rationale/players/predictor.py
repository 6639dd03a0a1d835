"""The players that predict: the classifier, the predictor and the complement predictor."""

import keras
import numpy as np
import tensorflow as tf

from tp_rationale.players.encoder import Encoder
from tp_rationale.players.noise import dense, dropout, fork
from tp_rationale.players.words import Words


class Predictor(keras.Model):
    """Reads words and gives a logit for each class, or one standardised rating."""

    def __init__(self, encoder: Encoder, outputs: int, random: np.random.Generator, name: str) -> None:
        super().__init__(name=name)
        self.encoder = encoder
        self.head = dense(encoder.size * (3 if encoder.entities else 1), outputs, random)
        self.built = True

    def call(self, words: Words, seed: tf.Tensor | None = None, gates: tf.Tensor | None = None) -> tf.Tensor:
        """Return `[B, outputs]`. A text with no words reads as one blank."""
        words = words._replace(lengths=tf.maximum(words.lengths, 1))
        states = self.encoder(words, seed=fork(seed, 1), gates=gates)
        pooled = tf.reduce_max(
            states + tf.where(words.valid, 0.0, -2.0)[..., None], axis=1
        )  # states exceed -1
        if self.encoder.entities:
            inside = tf.cast((words.distances == 0) & (words.ids > 0)[..., None], tf.float32)
            inside *= 1.0 if gates is None else gates[..., None]
            inside /= tf.maximum(tf.reduce_sum(inside, axis=1, keepdims=True), 1.0)
            entities = tf.matmul(inside, states, transpose_a=True)
            pooled = tf.concat([pooled, entities[:, 0], entities[:, 1]], axis=1)
        return self.head(dropout(pooled, self.encoder.dropout_rate, fork(seed, 2)))


class Committee(keras.Model):
    """The classifier and its teacher, with their outputs averaged. Unlike encoders make unlike mistakes."""

    def __init__(self, classifier: Predictor, teacher: Predictor, vote: float) -> None:
        super().__init__(name="committee")
        self.classifier, self.teacher, self.vote = classifier, teacher, vote
        self.built = True

    def call(self, words: Words) -> tf.Tensor:
        """Return `[B, outputs]`."""
        return (1 - self.vote) * self.classifier(words) + self.vote * self.teacher(words)
