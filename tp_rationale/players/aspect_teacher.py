"""A teacher that finds which aspect each sentence of a review is about, from the ratings alone."""

import keras
import numpy as np
import tensorflow as tf

from tp_rationale.encoders.bilstm import BiLSTM
from tp_rationale.encoders.noise import dense, dropout, fork
from tp_rationale.text.words import Words

_FEATURES, _CONTEXT, _DROPOUT = 96, 32, 0.2


class AspectTeacher(keras.Model):
    """Shares each sentence out among the aspects, and rates each aspect from its share alone.

    A sentence's opinion is computed from its own words only. Its aspect may depend on its neighbours.
    """

    def __init__(self, vector_size: int, aspects: np.ndarray, random: np.random.Generator) -> None:
        """`aspects [A]` holds the aspect that each column of the ratings belongs to."""
        super().__init__(name="aspects")
        self.aspects = aspects
        self.trigram = dense(vector_size, 3 * _FEATURES, random)
        self.summary = dense(2 * _FEATURES, _FEATURES, random)
        self.context = BiLSTM(_FEATURES, _CONTEXT, random)
        self.topics = dense(
            _FEATURES + 2 * _CONTEXT, int(aspects.max()) + 2, random
        )  # the last is "none of them"
        self.opinions = dense(_FEATURES, len(aspects), random)
        # Random first opinions are noise. The quickest way to be rid of it is to give every sentence to
        # "none of them", and from there no gradient leads back.
        self.opinions.kernel.assign(tf.zeros_like(self.opinions.kernel))
        self.built = True

    def call(
        self, words: Words, seed: tf.Tensor | None = None, evenness: tf.Tensor | float = 0.0
    ) -> tuple[tf.Tensor, tf.Tensor]:
        """Return each sentence's logits over the aspects and none, and the text's opinions `[B, A]`.

        The part `evenness` of each sentence is shared out evenly.
        """
        texts, most = tf.size(words.lengths), tf.reduce_max(words.sentences) + 1
        sentence = tf.where(words.valid, words.sentences + tf.range(texts)[:, None] * most, -1)
        table = tf.reshape(self.trigram(dropout(words.vectors, _DROPOUT, fork(seed, 1))), [-1, _FEATURES])
        ids, around = tf.pad(words.ids, [[0, 0], [1, 1]]), tf.pad(sentence, [[0, 0], [1, 1]])
        before = tf.where(around[:, :-2] == sentence, ids[:, :-2], 0)
        after = tf.where(around[:, 2:] == sentence, ids[:, 2:], 0)
        features = tf.nn.relu(
            tf.gather(table, 3 * before)
            + tf.gather(table, 3 * words.ids + 1)
            + tf.gather(table, 3 * after + 2)
        )
        highest = tf.maximum(tf.math.unsorted_segment_max(features, sentence, texts * most), 0)
        pooled = tf.concat([highest, tf.math.unsorted_segment_mean(features, sentence, texts * most)], axis=1)
        local = tf.nn.relu(self.summary(dropout(pooled, _DROPOUT, fork(seed, 2))))

        grid = tf.reshape(tf.range(texts * most), [texts, most])
        counts = tf.reduce_max(tf.where(words.valid, words.sentences + 1, 0), axis=1)
        context = self.context([(local, grid)], counts, differentiable=seed is not None)
        local = tf.reshape(local, [texts, most, _FEATURES])
        topics = self.topics(tf.concat([local, context], axis=2))
        shares = tf.gather(tf.nn.softmax(topics), self.aspects, axis=2)
        shares += evenness * (1 / topics.shape[2] - shares)
        shares *= tf.sequence_mask(counts, most, tf.float32)[..., None]
        opinions = tf.reduce_sum(shares * self.opinions(local), axis=1) / (
            tf.reduce_sum(shares, axis=1) + 0.3
        )
        return topics, opinions
