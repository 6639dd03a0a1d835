"""One training on a data frame of synthetic Chinese reviews, offline, with a required accuracy and logs."""

import importlib.util
import random

import numpy as np
import pandas as pd
import pytest
import tensorflow as tf
from huggingface_hub import constants
from tiny import LEARNING

import tp_rationale

CUES = {"007": ("香", "棒"), "差评": ("酸", "糟")}
FILLERS = (
    "昨天买了一瓶",
    "朋友送的",
    "在家里喝",
    "这是啤酒",
    "晚饭时打开",
    "瓶子是绿色的",
    "周末去超市",
    "倒进杯子",
)


def reviews(count, seed):
    """A third of them have no cue, so their labels cannot be known."""
    draw, rows = random.Random(seed), []
    for number in range(count):
        label = draw.choice(list(CUES))
        cue = draw.choice(CUES[label]) if number % 3 else ""
        parts = [*draw.sample(FILLERS, 4), cue]
        draw.shuffle(parts)
        rows.append({"编号": f"review {number}", "评论": "".join(parts), "类别": label, "cue": cue})
    return pd.DataFrame(rows, index=range(count, 0, -1))


class Notices(tp_rationale.Listener):
    def __init__(self):
        self.heard = []

    def notice(self, message):
        self.heard.append(message)


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder, listener = tmp_path_factory.mktemp("own"), Notices()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(constants, "HF_HUB_OFFLINE", True)
        patch.setattr(constants, "HF_HUB_CACHE", str(folder / "hub"))
        model = tp_rationale.train(
            reviews(900, 0),
            dev=reviews(300, 1),
            text_column="评论",
            label_column="类别",
            out=folder / "model",
            progress=listener,
            tensorboard=folder / "logs",
            **LEARNING | {"vectors": "auto", "words": 2, "max_words": 3, "required_accuracy": 0.97},
        )
    return model, listener.heard, folder / "logs"


@pytest.fixture(scope="module")
def answers(trained):
    frame, model = reviews(300, 2), trained[0]
    frame = frame[~frame["评论"].isin([row.text for row in model.split("train") + model.split("dev")])]
    return frame.assign(found=model.explain(frame))


def test_without_the_hub_it_trains_and_says_so(trained):
    assert sum("training text alone" in notice for notice in trained[1]) == 1


def test_a_language_without_spaces_gets_short_rationales_and_its_own_labels(answers):
    cued = answers[answers.cue != ""]
    rationales = ["".join(span.text for span in each.spans) for each in cued.found]
    assert np.mean([each.label for each in cued.found] == cued["类别"]) > 0.95
    assert np.mean([cue in text for cue, text in zip(cued.cue, rationales, strict=True)]) > 0.9
    assert max(map(len, rationales)) <= 3


def test_texts_that_cannot_be_known_need_review_and_the_rest_reach_the_accuracy(trained, answers):
    doubtful = np.array([each.needs_review for each in answers.found])
    right = [each.label for each in answers.found] == answers["类别"]
    assert doubtful[answers.cue == ""].mean() > 0.7 > 0.2 > doubtful[answers.cue != ""].mean()
    assert right[~doubtful].mean() > 0.93 > right.mean()

    coverage = trained[0].evaluate(answers.drop(columns="found"), quick=True)["coverage"]
    assert coverage["coverage"] == pytest.approx(1 - doubtful.mean())
    assert coverage["accuracy"] == pytest.approx(right[~doubtful].mean())


def test_tensorboard_gets_the_history(trained):
    model, _, logs = trained
    (events,) = logs.iterdir()
    logged = {
        (value.tag, event.step): float(tf.make_ndarray(value.tensor))
        for event in tf.compat.v1.train.summary_iterator(str(events))
        for value in event.summary.value
    }
    history = model.history()
    assert {row["phase"] for row in history} >= {"classifier", "pretraining", "game"}
    for row in history:
        for name in row.keys() & {"loss", "accuracy", "mean_words"}:
            assert logged[f"{row['phase']}/{name}", row["step"]] == pytest.approx(row[name])


def test_without_tensorboard_the_extra_is_named(monkeypatch, tmp_path):
    find_spec = importlib.util.find_spec
    monkeypatch.setattr(
        importlib.util, "find_spec", lambda name: None if name == "tensorboard" else find_spec(name)
    )
    with pytest.raises(tp_rationale.RationaleError, match=r"\[tensorboard\]"):
        tp_rationale.train("beer-single", out=tmp_path / "model", tensorboard=tmp_path / "logs")
