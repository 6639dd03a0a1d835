"""The members together: what a model makes of a phrase, from its own words alone, before any player corrects it."""

from collections.abc import Mapping
from typing import NamedTuple

import keras
import numpy as np
import tensorflow as tf

from tp_rationale.encoders.lexicon import frozen_weight
from tp_rationale.encoders.sentence_encoder import Known, SentenceEncoder
from tp_rationale.encoders.static import StaticEncoder
from tp_rationale.files import Arrays
from tp_rationale.players.pooling import Pooling
from tp_rationale.players.word_players import Predictor
from tp_rationale.targets import Targets
from tp_rationale.text.words import Words, phrases_of


class PhraseNetwork(keras.Model):
    """A member that learns by gradient steps, through the pooling of its phrases' scores."""

    def __init__(self, targets: Targets) -> None:
        super().__init__(name="network")
        self.pooling = Pooling(targets)
        self.bias = self.add_weight(targets.real.shape, "zeros", name="bias")
        self.bias.assign(1.5 * targets.defaults)  # about the peak of phrases that say nothing
        self.built = True

    def call(self, words: Words, seed: tf.Tensor | None = None) -> tf.Tensor:
        """Return the outputs `[B, T·C]` of whole texts."""
        phrases, source, target = phrases_of(words)
        scores = tf.reshape(self.scores(phrases, seed), [-1, *self.bias.shape])
        owners, sizes = tf.math.segment_max(source[:, 0], target[:, 0]), tf.cast(phrases.lengths, tf.float32)
        outputs = self.pooling.by_text(scores, sizes, owners, self.bias.value, tf.size(words.lengths))
        return tf.reshape(outputs, [-1, self.pooling.eligible.size])

    def scores(self, phrases: Words, seed: tf.Tensor | None = None) -> tf.Tensor:
        """Return `[P, T·C]`. A `seed` is given while it learns."""
        raise NotImplementedError

    def shares(self, phrases: Words) -> tf.Tensor:
        """Return `[P, L, T·C]`, whose sum over a phrase is its scores."""
        raise NotImplementedError


class PhraseBiLSTM(PhraseNetwork):
    """The paper's predictor, on one phrase at a time."""

    def __init__(self, reader: Predictor, targets: Targets) -> None:
        super().__init__(targets)
        self.reader = reader

    def scores(self, phrases: Words, seed: tf.Tensor | None = None) -> tf.Tensor:
        return self.reader(phrases, seed=seed)

    def shares(self, phrases: Words) -> tf.Tensor:
        """A word has the states that peak at it."""
        states = self.reader.encoder(phrases) + tf.where(phrases.valid, 0.0, -2.0)[..., None]
        peaks = tf.one_hot(tf.argmax(states, axis=1), tf.shape(states)[1], axis=1)
        head = self.reader.head
        return tf.tensordot(states * peaks, head.kernel.value, 1) + phrases.evenly * head.bias.value


class TunedEncoder(PhraseNetwork):
    """A sentence encoder that learns, under a linear head."""

    def __init__(self, encoder: SentenceEncoder, targets: Targets) -> None:
        super().__init__(targets)
        self.encoder = encoder
        self.kernel = self.add_weight((encoder.size, targets.outputs), "zeros", name="kernel")
        self.offset = self.add_weight((targets.outputs,), "zeros", name="offset")

    def start_from(self, kernel: np.ndarray, offset: np.ndarray, bias: np.ndarray) -> None:
        """Take over a linear member's head."""
        self.kernel.assign(kernel)
        self.offset.assign(offset)
        self.bias.assign(bias.reshape(self.bias.shape))

    def scores(self, phrases: Words, seed: tf.Tensor | None = None) -> tf.Tensor:
        features = tf.reduce_sum(self.encoder(phrases, at_once=seed is not None), axis=1)
        return tf.matmul(features, self.kernel.value) + self.offset.value

    def shares(self, phrases: Words) -> tf.Tensor:
        return tf.tensordot(self.encoder(phrases), self.kernel.value, 1) + phrases.evenly * self.offset.value


BILSTM, TUNED = "bilstm", "tuned"
Member = StaticEncoder | SentenceEncoder | PhraseNetwork


class Reading(NamedTuple):
    """Of `P` phrases of up to `L` words."""

    features: tf.Tensor  # [P, D], what the players' heads read
    scores: tf.Tensor  # [P, T·C]
    shares: tf.Tensor  # [P, L, T·C], each word's part in the scores


def mean_vector(phrases: Words) -> tf.Tensor:
    """Return the direction `[P, D]` of each phrase's word vectors."""
    return tf.math.l2_normalize(phrases.total(phrases.vectors), axis=1)


class Ensemble(keras.layers.Layer):
    """Adds up its members' scores.

    `arrays` has under each member's name its kernel `[size, T·C]`, or for a network its weights `[T·C]`. `offset`
    is added to every phrase's scores, and `bias` to a text's outputs.
    """

    def __init__(self, members: Mapping[str, Member], arrays: Arrays) -> None:
        super().__init__(name="ensemble")
        self.members = dict(members)
        self.parts = {name: frozen_weight(self, name, values) for name, values in arrays.items()}
        self.built = True

    def call(self, phrases: Words, known: Known) -> Reading:
        """Read each of some phrases alone. `known` has the sentence encoders' vectors side by side."""
        features, shares = [mean_vector(phrases)], []
        for name, member in self.members.items():
            kernel = self.parts[name].value
            if isinstance(member, PhraseNetwork):
                shares.append(member.shares(phrases) * kernel)
            elif isinstance(member, StaticEncoder):
                shares.append(member.shares(phrases, kernel))
            else:
                by_word = member(phrases, known._replace(vectors=known.vectors[:, : member.size]))
                known = known._replace(vectors=known.vectors[:, member.size :])
                features.append(tf.reduce_sum(by_word, axis=1))
                shares.append(tf.tensordot(by_word, kernel, 1))
        by_word = tf.add_n(shares)
        return Reading(
            tf.concat(features, 1), tf.reduce_sum(by_word, 1) + self.parts["offset"].value, by_word
        )
