"""The aspect teacher, on planted reviews whose three answers are correlated, and now and then missing."""

import random
from dataclasses import replace

import numpy as np
import pytest
import tensorflow as tf
from players.building import make_players, make_words, random_ids
from tiny import TINY
from training.guessed_texts import guessed

from tp_rationale.examples import Dataset, Example, Question
from tp_rationale.players.aspect_teacher import AspectTeacher
from tp_rationale.settings.presets import load_config
from tp_rationale.training.cases import Cases
from tp_rationale.training.checkpoints import Checkpoints
from tp_rationale.training.events import Listener
from tp_rationale.training.preparation import prepare
from tp_rationale.training.replicas import find_replicas
from tp_rationale.training.start import start_run
from tp_rationale.training.words.aspects import from_aspects

ASPECTS = ("look", "smell", "feel")


def reviews(count):
    """Each aspect has a sentence, whose every word starts with its name. Two agree three times in four."""
    draw = random.Random(0)
    for _ in range(count):
        liked = draw.random() < 0.5
        answers = {name: "good" if liked != (draw.random() < 0.15) else "bad" for name in ASPECTS}
        sentences = [f"{name}{draw.randrange(3)} {name}{answers[name]}." for name in draw.sample(ASPECTS, 3)]
        answers = {name: answer for name, answer in answers.items() if draw.random() < 0.9}
        yield Example(" ".join(sentences), answers=answers)


@pytest.fixture(scope="module")
def teach():
    """Return a function that gives the notices, and how much of each aspect's sentence its mask holds."""
    rows, questions = list(reviews(700)), [Question(name, "classes") for name in ASPECTS]
    config = load_config(None, TINY | {"evidence": "aspects", "words": 3.2, "batch_size": 32})
    prepared = prepare(config, Dataset(rows[:600], rows[600:], [], questions=questions), print)
    run, texts = start_run(prepared, find_replicas(), Checkpoints(None), Listener()), prepared.texts
    cases = Cases.of(config, run.targets, guessed(texts, texts.truth).take(np.arange(100)))
    words, which = np.array(cases.corpus.types)[cases.corpus.ids], cases.which[cases.corpus.rows]

    def teach(steps):
        listener, notices = Listener(), []
        listener.notice = notices.append
        own = replace(run, config=run.config.model_copy(update={"aspect_steps": steps}), listener=listener)
        chosen = from_aspects(own, texts, cases).mask > 0.5
        about = [np.char.startswith(words, name.encode()) for name in ASPECTS]
        return notices, np.array([chosen[about[number] & (which == number)].mean() for number in range(3)])

    return teach


def test_each_target_gets_its_own_sentences(teach):
    notices, found = teach(150)
    assert found.min() > 0.9 and notices == []


def test_a_teacher_that_has_learnt_nothing_is_reported(teach):
    assert "Raise aspect_steps" in teach(1)[0][0]


@pytest.mark.parametrize("seed", range(3))
def test_no_start_pushes_sentences_away_before_it_has_opinions(seed):
    """Noise in the first opinions would, and a sentence that no aspect has gives no gradient."""
    teacher = AspectTeacher(6, np.arange(3), np.random.default_rng(seed))
    with tf.GradientTape() as tape:
        _, opinions = teacher(make_words(make_players(), random_ids(4, 6)), seed=tf.constant([0, 0]))
        loss = tf.reduce_sum(tf.square(opinions - 1))
    to_topics, to_opinions = tape.gradient(loss, [teacher.topics.kernel, teacher.opinions.kernel])
    assert not np.any(to_topics) and np.any(to_opinions)


def test_an_aspect_that_is_given_no_sentence_still_learns():
    teacher = AspectTeacher(6, np.arange(3), np.random.default_rng(0))
    teacher.topics.bias.assign([-50.0, 0, 0, 0])
    with tf.GradientTape() as tape:
        _, opinions = teacher(
            make_words(make_players(), random_ids(4, 6)), seed=tf.constant([0, 0]), evenness=0.2
        )
    starved, *others = tape.gradient(opinions, teacher.opinions.bias).numpy()
    assert starved > 0.2 * max(others)
