"""A whole training of several targets and every kind of member, without the noise that replicas draw apart."""

from unittest import mock

import numpy as np
from several import READING, tasting_notes
from tiny import TINY

import tp_rationale

SETTINGS = (TINY | READING) | {
    "members": "bilstm,ngrams,encoder",
    "dropout": 0,
    "word_dropout": 0,
    "masks": 2,
    "batch_size": 15,
    "classifier_rate": 0.02,
    "classifier_steps": 20,
}


def fixed_masks(probabilities, valid, count, seed):
    import tensorflow as tf

    places = tf.range(tf.shape(valid)[1])[None, None] + tf.range(count)[:, None, None]
    return tf.cast(places % 3 == 0, tf.float32) * valid


def train_whole(bert, out):
    keep_all = dict.fromkeys(("bilstm", "ngrams", "encoder"), (-np.inf, -np.inf))
    with (
        mock.patch("tp_rationale.game.policy.sample_masks", fixed_masks),
        mock.patch.dict("tp_rationale.training.phrases.members._BARS", keep_all),
        mock.patch("tp_rationale.training.phrases.members._MANY_ROWS", 0),
        mock.patch("tp_rationale.training.phrases.members._HALF_A_POINT", -np.inf),
        mock.patch("tp_rationale.players.phrase_players.another_fold", lambda folds, seed: (folds + 1) % 4),
    ):
        rows = {"source": tasting_notes(150), "dev": tasting_notes(300, seed=1)}
        return tp_rationale.train(**rows, out=out, sentence_encoders=str(bert), progress=False, **SETTINGS)
