"""The members together: what a model makes of a phrase before any player corrects it."""

from collections.abc import Mapping
from typing import NamedTuple

import keras
import tensorflow as tf

from tp_rationale.arrays import Arrays
from tp_rationale.players.members.network import PhraseNetwork
from tp_rationale.players.members.ngrams import Ngrams
from tp_rationale.players.members.sentence import SentenceEncoder
from tp_rationale.players.words import Words
from tp_rationale.text.lexicon import frozen_weight

NETWORK, NGRAMS = "bilstm", "ngrams"
Member = Ngrams | SentenceEncoder | PhraseNetwork


class Reading(NamedTuple):
    """Of `P` phrases of up to `L` words."""

    features: tf.Tensor  # [P, D], what the players' heads read
    scores: tf.Tensor  # [P, T·C]
    shares: tf.Tensor  # [P, L, T·C], each word's part in the scores


def mean_vector(phrases: Words) -> tf.Tensor:
    """Return the direction `[P, D]` of each phrase's word vectors."""
    at = tf.where(phrases.valid)
    total = tf.sparse.segment_sum(phrases.vectors, tf.gather_nd(phrases.ids, at), at[:, 0])
    return tf.math.l2_normalize(total, axis=1)


class Ensemble(keras.layers.Layer):
    """Adds up its members' scores.

    `arrays` has under each member's name its kernel `[size, T·C]`, or for the network its weights `[T·C]`. `offset`
    is added to every phrase's scores, and `bias` to a text's outputs.
    """

    def __init__(self, members: Mapping[str, Member], arrays: Arrays) -> None:
        super().__init__(name="ensemble")
        self.members = dict(members)
        self.parts = {name: frozen_weight(self, name, values) for name, values in arrays.items()}
        self.built = True

    def call(self, phrases: Words) -> Reading:
        """Read each of some phrases alone."""
        features, shares = [mean_vector(phrases)], []
        for name, member in self.members.items():
            kernel = self.parts[name].value
            if isinstance(member, PhraseNetwork):
                shares.append(member.shares(phrases) * kernel)
            elif isinstance(member, Ngrams):
                shape = [*tf.unstack(tf.shape(phrases.ids), 2), kernel.shape[1]]
                shares.append(tf.reshape(member.times(phrases, kernel), shape))
            else:
                by_word = member(phrases)
                features.append(tf.reduce_sum(by_word, axis=1))
                shares.append(tf.tensordot(by_word, kernel, 1))
        by_word = tf.add_n(shares)
        return Reading(
            tf.concat(features, 1), tf.reduce_sum(by_word, 1) + self.parts["offset"].value, by_word
        )
