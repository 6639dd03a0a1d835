import numpy as np
import pytest
from training.guessed_texts import guessed

from tp_rationale.settings.config import Config
from tp_rationale.targets import Classes, Tag, Targets
from tp_rationale.training.cases import Cases

ONE_HOT = np.eye(2, dtype=np.float32)


def tags(count):
    return Targets(Tag.of(str(number), []) for number in range(count))


def pairs(cases):
    return set(zip(cases.owners.tolist(), cases.which.tolist(), strict=True))


@pytest.mark.parametrize("count", [10, 200])
def test_cases_grow_with_the_tags_that_are_present_and_not_with_all(count):
    present = np.eye(count, dtype=int)[np.arange(400) % count]
    cases = Cases.of(Config(), tags(count), guessed(["a text"] * 400, ONE_HOT[present]))
    assert len(cases) == 2 * 400
    assert pairs(cases.take(np.flatnonzero(cases.asked))) == {(row, row % count) for row in range(400)}
    assert np.bincount(cases.which[~cases.asked]).tolist() == [400 // count] * count


def test_wrong_guesses_are_cases_and_only_a_guessed_tag_is_answered_from_spans():
    truth, guesses = (ONE_HOT[np.eye(20, 1, -row, dtype=int)] for row in (0, 1))
    cases = Cases.of(Config(), tags(1), guessed(["a text"] * 20, truth, full_text=guesses))
    assert len(cases) == 4 and cases.owners[:2].tolist() == [0, 1]
    assert cases.asked.tolist() == [False, True, False, False]
    expected = guesses.copy()
    expected[1] = 7
    np.testing.assert_array_equal(cases.answered(np.full((4, 2), 7)), expected)


def test_without_a_default_class_every_known_answer_is_a_case_up_to_a_bound_on_words():
    targets = Targets(Classes(name, ["a", "b"]) for name in ("first", "second"))
    known = np.array([[True, False], [True, True], [False, True]])
    texts = guessed(["two words"] * 3, ONE_HOT[np.zeros((3, 2), int)], known)
    assert pairs(Cases.of(Config(), targets, texts)) == {(0, 0), (1, 0), (1, 1), (2, 1)}
    assert len(Cases.of(Config(), targets, texts, most_words=4)) == 2
