"""The members whose outputs are sums over words, and the committee that they vote in."""

import numpy as np
import pytest
import tensorflow as tf
from numpy.testing import assert_allclose, assert_array_equal
from players.building import VOCABULARY, make_member, make_team, make_words, random_ids

from tp_rationale.players.members.committee import NETWORK, Committee, Votes
from tp_rationale.players.members.ngrams import Ngrams, count_ngrams
from tp_rationale.players.words import keep

TYPES = [word.encode() for word in VOCABULARY]


@pytest.fixture(scope="module")
def team():
    return make_team()


def ngrams_of(texts, spells=False, most=1000):
    rows = np.repeat(np.arange(len(texts)), [len(text) for text in texts])
    return Ngrams(count_ngrams(TYPES, np.concatenate(texts), rows, spells, most))


def features(layer, words):
    """Return `[B, L, size]`."""
    found, dense = layer(words), np.zeros((np.size(words.ids), layer.size))
    np.add.at(dense, tuple(found.indices.numpy().T), found.values.numpy())
    return dense.reshape(*words.ids.shape, -1)


def test_the_features_are_the_words_and_pairs_that_two_texts_have():
    assert ngrams_of([[1, 2, 3], [1, 2], [3, 1], [4, 4]]).size == 4  # 1, 2, 3 and the pair 1 2
    assert ngrams_of([[1, 2, 3], [1, 2], [3, 1], [4, 4]], most=1).size == 1


@pytest.mark.parametrize("spells", [False, True])
def test_a_texts_features_have_length_one_and_unknown_words_add_none(team, spells):
    layer = ngrams_of([[1, 2, 4]] * 2, spells)
    known, beside_unknown, unknown = features(layer, make_words(team, [[1, 4, 0], [1, 4, 11], [11] * 3]))
    assert np.linalg.norm(known.sum(axis=0)) == pytest.approx(1, abs=1e-5)
    assert_allclose(beside_unknown, known, atol=1e-6)
    assert not unknown.any()


def test_no_pair_bridges_a_blank_or_two_texts(team):
    layer, words = ngrams_of([[5, 6]] * 2), make_words(team, [[5, 6, 9], [5, 9, 6], [9, 9, 5], [6, 9, 9]])
    for packed in (True, False):
        used = features(layer, keep(words, words.ids != 9, packed)).sum(axis=1) > 0
        assert used.sum(axis=1).tolist() == [3, 2, 1, 1]
    assert (features(layer, make_words(team, [[9, 5], [6, 9]])).sum(axis=1) > 0).sum() == 2


@pytest.mark.parametrize("kind", ["ngrams", "encoder"])
def test_the_words_shares_add_up_to_the_linear_model_of_the_text(team, tiny_bert, kind):
    member, words = make_member(kind, tiny_bert), make_words(team, random_ids(2, 6), [4, 6])
    outputs, shares = member.read(words)
    own = features(member.features, words) if kind == "ngrams" else member.features(words).numpy()
    summed = own.reshape(2, 6, -1).sum(axis=1)
    assert_allclose(outputs, summed @ member.kernel.numpy() + member.bias.numpy(), atol=1e-4)
    assert_allclose(shares, own.reshape(2, 6, -1) @ member.kernel.numpy(), atol=1e-4)
    assert_allclose(np.sum(shares, axis=1), outputs - member.bias.numpy(), atol=1e-5)
    assert_array_equal(np.any(shares, axis=2), words.valid)
    assert_allclose(member(make_words(team, words.ids[:1, :4])), outputs[:1], atol=1e-4)


def test_a_committee_weighs_its_members_and_drops_one_without_a_vote(team):
    ngrams, words = make_member("ngrams"), make_words(team, random_ids(2, 6))
    members = {NETWORK: team.predictor, "ngrams": ngrams, "idle": team.complement}
    committee = Committee(members, Votes({NETWORK: 0.5, "ngrams": 2.0}, [1.0, -1.0]))
    outputs, shares = committee.read(words)
    assert_allclose(outputs, 0.5 * team.predictor(words) + 2 * ngrams(words) + tf.constant([1.0, -1.0]), 1e-5)
    assert_allclose(shares, 2 * ngrams.read(words)[1], 1e-5)
    assert len(committee.trainable_weights) == len(team.predictor.trainable_weights)
