"""Which phrases are shown: the strongest, until they are enough."""

from typing import NamedTuple

import numpy as np
import tensorflow as tf

from tp_rationale.players.phrase_players import PhrasePlayers, Phrases

TOLERANCE = 0.1
"""How far the shown phrases' probabilities may be from the whole text's."""
_RATING_SCALE = 0.5
"""A probability's spread is at most this, so the tolerance of a rating is twice as many standard deviations."""


class Enough(NamedTuple):
    """When the phrases so far are enough."""

    tolerance: float = TOLERANCE
    floor: float = 1e9
    """A budget's spare words go to every phrase whose logit is above this. A tighter tolerance would spend them
    on the weak phrases of doubtful texts."""


class Shown(NamedTuple):
    """Of `B` texts of up to `L` phrases."""

    mask: tf.Tensor  # bool [B, L, T]
    outputs: tf.Tensor  # [B, T, C], from the shown phrases, or from all where the answer is a default class
    full_text: tf.Tensor  # [B, T, C]
    absent: tf.Tensor  # bool [B, T], the answer is a default class, for which there is nothing to show


def show_enough(
    players: PhrasePlayers, phrases: Phrases, rule: Enough, max_words: int | None = None
) -> Shown:
    """Take each text's phrases in the generator's order, until they give the whole text's answer within the tolerance.

    A phrase without which the answer would be another is always among them. So if two texts differ in one phrase
    and in their answers, at least one of them shows it: the rest cannot agree with both. Only `max_words` stops sooner.
    """
    pooling = players.predictor.pooling
    targets, bias = pooling.targets, phrases.bias[:, None]
    logits = tf.where(phrases.valid[..., None], players.generator(phrases), -np.inf)
    order = tf.argsort(-tf.transpose(logits, [0, 2, 1]), stable=True)  # [B, T, L]
    terms = pooling.terms(players.predictor.scores(phrases), phrases.sizes)
    terms = tf.transpose(tf.gather(tf.transpose(terms, [0, 2, 1, 3]), order, batch_dims=2), [0, 2, 1, 3])
    sizes = tf.transpose(tf.gather(phrases.sizes, order, batch_dims=1), [0, 2, 1])[..., None]

    totals, words = tf.cumsum(terms, axis=1), tf.cumsum(sizes, axis=1)
    so_far = pooling.outputs(totals, words, bias)  # [B, L, T, C]
    without = pooling.outputs(totals[:, -1:] - terms, words[:, -1:] - sizes, bias)
    answers = tf.argmax(so_far + players.offsets, axis=3)
    classes = np.array([[bool(target.labels)] for target in targets])
    values = tf.where(classes, tf.nn.softmax(so_far), _RATING_SCALE * so_far * targets.real)
    close = tf.reduce_max(tf.abs(values - values[:, -1:]), axis=3) <= rule.tolerance
    strong = (
        tf.transpose(tf.gather(tf.transpose(logits, [0, 2, 1]), order, batch_dims=2), [0, 2, 1]) > rule.floor
    )
    decisive = tf.cast(strong | (tf.argmax(without + players.offsets, axis=3) != answers[:, -1:]), tf.int32)
    enough = (
        close & (answers == answers[:, -1:]) & (tf.cumsum(decisive, 1, exclusive=True, reverse=True) == 0)
    )
    last = tf.argmax(enough, axis=1, output_type=tf.int32)  # [B, T]
    if max_words:
        last = tf.minimum(last, tf.reduce_sum(tf.cast(words[:, 1:, :, 0] <= max_words, tf.int32), axis=1))

    absent = answers[:, -1] == np.array([target.default_number for target in targets])
    rank = tf.transpose(tf.argsort(order), [0, 2, 1])
    outputs = tf.gather(tf.transpose(so_far, [0, 2, 1, 3]), last, batch_dims=2)
    return Shown(
        (rank <= last[:, None]) & phrases.valid[..., None] & ~absent[:, None],
        tf.where(absent[..., None], so_far[:, -1], outputs),
        so_far[:, -1],
        absent,
    )
