"""The gradient that a step gives the generator, against the exact one over all masks of four words."""

import itertools
from types import SimpleNamespace

import numpy as np
import pytest
import tensorflow as tf
from players.building import make_batch, make_players, make_words

from tp_rationale.game.batch import Controls
from tp_rationale.game.mask_cost import Budget
from tp_rationale.game.step import Game

LOGITS = np.array([0.5, -1.0, 0.0, 1.5])
MASKS = np.array(list(itertools.product((0, 1), repeat=4)))
COPIES, EXPLORATION = 30_000, 0.2


def spy(player, variable):
    """Stand in for a `Learner`, and keep the gradient instead of applying it."""
    learner = SimpleNamespace(player=player, tape=tf.GradientTape)

    def learn(tape, loss):
        learner.gradient = tape.gradient(loss, variable)
        return loss

    learner.learn = learn
    return learner


def reader(column):
    """A player whose logit for class 1 is the sum of one column of its words' vectors."""

    def player(words, seed=None):
        total = tf.reduce_sum(tf.gather(words.vectors[:, column], words.ids), axis=1)
        return tf.stack([0 * total, total], axis=1)

    return spy(player, tf.Variable(0.0))


def exact_gradient(vectors):
    """Differentiate the paper's expected objective, written out in NumPy, by central differences."""
    own, rest = np.logaddexp(0, -MASKS @ vectors[:, 0]), np.logaddexp(0, -(1 - MASKS) @ vectors[:, 1])
    pieces = (np.diff(MASKS, prepend=0) == 1).sum(axis=1)
    size = (np.maximum(MASKS.sum(axis=1) - 2, 0) + 0.5 * 2 * np.maximum(pieces - 1, 0)) / 4
    objective = own + 0.7 * np.maximum(own - rest + 0.5, 0) + size

    def expected(logits):
        chances = (1 - EXPLORATION) / (1 + np.exp(-logits)) + EXPLORATION / 2
        return np.where(MASKS, chances, 1 - chances).prod(axis=1) @ objective

    return np.array([expected(LOGITS + step) - expected(LOGITS - step) for step in 1e-4 * np.eye(4)]) / 2e-4


@pytest.mark.parametrize(("baseline", "masks"), [("other-masks", 2), ("other-masks", 4), ("moving", 1)])
def test_reinforce_has_no_bias(baseline, masks):
    players = make_players(
        variant="minimax",
        unit="token",
        estimator="reinforce",
        baseline=baseline,
        masks=masks,
        exploration=EXPLORATION,
        reward="hinge",
        complement_weight=0.7,
        margin=0.5,
        penalty="hinge",
        word_penalty=1.0,
        piece_penalty=0.5,
        anchor=0.0,
        entropy=0.0,
    )
    words = make_words(players, np.tile([1, 2, 3, 4, 5], (COPIES, 1)), [4] * COPIES)
    logits = tf.Variable([*LOGITS, 2.0], dtype=tf.float32)  # the fifth place is padding
    generator = spy(lambda words, guess, seed: tf.tile(logits[None], [COPIES, 1]), logits)
    game = Game(players.config, players.targets, Budget(2, None, 1, None, 2), generator, reader(0), reader(1))
    game.step(make_batch(words, [1] * COPIES), Controls(0.0, 0.0, -1.0), tf.constant([1, 2]))

    exact = exact_gradient(words.vectors.numpy()[1:5].astype(np.float64))
    assert np.abs(exact).max() > 0.15
    np.testing.assert_allclose(generator.gradient[:4], exact, atol=0.012)
    assert generator.gradient[4] == 0
