"""Traced steps of the game, with real players."""

import numpy as np
import pytest
import tensorflow as tf
from players.building import make_batch, make_players, make_words, random_ids

from tp_rationale.game.batch import Controls
from tp_rationale.game.learner import Learner
from tp_rationale.game.mask_cost import Budget
from tp_rationale.game.step import Game
from tp_rationale.players.weights import get_weights, set_weights

PLAYERS = ("generator", "predictor", "complement")
LENGTHS, LABELS = [6, 3, 1, 5], [0, 1, 1, 0]
IDS = random_ids(4, 6)
PADDING = np.arange(6) >= np.array(LENGTHS)[:, None]


class Table:
    """A game whose every step starts from the same weights and optimizers."""

    def __init__(self, players):
        self.players, self.start = players, get_weights(**players.by_name)
        self.learners = {name: Learner(players.by_name[name], 1.0) for name in PLAYERS}
        game = Game(
            players.config, players.targets, Budget.of(players.config, np.array(LENGTHS)), **self.learners
        )
        self.traced = tf.function(game.step, autograph=False)
        self.batch = make_batch(make_words(players, np.where(PADDING, 0, IDS), LENGTHS), LABELS)

    def step(self, batch=None, learning=PLAYERS, word_price=0.1, seed=0):
        """Return the report, and the change of every weight, frozen ones too, of each player."""
        set_weights(self.start, **self.players.by_name)
        for name, learner in self.learners.items():
            for variable in learner.optimizer.variables:
                variable.assign(tf.zeros_like(variable))
            learner.optimizer.learning_rate = 0.01 * (name in learning)
        before = self.weights()
        controls = Controls(*map(tf.constant, (word_price, 0.1, 0.2)))
        report = self.traced(batch or self.batch, controls, tf.constant([seed, 0]))
        moves = {name: values - before[name] for name, values in self.weights().items()}
        return {name: float(value) for name, value in report.items()}, moves

    def weights(self):
        return {
            name: np.concatenate([weight.numpy().ravel() for weight in player.weights])
            for name, player in self.players.by_name.items()
        }


def moved(moves):
    return {name for name, change in moves.items() if change.any()}


@pytest.fixture(scope="module")
def table():
    return Table(
        make_players(
            variant="introspective-minimax",
            estimator="reinforce",
            reward="probability",
            penalty="adaptive",
            masks=4,
            anchor=0.5,
            entropy=0.1,
            sentence_weight=0.5,
        )
    )


@pytest.mark.parametrize("player", PLAYERS)
def test_each_optimizer_moves_only_its_own_player(table, player):
    _, alone = table.step(learning=[player])
    assert moved(alone) == {player}
    np.testing.assert_array_equal(alone[player], table.step()[1][player])


def test_padding_never_counts(table):
    words = table.batch.units._replace(ids=tf.constant(IDS, tf.int32))
    littered = table.batch._replace(units=words, evidence=tf.where(PADDING, 1.0, table.batch.evidence))
    (report, moves), (other_report, other_moves) = table.step(), table.step(littered)
    assert other_report == pytest.approx(report, rel=1e-4)
    for name in PLAYERS:
        np.testing.assert_allclose(other_moves[name], moves[name], atol=1e-4)


def test_the_seed_decides_the_step(table):
    assert table.step(seed=1)[0] == table.step(seed=1)[0] != table.step(seed=2)[0]


def test_the_generator_gets_the_classifiers_guess_and_never_the_label(table):
    batch = table.batch

    def words_chosen(**changes):
        return table.step(batch._replace(**changes))[0]["excess_words"]

    assert words_chosen(targets=1 - batch.targets) == words_chosen()
    assert words_chosen(guess=1 - batch.guess) != words_chosen()


@pytest.mark.parametrize("price", [50.0, -50.0])
def test_the_price_of_words_steers_the_generator(table, price):
    def words_chosen():
        words = table.batch.words
        logits = table.players.generator(words, table.batch.guess)
        return tf.sigmoid(logits).numpy()[~PADDING].sum()

    table.step(learning=[])
    before = words_chosen()
    table.step(word_price=price)
    assert np.sign(before - words_chosen()) == np.sign(price)


@pytest.mark.parametrize(
    "settings",
    [
        {"recipe": "paper"},
        {"recipe": "dr"},
        {"recipe": "mcd"},
        {"estimator": "straight-through", "variant": "introspective-minimax", "task": "relation"},
    ],
    ids=["paper", "dr", "mcd", "straight-through"],
)
def test_each_recipes_reward_reaches_the_generator(settings):
    free = {"penalty": "hinge", "word_penalty": 0.0, "piece_penalty": 0.0, "anchor": 0.0, "entropy": 0.0}
    report, moves = Table(make_players(**settings | free)).step()
    assert np.isfinite(list(report.values())).all()
    assert report["generator_norm"] > 1e-4
    assert moved(moves) == set(PLAYERS)
