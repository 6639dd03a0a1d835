"""The budget that the user leaves open, with a predictor that is right once it is shown every cue."""

from types import SimpleNamespace

import numpy as np
import pytest
from players.building import TWO_CLASSES
from training.guessed_texts import guessed

from tp_rationale.settings.config import Config
from tp_rationale.training.cases import Cases
from tp_rationale.training.replicas import find_replicas
from tp_rationale.training.words.word_budget import describe_trade_off, fit_budget

TEXTS = 50


def fitted(cues, longest=30, fixed_pieces=False, **settings):
    """Each text has 30 words. The generator ranks them in order, and the first few are the cues."""
    config = Config(**{"unit": "word", "words": 4, "pieces": 2, "fit_budget": True} | settings)
    texts = ["word " * 30] * (TEXTS - 1) + ["word " * longest]
    cases = Cases.of(config, TWO_CLASSES, guessed(texts, np.float32([[[0, 1]]] * TEXTS)))
    place = np.arange(len(cases.corpus.ids)) - cases.corpus.firsts[cases.corpus.rows]

    def predict(predictor, corpus, mask, which):
        return np.eye(2, dtype=np.float32)[np.int32([own[:cues].all() for own in corpus.per_text(mask)])]

    playing = {"feeder": SimpleNamespace(predict=predict), "players": SimpleNamespace(predictor=None)}
    run = SimpleNamespace(config=config, targets=TWO_CLASSES, replicas=find_replicas(), **playing)
    return fit_budget(run, cases, -np.float32(place), fixed_pieces)


@pytest.mark.parametrize(("cues", "words"), [(1, 3), (5, 5.3), (8, 9.5)])
def test_it_is_the_smallest_that_costs_at_most_a_point(cues, words):
    config, tried = fitted(cues)
    assert config.words == words
    assert [row["cost"] for row in tried] == pytest.approx([float(row["words"] < words) for row in tried])
    assert f"The budget is {words} words" in describe_trade_off(config, tried)


def test_it_stops_at_three_fifths_of_a_usual_text_whatever_the_longest():
    usual = fitted(17)[0].words
    assert usual == 18
    assert usual <= fitted(17, longest=4000)[0].words < 1.1 * usual
    assert fitted(17, max_words=6)[1][-1]["words"] == 6


def test_words_that_gain_nothing_are_not_added():
    assert fitted(30)[0].words == 3


def test_pieces_grow_with_the_words_unless_the_user_gave_them():
    assert (fitted(8)[0].pieces, fitted(8, fixed_pieces=True)[0].pieces) == (5, 2)


def test_a_given_budget_stays():
    config, tried = fitted(8, fit_budget=False)
    assert (config.words, tried) == (4, [])
