"""The paper's example of degeneration: select the first word for one class, and the last for the other."""

import numpy as np
import pytest
import tensorflow as tf
from players.building import TWO_CLASSES, make_batch, make_players, make_words

from tp_rationale.game.learner import Learner
from tp_rationale.game.rewards import REWARDS, Outcome
from tp_rationale.game.step import fit
from tp_rationale.inference.feeder import loose_signature
from tp_rationale.players.weights import get_weights, set_weights
from tp_rationale.settings.config import Config

TEXTS, LENGTH = 400, 5
CONFIG = Config(complement_weight=1.0, margin=0.5)
EQUATIONS = TWO_CLASSES.equations()


def texts(players, seed):
    """Return texts of filler with one cue inside, and two masks for them: the cue, and the code."""
    random = np.random.default_rng(seed)
    labels, cue = np.arange(TEXTS) % 2, random.integers(1, LENGTH - 1, TEXTS)
    ids = random.integers(3, 5, (TEXTS, LENGTH))  # two fillers leave little to learn by heart
    ids[np.arange(TEXTS), cue] = 1 + labels
    one_word = np.eye(LENGTH, dtype=bool)
    return make_batch(make_words(players, ids), labels), {"cue": one_word[cue], "code": one_word[labels - 1]}


@pytest.fixture(scope="module")
def read():
    """Return a function that trains a predictor on one part of the texts, and scores new texts with it."""
    players = make_players(units=8)
    (train, train_masks), (test, test_masks) = texts(players, 0), texts(players, 1)
    learner, start = Learner(players.predictor, 1.0), get_weights(player=players.predictor)
    step = tf.function(
        lambda words: fit(learner, players.targets, words, train, tf.constant([0, 0])),
        input_signature=loose_signature((train.words,)),
        autograph=False,
    )

    def read(mask, selected=True, packed=False):
        set_weights(start, player=players.predictor)
        for variable in learner.optimizer.variables:
            variable.assign(tf.zeros_like(variable))
        learner.optimizer.learning_rate = 0.05
        words = train.words.keep(tf.constant(train_masks[mask] == selected), packed)
        for _ in range(100):
            step(words)
        return players.predictor(test.words.keep(tf.constant(test_masks[mask] == selected), packed))[None]

    read.truth = test.targets
    return read


@pytest.fixture(scope="module")
def outcomes(read):
    return {
        mask: Outcome(read(mask), read(mask, False), read.truth, read.truth, EQUATIONS)
        for mask in ("cue", "code")
    }


def earned(reward, outcome):
    return float(tf.reduce_mean(REWARDS[reward](outcome, CONFIG)))


@pytest.mark.parametrize("reward", ["probability", "hinge", "accuracy"])
def test_the_code_earns_as_much_as_the_cue_with_two_players_and_less_with_three(outcomes, reward):
    two = {mask: earned(reward, outcome._replace(complement=None)) for mask, outcome in outcomes.items()}
    assert two["code"] == pytest.approx(two["cue"], abs=0.03)
    assert earned(reward, outcomes["code"]) < earned(reward, outcomes["cue"]) - 0.1


def test_packing_hides_the_codes_places(read):
    def chance_of_truth(mask):
        return earned(
            "probability", Outcome(read(mask, packed=True), None, read.truth, read.truth, EQUATIONS)
        )

    assert chance_of_truth("code") < 0.6 < 0.95 < chance_of_truth("cue")
