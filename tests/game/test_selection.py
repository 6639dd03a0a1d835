import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given, settings
from hypothesis import strategies as st

from tp_rationale.game.mask_cost import Budget
from tp_rationale.inference.selection import Rule, apply_rule, calibrate, select
from tp_rationale.text.corpus import tokenize_corpus
from tp_rationale.text.reading import Reading
from tp_rationale.text.units import OPENS_TEXT, OPENS_UNIT, pool


class Plain:
    """A corpus in which every word is a unit."""

    def __init__(self, lengths):
        self.lengths, self.rows = lengths, np.repeat(np.arange(len(lengths), dtype=np.int32), lengths)
        self.roles = (OPENS_UNIT + OPENS_TEXT * (np.diff(self.rows, prepend=-1) > 0)).astype(np.int32)

    def __len__(self):
        return len(self.lengths)


@pytest.mark.parametrize(
    ("texts", "piece_gain", "max_words", "expected"),
    [
        ([[1, -1, 2, 0]], 0, None, "1010"),
        ([[-3, -1, -2], [-5, -5]], 0, None, "010" + "10"),
        ([[1, 1, -1, 1.5, -1, 3]], 2, None, "110001"),
        ([[1, 1, -1, 1.5]], 9, None, "1100"),
        ([[3, -1, 1], [1, -1, 3]], 2, None, "100" + "001"),
        ([[1, 4, 2, 3], [], [1, 1, 1]], 0, 2, "0101" + "110"),
    ],
    ids=["threshold", "best word", "weak piece", "best piece", "pieces end with the text", "cap"],
)
def test_the_rule(run, texts, piece_gain, max_words, expected):
    corpus, scores = Plain([len(text) for text in texts]), [score for text in texts for score in text]
    rows, roles = tf.constant(corpus.rows), tf.constant(corpus.roles)
    mask = run(select, scores, rows, roles, Rule(0.0, piece_gain), max_words)
    assert "".join(str(int(on)) for on in mask) == expected


@pytest.mark.parametrize(
    ("text", "unit", "scores", "max_words", "expected"),
    [
        ("never a disappointment here", "token", {"disappointment": 1}, None, "disappointment"),
        ("never a disappointment here", "word", {"disappointment": 1}, None, "never a disappointment"),
        ("a top-notch pub", "word", {"notch": 9}, None, "top - notch"),
        ("in town great food", "word", {"in": 5, "great": 1}, None, "great"),
        ("the food", "word", {"the": -0.5}, None, "food"),
        ("great soup, but not very warm", "word", {"great": 3, "warm": 1}, 4, "great not very warm"),
        ("great soup, but not very warm", "word", {"great": 3, "warm": 1}, 3, "great"),
    ],
)
def test_whole_units_are_selected_with_their_negations_within_the_cap(
    text, unit, scores, max_words, expected
):
    corpus = tokenize_corpus([text], Reading(50, unit=unit, language="en"))
    words = np.array([corpus.types[number].decode() for number in corpus.ids])
    pooled = pool(np.float32([scores.get(word, -1) for word in words]), corpus.roles.astype(np.int32))
    assert " ".join(words[apply_rule(pooled, corpus, Rule(0.0, 0.0), max_words)[0]]) == expected


@settings(max_examples=60, deadline=None, derandomize=True, database=None)
@given(
    texts=st.lists(st.lists(st.integers(-4, 4), max_size=8), min_size=1, max_size=4),
    rule=st.builds(Rule, st.sampled_from([-9.0, -0.5, 1.0, 9.0]), st.sampled_from([0.0, 2.0, 1e6])),
    max_words=st.sampled_from([None, 2]),
)
def test_a_rationale_is_never_empty_keeps_the_cap_and_ignores_other_texts(texts, rule, max_words):
    def choose(texts):
        lengths, scores = [len(text) for text in texts], np.concatenate(texts).astype(np.float32)
        return np.split(apply_rule(scores, Plain(lengths), rule, max_words)[0], np.cumsum(lengths)[:-1])

    for text, mask in zip(texts, choose(texts), strict=True):
        assert min(len(text), 1) <= mask.sum() <= (max_words or len(text))
        assert mask.tolist() == choose([text])[0].tolist()


def spent(words=None, fraction=None, pieces=None, max_words=None, smoothing=3):
    """Calibrate on random scores, and return each text's words, the mean pieces and the share of words."""
    random = np.random.default_rng(0)
    lengths = random.integers(1, 50, 200)
    scores = np.convolve(random.normal(size=lengths.sum()), np.ones(smoothing), "same").astype(np.float32)
    rule = calibrate(scores, Plain(lengths), Budget(words, fraction, pieces, max_words, 0))
    mask, count = apply_rule(scores, Plain(lengths), rule, max_words)
    return np.bincount(Plain(lengths).rows, mask), count / len(lengths), mask.mean()


@pytest.mark.parametrize("smoothing", [1, 5])
@pytest.mark.parametrize(("words", "pieces"), [(8, None), (8, 4), (8, 1.5), (2.5, 2), (5, 1)])
def test_calibration_uses_95_to_100_percent_of_the_words_under_the_ceiling(words, pieces, smoothing):
    counts, mean_pieces, _ = spent(words, pieces=pieces, smoothing=smoothing)
    assert 0.95 * words <= counts.mean() <= words
    assert mean_pieces <= (pieces or words)
    assert 1 == counts.min() < words < counts.max()  # the budget is an average


def test_a_fraction_counts_all_words():
    assert 0.19 <= spent(fraction=0.2, pieces=3)[2] <= 0.2


def test_under_a_cap_other_texts_take_up_the_budget():
    counts, _, _ = spent(6, max_words=7)
    assert counts.max() == 7
    assert 0.95 * 6 <= counts.mean() <= 6


def test_a_budget_out_of_reach_gives_the_nearest_rationales():
    assert spent(100)[2] > 0.999
    assert set(spent(fraction=0.001)[0]) == {1}
