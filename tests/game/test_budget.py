import itertools

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from tp_rationale.game import mask_cost
from tp_rationale.game.mask_cost import (
    Budget,
    adapt_price,
    count_pieces,
    count_words,
    hinge_cost,
    priced_cost,
)
from tp_rationale.settings.config import Config

MASKS = [[1, 1, 0, 1, 0, 1], [0, 1, 1, 0, 0, 0], [0] * 6, [1] * 6]


def test_words_and_pieces(run):
    assert_array_equal(run(count_words, MASKS), [4, 2, 0, 6])
    assert_array_equal(run(count_pieces, MASKS), [3, 1, 0, 1])


def test_probabilities_give_the_expected_number_of_pieces(run):
    chances = [0.2, 0.9, 0.5, 0.7]
    expected = sum(
        np.where(mask, chances, 1 - np.array(chances)).prod() * sum(on for on, _ in itertools.groupby(mask))
        for mask in itertools.product((0, 1), repeat=4)
    )
    assert_allclose(run(count_pieces, chances), expected, 1e-5)


def test_words_are_shared_equally_and_a_fraction_by_length(run):
    lengths = np.array([10, 30])
    words, fraction = Budget.of(Config(words=4), lengths), Budget.of(Config(fraction=0.1), lengths)
    assert (words.mean_words, fraction.mean_words) == (4, 2)
    assert_allclose(run(words.shares, [10, 30]), [4, 4])
    assert_allclose(run(fraction.shares, [10, 30]), [1, 3])


def test_the_papers_hinges_charge_only_for_the_excess(run):
    config = Config(word_penalty=3, piece_penalty=0.5)
    found = run(
        hinge_cost,
        [MASKS],
        (np.arange(6) < np.c_[[6, 4, 0, 6]]).tolist(),
        Budget(2, None, 1, None, 2),
        config,
    )
    assert_allclose(found, [[(3 * 2 + 0.5 * 2 * 2) / 6, 0, 0, 3 * 4 / 6]], 1e-6)


@pytest.mark.parametrize(("pieces", "piece_cost"), [(None, [0, 0]), (2, [0.1 * 1.5 / 2, 0.1 * 1 / 2])])
def test_prices_are_relative_to_the_budget(run, monkeypatch, pieces, piece_cost):
    monkeypatch.setattr(mask_cost, "_SPREAD", 0.08)
    chances = [[1, 0.5, 1, 1], [1, 0, 0, 0]]  # 3.5 words in 1.5 pieces, and 1 word, against a budget of 2
    found = run(priced_cost, chances, [[1] * 4] * 2, Budget(2, None, pieces, None, 2), 0.4, 0.1)
    word_cost = [0.4 * 0.75 + 0.08 * 0.75**2, -0.4 * 0.5 + 0.08 * 0.5**2]
    assert_allclose(found, np.add(word_cost, piece_cost), 1e-5)


@pytest.mark.parametrize("fair_price", [-0.3, 0.05, 1.0])
def test_the_price_settles_where_the_budget_is_met(fair_price):
    state, excess = {}, 0.0
    for _ in range(1500):  # a generator that slowly takes fewer words as they cost more
        excess += 0.1 * (2 * (fair_price - state.get("price", 0.0)) - excess)
        adapt_price(state, "price", excess, lowest=-2.0)
    assert abs(excess) < 0.01
    assert state["price"] == pytest.approx(fair_price, abs=0.01)


def test_a_ceiling_that_was_long_unused_bites_soon():
    state = {}
    for _ in range(1000):
        adapt_price(state, "price", -0.5, lowest=0.0)
    assert state["price"] == 0
    for _ in range(30):
        adapt_price(state, "price", 0.5, lowest=0.0)
    assert state["price"] > 0
