"""A predictor learns nothing of the words outside its mask."""

import numpy as np
import pytest
import tensorflow as tf
from numpy.testing import assert_allclose, assert_array_equal
from players.building import ENCODERS, VOCABULARY, make_players, make_words, random_ids

MASK = np.array([[0, 1, 1, 0, 0, 1, 0], [1, 0, 0, 0, 0, 0, 1], [0] * 7], bool)
IDS = random_ids(3, 7)
OTHER_IDS = IDS % (len(VOCABULARY) - 1) + 1


@pytest.mark.parametrize("task", ["classification", "relation"])
@pytest.mark.parametrize("encoder", ENCODERS)
def test_changing_unselected_words_changes_nothing(tiny_bert, encoder, task):
    players = make_players(tiny_bert, task=task, dropout=0.2, word_dropout=0.1, **ENCODERS[encoder])
    words = [make_words(players, ids) for ids in (IDS, np.where(MASK, IDS, OTHER_IDS), OTHER_IDS)]
    for packed, seed in [(True, None), (False, None), (True, tf.constant([1, 2]))]:
        first, outside, inside = (
            players.predictor(each.keep(tf.constant(MASK), packed), seed=seed).numpy() for each in words
        )
        assert_array_equal(outside, first)
        assert (np.abs(inside - first)[:2].max(axis=1) > 1e-4).all()


def test_nothing_of_the_other_words_is_handed_on():
    players = make_players()
    words, other = (make_words(players, ids) for ids in (IDS, np.where(MASK, IDS, OTHER_IDS)))
    other = other._replace(sentences=other.sentences + 1, roles=other.roles * 0)
    for found, expected in zip(other.keep(tf.constant(MASK)), words.keep(tf.constant(MASK)), strict=True):
        assert_array_equal(found, expected)


def test_packed_pieces_have_one_blank_between_them():
    players = make_players()
    words = make_words(players, [[1, 2, 3, 4, 5, 6, 7]] * 3, [7, 6, 7])
    kept = words.keep(tf.constant(MASK))
    assert kept.lengths.numpy().tolist() == [4, 1, 0]
    assert_array_equal(tf.gather(kept.vectors, kept.ids[0]), tf.gather(words.vectors, [2, 3, 0, 6]))
    assert kept.distances[0].numpy().tolist() == [[0, -2], [1, -1], [0, 0], [4, 2]]
    assert len(kept.vectors) == 5  # the blank, and the four words that are left


def test_packing_hides_where_the_pieces_stood():
    players = make_players()
    words = make_words(players, [[1, 2, 9, 3, 9, 9, 9], [9, 9, 1, 2, 9, 9, 3]])
    packed, in_place = (players.predictor(words.keep(words.ids != 9, flag)).numpy() for flag in (True, False))
    assert_allclose(packed[0], packed[1], atol=1e-6)
    assert np.abs(in_place[0] - in_place[1]).max() > 1e-3


def test_gates_of_zero_and_one_read_as_the_mask_does():
    players = make_players(task="relation")
    words = make_words(players, IDS)
    gated = players.predictor(words, gates=tf.constant(MASK, tf.float32))
    assert_allclose(gated, players.predictor(words.keep(tf.constant(MASK), packed=False)), atol=1e-6)
