from math import log

import numpy as np
import pytest
import tensorflow as tf
from numpy.testing import assert_allclose
from players.building import make_players, make_words

from tp_rationale.game import policy


def test_imitation_leaves_out_padding_and_unknown_evidence(run):
    found = run(policy.imitation_loss, [[log(3)] * 4] * 2, [[1, 0, -1, 0], [-1] * 4], [[1, 1, 1, 0]] * 2)
    assert_allclose(found, [(log(4 / 3) + log(4)) / 2, 0], 1e-5)


def test_an_unmarked_word_costs_little_where_marks_are_sparse(run):
    """The generator is sure of one word. It is marked, unmarked among full marks, or unmarked among sparse ones."""
    found = run(policy.marks_loss, [[30.0, 0.0]] * 3, [[1, 1], [0, 1], [0, 1]], [1, 1, 0.3], [[1, 0]] * 3)
    assert_allclose(found, [0, -log(0.001), -log(0.7)], atol=1e-3)


@pytest.mark.parametrize(
    ("first_word", "chances", "which", "loss"),
    [
        ([1] * 8, [1, 0] * 4, [0] * 8, (0.5 - 0.1) ** 2),
        ([1] * 8, [1, 1, 0, 0] * 2, [0] * 8, 0),
        ([1] * 8, [0.6, 0.4] * 4, [0] * 8, 0),
        ([1, 2] * 4, [1, 0] * 4, [0] * 8, 0),
        ([1] * 16, [1, 0] * 8, [0, 1] * 8, 0),
    ],
    ids=["a code", "alike for both answers", "a small gap", "a word of one answer", "another target"],
)
def test_a_common_word_costs_when_its_selection_tells_the_answer(run, first_word, chances, which, loss):
    """The texts' answers alternate, and each has one word and then padding."""
    answers = np.arange(len(which)) % 2
    words = make_words(make_players(), [[word, 3] for word in first_word], [1] * len(which))
    chosen = np.stack([chances, answers], axis=1).tolist()
    found = run(policy.code_loss, chosen, words, tf.constant(which), tf.constant(answers))
    assert_allclose(found, [loss] * len(which), atol=1e-6)
