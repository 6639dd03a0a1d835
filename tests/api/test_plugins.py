"""The example in docs/extending.md, trained on whole synthetic reviews."""

import re
from pathlib import Path

import keras
import numpy as np
import pytest
import tensorflow as tf
from api.scoring import precision
from players.building import TWO_CLASSES, make_players
from tiny import LEARNING

import tp_rationale
from tp_rationale import UsageError, plugins
from tp_rationale.encoders import hub
from tp_rationale.game.rewards import Outcome
from tp_rationale.settings.config import Config

PAGE = Path(__file__).parents[2] / "docs" / "extending.md"
OUTCOME = Outcome(
    tf.math.log([[[0.8, 0.2]]]),
    tf.math.log([[[0.6, 0.4]]]),
    None,
    tf.constant([[1.0, 0.0]]),
    TWO_CLASSES.equations(),
)


def forget_plugins(patch):
    patch.setattr(plugins, "_PLUGINS", {"reward": {}, "generator": {}})


def load_example(folder):
    (folder / "mine.py").write_text(re.search(r"```python\n(.*?)```", PAGE.read_text("utf-8"), re.DOTALL)[1])
    plugins.load_plugin(folder / "mine.py")


@pytest.fixture(autouse=True)
def no_plugins(monkeypatch):
    forget_plugins(monkeypatch)


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("plugins")
    settings = {"vectors": hub.ENGLISH, "pretrained_size": 64, "aspect_steps": 400, "game_steps": 10}
    with pytest.MonkeyPatch.context() as patch:
        forget_plugins(patch)
        load_example(folder)
        return tp_rationale.train(
            "beer-aroma",
            out=folder / "model",
            progress=False,
            reward="brier",
            generator="neighbours",
            variant="minimax",
            evidence="aspects",
            anchor=1.0,
            **LEARNING | settings | {"classifier_steps": 60, "pretraining_steps": 120, "final_steps": 0},
        )


def test_the_other_aspects_ratings_lead_to_this_aspects_words(model):
    rows = model.split("test")
    selected, at_random = precision(model.explain([row.text for row in rows]), rows)
    assert selected > 1.4 * at_random
    losses = [-row["merit"] for row in model.history() if row["phase"] == "aspects"]
    assert min(losses) < 1.25  # a constant rating has a loss of 1.5


def test_the_export_needs_no_plugin(model):
    loaded = tp_rationale.load(model.path)
    served, _ = loaded.explain(["Smells amazing.", "A longer text, so that the first is padded."])
    assert served.synthetic and served.spans == loaded.explain(served.text)[0].spans
    assert loaded.what_if(served.text, served.spans).label == served.label


def test_the_export_spells_words_that_training_never_saw(model):
    """Without their pieces, both words would read as a blank."""
    texts = ["malodorous", "zymurgy"]
    assert not any(text in row.text.lower() for row in model.split("train") for text in texts)
    first, second = (each.probabilities["positive"] for each in model.explain(texts))
    assert abs(first - second) > 1e-3


def test_the_examples_reward(tmp_path):
    load_example(tmp_path)
    earned = plugins.registered("reward", "brier", {})(OUTCOME, Config(complement_weight=0.5))
    np.testing.assert_allclose(earned, [[-0.08 + 0.5 * 0.32]], 1e-5)


@pytest.mark.parametrize("earned", [1.0, tf.zeros([3]), tf.zeros([2, 3, 1])], ids=["number", "texts", "3-d"])
def test_a_reward_of_the_wrong_shape_is_refused(earned):
    tp_rationale.register_reward("mine", lambda outcome, config: earned)
    with pytest.raises(UsageError, match=r"must return a tensor \[masks, texts\]"):
        plugins.registered("reward", "mine", {})(OUTCOME, Config())


@pytest.mark.parametrize(
    ("name", "make", "message"),
    [
        ("mine", lambda: keras.layers.Dense(1), "must be a keras.Model"),
        ("mine", lambda: keras.Sequential([keras.layers.Dense(1)]), "unbuilt Dense"),
        ("recurrent", keras.Sequential, "built-in generator"),
    ],
)
def test_a_generator_that_cannot_work_is_refused(name, make, message):
    tp_rationale.register_generator(name, lambda *_: make())
    with pytest.raises(UsageError, match=message):
        make_players(generator=name)


def test_wrong_registrations_are_one_message(tmp_path):
    with pytest.raises(UsageError, match="a name and then a function"):
        tp_rationale.register_reward(len, "mine")
    with pytest.raises(UsageError, match="no plug-in file"):
        plugins.load_plugin(tmp_path / "absent.py")
