from math import log

from numpy.testing import assert_allclose, assert_array_equal

from tp_rationale.game import losses

ONE_TWO_FIVE = [0, log(2), log(5)]
"""Logits of the probabilities 1/8, 2/8 and 5/8."""


def test_cross_entropy_against_hard_and_soft_labels(run):
    found = run(losses.prediction_loss, [ONE_TWO_FIVE] * 2, [[0, 1, 0], [0.5, 0, 0.5]])
    assert_allclose(found, [log(4), (log(8) + log(8 / 5)) / 2], 1e-5)


def test_a_confident_mistake_has_a_finite_loss(run):
    assert_allclose(run(losses.prediction_loss, [[500, -500]], [[0, 1]]), [1000])


def test_one_column_means_squared_error(run):
    assert_allclose(run(losses.prediction_loss, [[0.5], [-1]], [[2], [-1]]), [2.25, 0])


def test_correctness_of_classes_and_of_ratings(run):
    assert_array_equal(run(losses.correctness, [ONE_TWO_FIVE] * 2, [[0, 0, 1], [0, 1, 0]]), [1, 0])
    assert_array_equal(run(losses.correctness, [[0.6], [0.4], [1.6]], [[1], [1], [1]]), [1, 0, 0])


def test_divergence_is_from_the_reference(run):
    found = run(losses.divergence, [[log(3), 0], [1, 2]], [[0, 0], [5, 6]])
    assert_allclose(found, [0.75 * log(1.5) + 0.25 * log(0.5), 0], atol=1e-6)
    assert_allclose(run(losses.divergence, [[1]], [[-2]]), [9])


def test_a_guess_drops_the_confidence_but_keeps_a_rating(run):
    assert_array_equal(run(losses.guess, [ONE_TWO_FIVE, [3, 2, 1]]), [[0, 0, 1], [1, 0, 0]])
    assert_array_equal(run(losses.guess, [[-0.5]]), [[-0.5]])


def test_imitation_leaves_out_padding_and_unknown_evidence(run):
    found = run(losses.imitation_loss, [[log(3)] * 4] * 2, [[1, 0, -1, 0], [-1] * 4], [[1, 1, 1, 0]] * 2)
    assert_allclose(found, [(log(4 / 3) + log(4)) / 2, 0], 1e-5)
