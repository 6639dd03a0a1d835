"""The paper's networks, which read whole texts and choose words, with the frozen tables that they read through."""

import functools
from collections.abc import Callable, Mapping
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from tp_rationale.encoders.lexicon import Lexicon
from tp_rationale.encoders.noise import dense, dropout, fork
from tp_rationale.encoders.transformer import Backbone, Transformer
from tp_rationale.encoders.word_encoder import Encoder
from tp_rationale.files import Arrays
from tp_rationale.players.phrase_players import Phrases
from tp_rationale.players.weights import named_parts
from tp_rationale.plugins import registered
from tp_rationale.settings.config import Config
from tp_rationale.targets import Targets
from tp_rationale.text.reading import Reading
from tp_rationale.text.units import pool
from tp_rationale.text.words import Words, sentence_means


class Predictor(keras.Model):
    """The network of a predicting player. It gives the outputs of every target."""

    def __init__(self, encoder: Encoder, outputs: int, random: np.random.Generator, name: str) -> None:
        super().__init__(name=name)
        self.encoder = encoder
        self.head = dense(
            encoder.size * (1 + sum(each.pools for each in encoder.inputs.values())), outputs, random
        )
        self.built = True

    def call(self, words: Words, seed: tf.Tensor | None = None, gates: tf.Tensor | None = None) -> tf.Tensor:
        """Return `[B, outputs]`. A text with no words reads as one blank."""
        words = words._replace(lengths=tf.maximum(words.lengths, 1))
        states = self.encoder(words, seed=fork(seed, 1), gates=gates)
        pooled = tf.reduce_max(
            states + tf.where(words.valid, 0.0, -2.0)[..., None], axis=1
        )  # states exceed -1
        parts = [part for each in self.encoder.inputs.values() for part in each.pool(states, words, gates)]
        pooled = tf.concat([pooled, *parts], axis=1)
        return self.head(dropout(pooled, self.encoder.dropout_rate, fork(seed, 2)))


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


class Networks:
    """The frozen tables that a model reads through, and the networks that are built on them.

    `transformer` is empty unless the config asks for one.
    """

    def __init__(self, config: Config, targets: Targets, vectors: Arrays, transformer: Arrays) -> None:
        self.config, self.targets = config, targets
        self.vectors, self.transformer = vectors, transformer
        self.traced: dict[tuple[str, int], Callable] = {}
        """Graphs of its networks, kept for whatever feeds them next."""
        self.lexicon = Lexicon(vectors)
        self.backbone = Backbone(transformer) if transformer else None

    def new_predictor(self, name: str) -> Predictor:
        """Return a predicting network, seeded by its name."""
        random = self._random(name)
        kind = "bilstm" if self.config.reads_phrases else self.config.encoder
        return Predictor(self._encoder(kind, random), self.targets.outputs, random, name)

    def new_generator(self) -> keras.Model:
        """Return a generator of words."""
        config, random = self.config, self._random("generator")
        encoder = self._encoder(config.generator_encoder or config.encoder, random)
        return make_generator(config, encoder, self.targets.outputs, random, len(self.targets))

    @functools.cached_property
    def frozen_transformer(self) -> Transformer:
        """The pretrained transformer as it came. Since it does not learn, players can share it."""
        return self._transformer(False)

    def _transformer(self, tuned: bool) -> Transformer:
        assert self.backbone is not None
        return Transformer(self.backbone, self.transformer, tuned, Reading.of(self.config).entities)

    def _random(self, name: str) -> np.random.Generator:
        return np.random.default_rng([self.config.seed, *name.encode()])

    def _encoder(self, kind: str, random: np.random.Generator) -> Encoder:
        transformer = None
        if kind == "transformer":
            transformer = self._transformer(True) if self.config.fine_tune else self.frozen_transformer
        return Encoder(self.config, self.lexicon.size, transformer, random)


class WordPlayers(Networks):
    """Word players: the paper's four networks."""

    def __init__(self, config: Config, targets: Targets, vectors: Arrays, transformer: Arrays) -> None:
        super().__init__(config, targets, vectors, transformer)
        self.classifier = self.new_predictor("classifier")
        self.predictor = self.new_predictor("predictor")
        self.complement = self.new_predictor("complement")
        self.generator = self.new_generator()

    @property
    def by_name(self) -> Mapping[str, keras.Model]:
        """The networks by name."""
        return {name: getattr(self, name) for name in ("classifier", "generator", "predictor", "complement")}


def case_logits(
    logits: tf.Tensor, words: Words | Phrases, which: tf.Tensor, owners: tf.Tensor | None = None
) -> tf.Tensor:
    """Return `[cases, L]` from a generator's output: each case's own target, with one logit for each unit.

    `words` are the cases' texts, and `owners` their rows in `logits`, unless those are the same.
    """
    owners = tf.range(tf.size(which)) if owners is None else owners
    which = tf.cast(which, tf.int32)
    if logits.shape.rank == 3:
        logits = tf.gather_nd(tf.transpose(logits, [0, 2, 1]), tf.stack([owners, which], axis=1))
    else:
        logits = tf.gather(logits, owners)
    return tf.reshape(pool(tf.reshape(logits, [-1]), tf.reshape(words.roles, [-1])), tf.shape(words.roles))


def has_transformer(*layers: keras.layers.Layer) -> bool:
    """Tell whether some layers hold one, and so read words as they were typed."""
    return any(isinstance(part, Backbone) for _, part in named_parts(layers).values())
