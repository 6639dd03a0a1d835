import json

import numpy as np
import pytest
from evaluation.synthetic import corpus, observed, score, tagged
from sklearn.metrics import f1_score


def answer(target, row, present):
    """Change one answer of a tag. A tag that is found has the first word as its rationale."""
    target.method.outputs = target.method.outputs.copy()
    target.method.outputs[row] = np.eye(2)[int(present)]
    target.method.masks[row] = np.arange(len(target.test.words[row])) == 0 if present else None


def test_tags_are_pooled_as_scikit_learn_does_and_token_scores_count_those_found():
    targets = tagged()
    for target, rows in zip(targets.values(), (40, 10, 0), strict=True):
        for row in range(rows):
            answer(target, row, not target.test.truths[row])
    card = json.loads(json.dumps(score(targets), allow_nan=False))
    true = np.stack([each.test.truths for each in targets.values()], axis=1)
    said = np.stack([each.answers for each in targets.values()], axis=1)
    for average in ("micro", "macro"):
        assert card[f"{average}_f1"] == pytest.approx(f1_score(true, said, average=average))
    assert [each["f1"] for each in card["targets"].values()] == pytest.approx(
        f1_score(true, said, average=None)
    )
    assert card["accuracy"] == pytest.approx(1 - 50 / 900)
    assert (card["token_f1"], card["annotated_examples"]) == (1, (true & said).sum())
    assert (card["mean_words"], card["whole_text_fraction"]) == pytest.approx((1, 1 - said.mean()))
    assert card["intervals"]["micro_f1"][0] < card["micro_f1"] < card["intervals"]["micro_f1"][1]
    assert card["full_text_micro_f1"] == 1
    assert card["baselines"]["linear"]["full_text_micro_f1"] > 0.95


def test_classes_and_a_rating_leave_out_their_own_missing_answers():
    test = corpus(200, 1)
    targets = {
        name: observed(test=test.take(np.arange(200)), classes=size)
        for name, size in {"a": 2, "b": 2, "stars": 0, "unasked": 2}.items()
    }
    targets["a"].test.truths[:50] = targets["unasked"].test.truths[:] = -1
    targets["b"].test.truths[:50] ^= 1
    targets["stars"].test.truths = np.where(np.arange(200) < 20, np.nan, test.truths + 0.5)
    card = score(targets)
    assert [each["examples"] for each in card["targets"].values()] == [150, 200, 180, 0]
    assert [card[key] for key in ("examples", "accuracy", "micro_f1", "mse")] == pytest.approx(
        [200, 0.875, 300 / 350, 0.25]
    )


def test_one_target_with_a_code_spoils_the_verdict_and_a_rare_one_does_not():
    targets = tagged()
    for row in range(10, 300):
        answer(targets["tag2"], row, False)
    targets["tag2"].test.truths[10:] = 0
    card = score(targets, thorough=False)
    assert [each["audit"]["verdict"] for each in card["targets"].values()] == [
        "sound",
        "sound",
        "inconclusive",
    ]
    assert card["audit"]["verdict"] == "sound"

    for row in np.flatnonzero(targets["tag1"].test.truths):
        answer(targets["tag1"], row, True)
    found = score(targets, thorough=False)["audit"]
    assert found["verdict"] == "degenerate" and found["reasons"][0].startswith("tag1: ")
