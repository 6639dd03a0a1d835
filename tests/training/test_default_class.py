"""A class with no cue words of its own is found, and no other."""

import numpy as np
import pytest

from tp_rationale.text.corpus import tokenize_corpus
from tp_rationale.text.reading import Reading
from tp_rationale.training.default_class import find_default_class

FILLER = ["we", "flew", "to", "the", "coast", "on", "monday", "with", "my", "sister", "and", "a", "friend"]
LATE, BAGS, SEATS = ["late", "delay"], ["bag", "luggage"], ["seat", "legroom"]


def find(rows, cues):
    """Make `rows` texts for each label in `cues`, of filler and one of its cues, and look for the default."""
    random = np.random.default_rng(0)
    classes = np.repeat(np.arange(len(cues)), rows)
    options = list(cues.values())
    texts = [" ".join([*random.choice(FILLER, 6), random.choice(options[c] or FILLER)]) for c in classes]
    return find_default_class(tokenize_corpus(texts, Reading(100)), classes, list(cues))


def test_a_class_without_cues_is_found_whatever_its_name():
    assert find(100, {"a": LATE, "b": [], "c": BAGS}) == "b"
    assert find([400, 60], {"a": [], "b": BAGS}) == "a"


def test_a_name_does_not_decide_alone():
    assert find(100, {"late": LATE, "other": SEATS, "bags": BAGS}) is None
    assert find(100, {"late": LATE, "other": SEATS, "bags": []}) == "bags"


@pytest.mark.parametrize(
    "name", ["Can’t Tell", "N/A", "not_mentioned", "Övrigt", "其他", "Neutral", "not spam"]
)
def test_a_telling_name_needs_fewer_rows(name):
    assert find(30, {"late": LATE, name: [], "bags": BAGS}) == name


@pytest.mark.parametrize("name", ["b", "notice", "otherworldly"])
def test_few_rows_are_not_enough_for_any_other_name(name):
    assert find(30, {"late": LATE, name: [], "bags": BAGS}) is None


def test_nothing_is_found_where_no_class_has_cues_or_two_have_none():
    assert find(100, {"a": [], "other": []}) is None
    assert find(100, {"a": [], "b": [], "c": BAGS}) is None


def test_classes_without_rows_are_passed_over():
    assert find([100, 0], {"a": LATE, "other": []}) is None
    assert find([100, 0, 100], {"a": LATE, "other": [], "c": []}) == "c"
