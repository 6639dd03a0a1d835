"""The n-grams, whose features are a sum over words."""

import numpy as np
import pytest
import tensorflow as tf
from numpy.testing import assert_allclose
from players.building import VOCABULARY, make_players, make_words, random_ids

from tp_rationale.encoders.static.ngrams import Ngrams, count_ngrams

TYPES = [word.encode() for word in VOCABULARY]


@pytest.fixture(scope="module")
def players():
    return make_players()


def ngrams_of(texts, spells=False, most=1000):
    rows = np.repeat(np.arange(len(texts)), [len(text) for text in texts])
    return Ngrams(count_ngrams(TYPES, np.concatenate(texts), rows, spells, most))


def features(layer, words):
    """Return `[B, size]`."""
    found, dense = layer(words), np.zeros((len(words.ids), layer.size))
    np.add.at(dense, tuple(found.indices.numpy().T), found.values.numpy())
    return dense


def test_the_features_are_the_words_and_pairs_that_two_texts_have():
    assert ngrams_of([[1, 2, 3], [1, 2], [3, 1], [4, 4]]).size == 4  # 1, 2, 3 and the pair 1 2
    assert ngrams_of([[1, 2, 3], [1, 2], [3, 1], [4, 4]], most=1).size == 1


@pytest.mark.parametrize("spells", [False, True])
def test_a_texts_features_have_length_one_and_unknown_words_add_none(players, spells):
    layer = ngrams_of([[1, 2, 4]] * 2, spells)
    known, beside_unknown, unknown = features(layer, make_words(players, [[1, 4, 0], [1, 4, 11], [11] * 3]))
    assert np.linalg.norm(known) == pytest.approx(1, abs=1e-5)
    assert_allclose(beside_unknown, known, atol=1e-6)
    assert not unknown.any()


def test_no_pair_bridges_a_blank_or_two_texts(players):
    layer, words = ngrams_of([[5, 6]] * 2), make_words(players, [[5, 6, 9], [5, 9, 6], [9, 9, 5], [6, 9, 9]])
    for packed in (True, False):
        used = features(layer, words.keep(words.ids != 9, packed)) > 0
        assert used.sum(axis=1).tolist() == [3, 2, 1, 1]
    assert (features(layer, make_words(players, [[9, 5], [6, 9]])) > 0).sum() == 2


def test_the_words_shares_are_their_features_times_the_kernel(players):
    layer, words = ngrams_of(list(random_ids(2, 2000)), True), make_words(players, random_ids(2, 6), [4, 6])
    kernel = np.random.default_rng(0).normal(size=(layer.size, 2)).astype(np.float32)
    shares = layer.shares(words, tf.constant(kernel)).numpy()
    assert_allclose(shares.sum(axis=1), features(layer, words) @ kernel, atol=1e-4)
    assert (shares.any(axis=2) == words.valid).numpy().all()
