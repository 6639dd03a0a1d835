"""The players that choose the rationale."""

import functools
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from tp_rationale.players.encoder import Encoder
from tp_rationale.players.noise import dense
from tp_rationale.players.words import Words, sentence_means
from tp_rationale.plugins import registered
from tp_rationale.settings.config import Config

_GAIN = 3
"""States lie within ±1, and a mask needs confident logits."""


class Generator(keras.Model):
    """Gives each word a logit for being in the rationale of each of `masks` targets."""

    def __init__(
        self, config: Config, encoder: Encoder, outputs: int, random: np.random.Generator, masks: int = 1
    ) -> None:
        super().__init__(name="generator")
        self.encoder = encoder
        self.sentence_weight = config.sentence_weight
        self.head = dense(encoder.size, masks, random)
        self.built = True

    def first_state(self, guess: tf.Tensor) -> tf.Tensor | None:
        """Return the BiLSTM's first state. The plain generator ignores the guess."""
        return None

    def call(self, words: Words, guess: tf.Tensor, seed: tf.Tensor | None = None) -> tf.Tensor:
        """Return logits `[B, L, masks]`. `guess [B, outputs]` is the classifier's, never the true label."""
        states = self.encoder(words, seed=seed, state=self.first_state(guess))
        logits = _GAIN * self.head(states)
        if self.sentence_weight:
            logits += self.sentence_weight * (sentence_means(logits, words) - logits)
        return logits


class IntrospectiveGenerator(Generator):
    """Starts its BiLSTM from an embedding of the classifier's guess."""

    def __init__(
        self, config: Config, encoder: Encoder, outputs: int, random: np.random.Generator, masks: int = 1
    ) -> None:
        super().__init__(config, encoder, outputs, random, masks)
        self.embedding = dense(outputs, 2 * encoder.size, random)

    def first_state(self, guess: tf.Tensor) -> tf.Tensor:
        state = tf.reshape(_GAIN * self.embedding(guess), [-1, 2, 2, self.encoder.size // 2])
        return tf.transpose(state, [1, 2, 0, 3])


class RandomGenerator(Generator):
    """The *random* baseline. Its logits are a hash of the text's length, the place and the word."""

    def call(self, words: Words, guess: tf.Tensor, seed: tf.Tensor | None = None) -> tf.Tensor:
        word = tf.cast(tf.gather(words.vectors[:, 0], words.ids) * 64, tf.int32)
        place = tf.range(tf.shape(words.ids)[1])[None] + 10_007 * words.lengths[:, None]
        bucket = tf.strings.to_hash_bucket_fast(tf.strings.as_string(place * 101 + word), 2**20)
        return tf.cast(bucket, tf.float32) / 2**20


GENERATORS = ("recurrent", "random")


def make_generator(
    config: Config, encoder: Encoder, outputs: int, random: np.random.Generator, masks: int
) -> keras.Model:
    """Return the generator that the config names. One that gives `[B, L]` has the same logits for every target."""
    recurrent = functools.partial(IntrospectiveGenerator if config.introspective else Generator, masks=masks)
    built_in: dict[str, Any] = dict(zip(GENERATORS, (recurrent, RandomGenerator), strict=True))
    return registered("generator", config.generator, built_in)(config, encoder, outputs, random)
