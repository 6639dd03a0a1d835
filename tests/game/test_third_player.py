"""The thesis: rewarding the complement predictor's failure leaves less evidence outside the rationale.

Each planted text has two cues that say the same, the word `beer`, and filler. The generator starts with one cue and
`beer`. That is enough for the predictor, so only the third player asks for the other cue in the place of `beer`.
"""

import random

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from tiny import TINY

from tp_rationale.encoders.subwords import hashed
from tp_rationale.examples import Dataset, Example
from tp_rationale.inference.feeder import Feeder
from tp_rationale.inference.selection import apply_rule
from tp_rationale.players.word_players import WordPlayers
from tp_rationale.settings.presets import load_config
from tp_rationale.training.checkpoints import Checkpoints
from tp_rationale.training.events import Listener
from tp_rationale.training.loop import Run
from tp_rationale.training.preparation import prepare
from tp_rationale.training.replicas import find_replicas
from tp_rationale.training.words import pretraining, word_trainer
from tp_rationale.training.words.saliency import Evidence

SETTINGS = TINY | {
    "variant": "minimax",
    "unit": "token",
    "words": 2,
    "pieces": None,
    "classifier_steps": 1,
    "warm_start": False,
    "distillation": 0,
    "pretraining_steps": 120,
    "game_steps": 400,
    "entropy": 0,
    "final_steps": 0,
    "checks": 1,
    "batch_size": 32,
    "dropout": 0,
    "word_dropout": 0,
    "generator_rate": 0.01,
    "predictor_rate": 0.01,
    "complement_rate": 0.01,
}


def planted(count):
    draw, rows = random.Random(0), []
    for _ in range(count):
        label = draw.choice(["good", "bad"])
        words = [
            label,
            f"{label}{draw.randrange(4)}",
            "beer",
            *(f"filler{draw.randrange(8)}" for _ in range(3)),
        ]
        rows.append(Example(" ".join(draw.sample(words, len(words))), label))
    return rows


@pytest.fixture(autouse=True)
def one_cue_at_first(monkeypatch):
    def evidence(run, cases):
        chosen = np.isin(cases.corpus.types, [b"good", b"bad", b"beer"])[cases.corpus.ids]
        return Evidence(np.float32(0.02 + 0.96 * chosen))

    monkeypatch.setattr(pretraining, "from_gradient", evidence)


def read_afresh(**settings):
    """Play, and return the accuracy of readers that never played: from the rationales, and from the rest."""
    rows = planted(1300)
    dataset = Dataset(rows[:1000], rows[1000:], [])
    config, targets, texts, *_ = prepare(load_config(None, SETTINGS | settings), dataset, print)
    one_hot = 2 * np.eye(len(texts.corpus.types), dtype=np.float16)[:, 1:]  # no vector gives a class away
    players = WordPlayers(config, targets, {"keys": hashed(texts.corpus.types), "vectors": one_hot}, {})
    feeder = Feeder(players, texts.corpus)
    rule = word_trainer.train_word_players(
        Run(config, feeder, find_replicas(), Checkpoints(None), Listener()), texts
    ).graph.rule

    dev = texts.part(dev=True)
    scores = feeder.scores(
        players.generator, dev.corpus, np.zeros((len(dev), 2), np.float32), np.zeros(len(dev), int)
    )
    mask, _ = apply_rule(scores, dev.corpus, rule, None)
    assert 1.8 < mask.sum() / len(dev) <= 2

    def accuracy(part):
        counts = np.zeros((len(dev), len(one_hot)))
        np.add.at(counts, (dev.corpus.rows[part], dev.corpus.ids[part]), 1)
        return cross_val_score(LogisticRegression(), counts, dev.truth[:, 0, 1], cv=5).mean()

    return {"rationale": accuracy(mask), "rest": accuracy(~mask)}


def test_only_with_the_third_player_does_a_fresh_reader_learn_little_from_the_rest():
    played, control = read_afresh(), read_afresh(complement_weight=0)
    assert min(played["rationale"], control["rationale"]) > 0.95
    assert played["rest"] < 0.8 < 0.9 < control["rest"]
