import numpy as np
import pytest
import tensorflow as tf
from numpy.testing import assert_allclose, assert_array_equal
from players.building import ENCODERS, make_players, make_words, random_ids

from tp_rationale.files import read_arrays, write_arrays
from tp_rationale.players.weights import get_weights, set_weights

IDS, GUESS = random_ids(2, 6), np.eye(2, dtype=np.float32)


def outputs(players, words):
    guess = tf.constant(GUESS[: len(words.lengths)])
    return {
        name: (player(words, guess) if name == "generator" else player(words)).numpy()
        for name, player in players.by_name.items()
    }


@pytest.mark.parametrize("encoder", ENCODERS)
def test_weights_save_and_load(tiny_bert, tmp_path, encoder):
    settings = {"task": "relation", "variant": "introspective", **ENCODERS[encoder]}
    trained, fresh = make_players(tiny_bert, seed=1, **settings), make_players(tiny_bert, seed=2, **settings)
    random = np.random.default_rng(0)
    for player in trained.by_name.values():
        for weight in player.trainable_weights:
            weight.assign_add(random.normal(0, 0.05, weight.shape))
    write_arrays(tmp_path / "players.npz", get_weights(**trained.by_name))
    set_weights(read_arrays(tmp_path / "players.npz", ""), **fresh.by_name)
    words = make_words(trained, IDS)
    np.testing.assert_equal(outputs(fresh, words), outputs(trained, words))


def test_players_share_no_trained_weight(tiny_bert):
    def trained(encoder):
        players = make_players(tiny_bert, **ENCODERS[encoder]).by_name.values()
        return [id(weight) for player in players for weight in player.trainable_weights]

    tuned = trained("tuned")
    assert len(set(tuned)) == len(tuned) > len(trained("frozen")) == len(trained("bilstm"))


def test_the_seed_alone_decides_the_first_weights():
    first, again, other = (get_weights(**make_players(seed=seed).by_name) for seed in (1, 1, 2))
    np.testing.assert_equal(first, again)
    assert (first["predictor.head.kernel"] != other["predictor.head.kernel"]).all()
    assert (first["predictor.head.kernel"] != first["complement.head.kernel"]).all()


@pytest.mark.parametrize("encoder", ["bilstm", "frozen"])
def test_padding_and_batch_mates_change_nothing(tiny_bert, encoder):
    players = make_players(tiny_bert, task="relation", sentence_weight=0.5, **ENCODERS[encoder])
    alone, padded = (
        outputs(players, make_words(players, IDS[:1, :4])),
        outputs(players, make_words(players, IDS, [4, 6])),
    )
    for name, expected in alone.items():
        assert_allclose(padded[name][:1, :4], expected, atol=1e-5)


@pytest.mark.parametrize("variant", ["lei", "minimax", "introspective", "introspective-minimax"])
def test_only_an_introspective_generator_heeds_the_guess(variant):
    players = make_players(variant=variant)
    logits = players.generator(make_words(players, IDS[[0, 0]]), tf.constant(GUESS)).numpy()
    assert (np.abs(logits[0] - logits[1]).max() > 1e-3) == variant.startswith("introspective")


def test_dropout_needs_a_seed_and_follows_it():
    players = make_players(dropout=0.3, word_dropout=0.1)
    words = make_words(players, IDS)
    first, again, other = (players.predictor(words, seed=tf.constant([n, 0])).numpy() for n in (1, 1, 2))
    assert_array_equal(first, again)
    assert (first != other).all()
    assert_array_equal(players.predictor(words), make_players().predictor(words))
