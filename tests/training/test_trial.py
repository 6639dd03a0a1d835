"""An encoder's trial on a few texts, and whether the linear members know enough to guide the generator.

The encoder here is a table with a vector for each word, so a test decides what it knows.
"""

import random

import keras
import numpy as np
import pytest
import tensorflow as tf
from tiny import TINY

from tp_rationale.examples import Dataset, Example
from tp_rationale.inference.feeder import Feeder
from tp_rationale.players.team import Team
from tp_rationale.settings.presets import load_config
from tp_rationale.text.word_pieces import pack_strings
from tp_rationale.training import trainer
from tp_rationale.training.checkpoints import Checkpoints
from tp_rationale.training.classifier import Classified
from tp_rationale.training.events import Listener
from tp_rationale.training.loop import Run
from tp_rationale.training.members import candidates
from tp_rationale.training.members.panel import convene
from tp_rationale.training.members.trial import trial_rows
from tp_rationale.training.preparation import prepare
from tp_rationale.training.replicas import find_replicas

DEV = 300


class Table(keras.layers.Layer):
    size = 4

    def __init__(self, _arrays):
        super().__init__()
        self.centre, self.texts_read = tf.Variable(tf.zeros(self.size)), tf.Variable(0)

    def call(self, words):
        self.texts_read.assign_add(tf.size(words.lengths))
        return tf.reshape(tf.gather(words.vectors, words.ids), [-1, self.size])


@pytest.fixture(autouse=True)
def table_for_encoder(monkeypatch):
    monkeypatch.setattr(candidates, "SentenceEncoder", Table)
    monkeypatch.setattr(candidates, "read_transformer", lambda *_: {"word_embeddings": np.zeros((1, 4))})
    monkeypatch.setattr(candidates, "_usual_encoders", lambda *_: ["table"])


def start(cues, knows, rows=2000, dev=DEV, **settings):
    """Each text has one of so many `cues`, which gives its class. The table `knows` their classes or not."""
    draw = random.Random(0)
    words = ["".join(draw.choices("abcdefghijklmnopqrstuvwxyz", k=9)) for _ in range(cues)]
    picks = [draw.randrange(cues) for _ in range(rows + dev)]
    examples = [Example(f"{words[pick]} n{row}", "ab"[pick % 2]) for row, pick in enumerate(picks)]
    config = load_config(None, TINY | {"members": "bilstm,ngrams,encoder"} | settings)
    config, targets, texts, _ = prepare(config, Dataset(examples[:rows], examples[rows:], []), print)
    signs = {word.encode(): 1 - 2 * (number % 2) for number, word in enumerate(words)}
    vectors = np.random.default_rng(0).normal(size=(len(texts.corpus.types), 4)).astype(np.float16)
    vectors[:, 0] = [3 * knows * signs.get(word, 0) for word in texts.corpus.types]
    team = Team(config, targets, {"words": pack_strings(texts.corpus.types), "vectors": vectors}, {})
    return Run(config, Feeder(team, texts.corpus), find_replicas(), Checkpoints(None), Listener()), texts


def after_the_trial(run, texts):
    return candidates.find_candidates(run, texts, network=0 * texts.truth)


def test_an_encoder_that_knows_nothing_is_dropped_unless_the_user_named_it():
    assert list(after_the_trial(*start(40, knows=False))) == ["ngrams"]
    assert len(after_the_trial(*start(40, knows=False, sentence_encoders="table"))) == 2


def test_an_encoder_that_passes_has_read_each_text_once_and_has_its_usual_features():
    run, texts = start(5000, knows=True)
    tried, _ngrams = after_the_trial(run, texts).values()
    untried, _ngrams = candidates.find_candidates(run, texts).values()
    assert 0 < len(tried.first) < len(texts) == tried.layer.texts_read.numpy()
    np.testing.assert_array_equal(tried.by_text, untried.by_text)
    np.testing.assert_array_equal(tried.by_word, untried.by_word)


@pytest.mark.parametrize(("rows", "dev", "tried"), [(2000, DEV, 900), (1000, DEV, 0), (2000, 100, 0)])
def test_there_is_a_trial_only_if_dev_can_judge_it_and_it_saves_half(rows, dev, tried):
    assert len(trial_rows(*start(40, knows=False, rows=rows, dev=dev))) == tried


@pytest.mark.parametrize(("cues", "source"), [(350, "members"), (2000, "gradient")])
def test_linear_members_give_no_prior_when_the_network_knows_far_more(cues, source):
    """The network is right on 96% of the texts. N-grams are right on the cues that they have seen."""
    run, texts = start(cues, knows=False, members="bilstm,ngrams")
    noise = np.random.default_rng(1).normal(0, 0.4, texts.truth.shape).astype(np.float32)
    classified = Classified(texts.truth + noise, texts.truth, run.team.classifier, [])
    panel, guessed = convene(run, texts, classified)
    assert set(panel.votes.weights) == {"bilstm", "ngrams"}
    assert trainer._with_source(run, panel, guessed)[0].config.evidence == source
