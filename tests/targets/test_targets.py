import json

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from tp_rationale.examples import Example, Question
from tp_rationale.targets import Classes, Rating, Tag, Targets

QUESTIONS = [Question("topic", "classes"), Question("stars", "rating"), Question("urgent", "tag")]
ROWS = [
    Example("one", answers={"topic": "c", "stars": 1.0, "urgent": "yes"}),
    Example("two", answers={"topic": "a", "stars": None}),
    Example("three", answers={"topic": "b", "stars": 5.0, "urgent": None}),
]
MIXED, TAG = Targets.of(QUESTIONS, ROWS), Tag.of("urgent", [])


def test_targets_follow_from_the_answers_that_are_given():
    expected = (
        Classes("topic", list("abc")),
        Rating("stars", mean=3, spread=2),
        Tag("urgent", ["no", "yes"], "no"),
    )
    assert tuple(MIXED) == expected == Targets.from_json(json.loads(json.dumps(MIXED.to_json())))
    assert (MIXED.several, MIXED.are_tags, MIXED.width, MIXED.outputs) == (True, False, 3, 9)
    assert Targets([TAG]).several and not Targets([Rating()]).several


def test_a_missing_or_unseen_answer_is_unknown_and_an_unstated_tag_is_absent():
    truth, known = MIXED.encode([*ROWS, Example("four", answers={"topic": "unseen"})])
    assert_array_equal(known, [[1, 1, 1], [1, 0, 1], [1, 1, 0], [0, 0, 1]])
    assert_array_equal(truth[:, 0], [[0, 0, 1], [1, 0, 0], [0, 1, 0], [0, 0, 0]])
    assert_array_equal(truth[:, 1], [[-1, 0, 0], [0, 0, 0], [1, 0, 0], [0, 0, 0]])
    assert_array_equal(truth[:, 2], [[0, 1, 0], [1, 0, 0], [0, 0, 0], [1, 0, 0]])


def test_each_case_is_answered_by_its_own_target():
    which, outputs = np.array([2, 1, 0, 2]), np.log([[3, 1, 99], [np.e, 99, 99], [1, 2, 5], [1, 4, 99]])
    answers = MIXED.apply(lambda target, own: target.answers(own), which, outputs)
    assert_allclose(answers, [[0.75, 0.25, 0], [5, 0, 0], [1 / 8, 2 / 8, 5 / 8], [0.2, 0.8, 0]])
    assert MIXED.is_default(answers, which).tolist() == [True, False, False, False]


def test_a_rating_is_scored_in_its_own_units():
    assert MIXED[1].score(np.array([1.0]), MIXED[1].decide(MIXED[1].answers(np.array([[0.5]])))) == 9
    assert Rating.of("same", [4, 4]).spread == 1


def test_another_answer_costs_what_the_references_probabilities_expect():
    reference = np.log([[0.7, 0.2, 0.1]] * 3)
    assert_allclose(MIXED[0].regrets(np.eye(3), reference), [0, 0.5, 0.6])


def test_rare_classes_weigh_more():
    assert_allclose(TAG.row_weights(np.eye(2)[[0, 0, 0, 0, 1]], 0.5), np.array([1, 1, 1, 1, 2]) / 1.2, 1e-6)


def test_a_class_that_a_linear_fit_never_saw_is_never_its_answer():
    features = np.eye(2, dtype=np.float32)[[0, 1] * 5]
    kernel = MIXED[0].fit_linear(features, np.eye(3)[[0, 2] * 5], 10.0)
    assert (features @ kernel[:-1] + kernel[-1]).argmax(axis=1).tolist() == [0, 2] * 5


def too_shy(present):
    """Return outputs that rank the rows with a tag first but never give it, and their truth."""
    has = np.arange(400) < present
    return np.stack([np.zeros(400), np.where(has, -2.0, -6.0)], axis=1), np.eye(2)[has.astype(int)]


def test_a_tags_shift_parts_the_rows_that_have_it_from_the_rest():
    assert -6 < TAG.fit_shift(*too_shy(40), usual=0.0) < -2


@pytest.mark.parametrize("usual", [-1.0, 0.0, 2.0])
def test_the_rarer_a_tag_the_nearer_its_shift_stays_to_the_usual_one(usual):
    none, rare, common = (TAG.fit_shift(*too_shy(count), usual) for count in (0, 2, 100))
    assert none == pytest.approx(usual)
    assert common < min(rare - 1, -2) and rare <= none


def test_only_a_target_with_a_default_class_is_shifted():
    outputs, truth = np.zeros((400, 2)), np.eye(2)[[0, 0, 0, 1] * 100]
    assert Classes(labels=["a", "b"]).fit_shift(outputs, truth, 0.0) == 0
    shift = Classes(labels=["a", "b"], default="a").fit_shift(outputs, truth, 0.0)
    assert shift == pytest.approx(np.log(3), abs=0.06)


def test_answers_from_spans_and_from_the_whole_text_get_a_temperature_each():
    """Both kinds are right four times in five, and those from the whole text claim more."""
    whole, truth = np.arange(2000) >= 1000, np.eye(2)[[0, 0, 0, 0, 1] * 400]
    outputs = np.where(whole, 3, 1)[:, None] * np.log([4, 1])
    fitted = TAG.calibrated(outputs, truth, whole)
    assert (fitted.temperature, fitted.whole_text_temperature) == pytest.approx((1, 3), rel=0.03)
