"""Learning from people's marks, on synthetic tickets in which two words tell the label."""

import random

import numpy as np
import pandas as pd
import pytest
from several import SHORT

import tp_rationale
from tp_rationale.examples import Dataset, Example, Question
from tp_rationale.settings.presets import load_config
from tp_rationale.training.preparation import prepare

GIVEAWAYS = {"bags": "zork", "delay": "quux"}
REASONS = {"bags": ("luggage", "suitcase"), "delay": ("late", "waiting")}
FILLERS = ("flight", "gate", "crew", "seat", "morning", "airport", "ticket", "desk")


def tickets(count, seed, marked, joint, right=1.0):
    """The giveaway is commoner than any one reason, and never wrong, so nothing but marks speaks for the reason."""
    draw, rows = random.Random(seed), []
    for number in range(count):
        label = draw.choice(list(REASONS))
        reason = draw.choice(REASONS[label if draw.random() < right else draw.choice(list(REASONS))])
        words = [GIVEAWAYS[label], reason, *draw.sample(FILLERS, 6)]
        draw.shuffle(words)
        mark = {"reason": reason, "giveaway": GIVEAWAYS[label]}.get(marked(number), "")
        rows.append({"text": " ".join(words).replace(" ", joint), "label": label, "evidence": mark})
    return pd.DataFrame(rows)


def train(out, joint, right, **settings):
    return tp_rationale.train(
        tickets(300, 0, lambda number: "reason" if number < 40 else None, joint, right),
        test=tickets(200, 1, lambda _: "giveaway", joint),
        out=out,
        progress=False,
        rationale_column="evidence",
        **settings,
    )


def share_of_reasons(model, joint):
    found = model.explain(list(tickets(100, 2, lambda _: None, joint).text))
    return np.mean(
        [
            any(word in span.text for span in each.spans for word in sum(REASONS.values(), ()))
            for each in found
        ]
    )


WORDS = SHORT | {"words": 1, "max_words": 1}
PHRASES = {"vectors": "corpus", "corpus_size": 16, "members": "ngrams", "max_words": 2, "variant": "lei"}
"""Their game keeps its own schedule. It is dropped if it costs accuracy, so their reasons are always right."""


@pytest.mark.parametrize(
    ("joint", "right", "players"), [(" ", 0.9, WORDS), (". ", 1.0, PHRASES)], ids=["words", "phrases"]
)
def test_a_few_marks_move_the_served_rationales_and_the_test_rows_marks_do_not(
    tmp_path, joint, right, players
):
    plain = train(tmp_path / "plain", joint, right, **players)
    marked = train(tmp_path / "marked", joint, right, learn_rationales=True, **players)
    assert share_of_reasons(plain, joint) < 0.25 < 0.5 < share_of_reasons(marked, joint)


def prepared(rows, questions=(), **settings):
    notices = []
    config = load_config(None, {"learn_rationales": True, "language": "en", "unit": "word"} | settings)
    return prepare(
        config, Dataset(rows, rows[:1], [], questions=list(questions)), notices.append
    ).texts, notices


def marked_words(rows, texts, row, target=0):
    corpus = texts.corpus
    offsets = corpus.per_text(corpus.offsets)[row][texts.marks[row, target]]
    return "".join(rows[row].text[start:end] for start, end in offsets)


def test_a_mark_grows_to_whole_units_and_counts_in_code_points():
    rows = [Example("😀😀 well-known faults", "bad", rationale=((4, 6),)), Example("all fine", "good")]
    texts, notices = prepared(rows, default_label="none")
    assert marked_words(rows, texts, 0) == "well-known"
    assert texts.marked[:2, 0].tolist() == [True, False]
    assert "Learning from the marks of 2 rows." in notices


def test_each_target_has_its_own_marks():
    questions = [Question(name, "classes") for name in ("food", "staff")]
    rows = [
        Example(
            "tasty soup rude waiter",
            answers={"food": "good", "staff": "bad"},
            marks={"food": ((0, 5),), "staff": ((11, 15),)},
        ),
        Example(
            "cold soup kind waiter", answers={"food": "bad", "staff": "good"}, marks={"staff": ((10, 14),)}
        ),
    ]
    texts, _ = prepared(rows, questions, default_label="none")
    assert [marked_words(rows, texts, 0, target) for target in (0, 1)] == ["tasty", "rude"]
    assert texts.marked[1].tolist() == [False, True]


@pytest.mark.parametrize(
    "settings",
    [{"default_label": "other"}, {"default_label": "none", "ignore": ["thanks"]}],
    ids=["a default class", "ignored words"],
)
def test_marks_that_cannot_be_learnt_are_counted(settings):
    rows = [
        Example("lost bag", "bags", rationale=((0, 4),)),
        Example("thanks all", "other", rationale=((0, 6),)),
    ]
    texts, notices = prepared(rows, **settings)
    assert texts.marked[:2, 0].tolist() == [True, False]
    assert any("Those of 1 more are not used" in notice for notice in notices)
