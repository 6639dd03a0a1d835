import numpy as np
from evaluation.synthetic import corpus, first_cue, observed, texts_of

from tp_rationale.evaluation.audit.suggestions import suggest_ignoring
from tp_rationale.evaluation.masks import words_alone


def with_handles():
    plain = corpus(200, 1)
    return texts_of([[f"@air{row % 3}", *words] for row, words in enumerate(plain.words)], plain.truths)


def handle_for_one_class(words, truth):
    return np.char.startswith(words, "@") if truth else first_cue(words, truth)


def test_a_handle_that_rationales_lean_on_is_suggested_with_its_rows():
    test = with_handles()
    found = suggest_ignoring([observed(test=test), observed(handle_for_one_class, test=test)])
    assert [(each["kind"], each["texts"], each["rows"]) for each in found] == [
        ("handles", 200, np.flatnonzero(test.truths).tolist())
    ]


def test_a_handle_that_no_rationale_holds_is_not():
    assert suggest_ignoring([observed(test=with_handles())]) == []


def test_the_audit_sees_only_what_was_read():
    assert words_alone("not @a b\ngood x", np.array([[0, 3], [9, 13]])) == "not     \ngood  "
    assert words_alone("@a", np.zeros((0, 2), int)) == "  "
