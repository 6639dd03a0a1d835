"""Small untrained players, and batches for them, made without the tokenizer."""

import numpy as np
import tensorflow as tf

from tp_rationale.encoders.subwords import hashed
from tp_rationale.encoders.transformer import read_transformer
from tp_rationale.game.batch import Batch
from tp_rationale.players.word_players import WordPlayers
from tp_rationale.settings.presets import load_config
from tp_rationale.targets import Classes, Targets
from tp_rationale.text.units import OPENS_TEXT, OPENS_UNIT, PADDING
from tp_rationale.text.words import Words

VOCABULARY = ["", "huge", "thin", "head", "lacing", "not", "great", "dull", "foam", "tan", "zebra", "42", "."]
"""To the tiny BERT, `zebra` and `42` are several pieces each."""
PLAIN = {
    "unit": "word",
    "units": 4,
    "dropout": 0.0,
    "word_dropout": 0.0,
    "sentence_weight": 0.0,
    "words": 2,
    "pieces": 1,
}
ENCODERS = {
    "bilstm": {"encoder": "bilstm"},
    "frozen": {"encoder": "transformer", "fine_tune": False},
    "tuned": {"encoder": "transformer", "fine_tune": True},
}


TWO_CLASSES = Targets([Classes(labels=["negative", "positive"])])


def make_players(bert=None, targets=TWO_CLASSES, window=32, **settings):
    config = load_config(None, PLAIN | settings)
    vectors = np.random.default_rng(0).normal(size=(len(VOCABULARY), 6)).astype(np.float16)
    vectors[0] = 0
    lexicon = {"keys": hashed(VOCABULARY), "vectors": vectors}
    return WordPlayers(
        config, targets, lexicon, read_transformer(str(bert), window) if config.uses_transformer else {}
    )


def make_words(players, ids, lengths=None, vocabulary=VOCABULARY):
    """Return rows of ids as a batch. Each word is a unit. The entities are the second and the fourth."""
    ids = tf.constant(ids, tf.int32)
    texts, length = ids.shape
    distances = np.arange(length, dtype=np.int32)[:, None] - np.array([1, 3], np.int32)
    lengths, words = np.array([length] * texts if lengths is None else lengths), tf.constant(vocabulary)
    roles = np.where(np.arange(length) < lengths[:, None], OPENS_UNIT, PADDING)
    roles[:, 0] |= OPENS_TEXT
    return Words(
        players.lexicon(words),
        words,
        words,
        ids=ids,
        lengths=tf.constant(lengths, tf.int32),
        distances=tf.constant(np.tile(distances, (texts, 1, 1))),
        sentences=tf.zeros_like(ids),
        roles=tf.constant(roles, tf.int32),
    )


def random_ids(texts, length, seed=0):
    return np.random.default_rng(seed).integers(1, len(VOCABULARY), (texts, length))


def make_batch(words, labels):
    """Return a batch of two classes, on which the classifier is right."""
    truth, shares = tf.one_hot(labels, 2), tf.fill([len(labels)], 1 / len(labels))
    return Batch(
        units=words,
        which=tf.zeros([len(labels)], tf.int32),
        guess=truth,
        targets=truth,
        full_text=2 * truth,
        evidence=tf.cast(words.ids % 2, tf.float32),
        shares=shares,
        weights=shares,
        focus=shares,
    )
