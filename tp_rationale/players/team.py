"""The players of one model, with the frozen tables that they read through."""

import functools
from collections.abc import Callable, Mapping

import keras
import numpy as np
import tensorflow as tf

from tp_rationale.arrays import Arrays
from tp_rationale.players.encoder import Encoder
from tp_rationale.players.generator import make_generator
from tp_rationale.players.phrase_players import Phrases
from tp_rationale.players.predictor import Predictor
from tp_rationale.players.transformer import Backbone, Transformer
from tp_rationale.players.words import Words
from tp_rationale.settings.config import Config
from tp_rationale.targets import Targets
from tp_rationale.text.lexicon import Lexicon
from tp_rationale.text.reading import Reading
from tp_rationale.text.units import pool


class Foundation:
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
        return Predictor(self._encoder(self.config.encoder, random), self.targets.outputs, random, name)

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


class Team(Foundation):
    """Word players: the paper's four networks."""

    def __init__(self, config: Config, targets: Targets, vectors: Arrays, transformer: Arrays) -> None:
        super().__init__(config, targets, vectors, transformer)
        self.classifier = self.new_predictor("classifier")
        self.predictor = self.new_predictor("predictor")
        self.complement = self.new_predictor("complement")
        self.generator = self.new_generator()

    @property
    def players(self) -> Mapping[str, keras.Model]:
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


def backbones_of(*layers: keras.layers.Layer) -> list[Backbone]:
    """Return the vocabularies of the transformers in some layers."""
    parts = [part for layer in layers for part in layer._flatten_layers()]
    return list({id(part): part for part in parts if isinstance(part, Backbone)}.values())
