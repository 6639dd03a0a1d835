"""`calibrate` on the stored models of each format, and on a new one."""

import json
import re
import shlex
import tarfile
from pathlib import Path

import numpy as np
import pytest
from markupsafe import Markup
from program import copy_model, invoke, refusal
from several import tags_model

import tp_rationale
from tp_rationale.datasets.sample import beer_reviews
from tp_rationale.store.held_out_answers import judge, judged_in_training

FIXTURES = Path(__file__).parents[1] / "formats"


def unpacked(version, base):
    with tarfile.open(FIXTURES / f"{version}/model.tar.gz") as file:
        file.extractall(base / "1", filter="data")
    return base


def without_review(explanation):
    parts = explanation.parts.values()
    return [(each.label, each.probabilities, each.value, each.spans) for each in parts]


def doubts(model, texts):
    """Return the graph's `needs_review` `[texts, targets]`, after checking it against the stored thresholds."""
    found = []
    for answer in model.explain(texts):
        parts = list(answer.parts.values())
        found.append([each.needs_review for each in parts])
        assert found[-1] == [
            answer.unfamiliar or target.doubts(each.label, each.confidence)
            for target, each in zip(model.targets, parts, strict=True)
        ]
    return np.array(found)


@pytest.fixture(scope="module")
def calibrated(tmp_path_factory):
    """The model of format 1, which is right on 86% of dev, and its copy for 90% in each class."""
    old = tp_rationale.load(unpacked(1, tmp_path_factory.mktemp("calibrated")))
    return old, tp_rationale.calibrate(old, 0.9, per_class=True)


def test_a_copy_differs_only_in_what_needs_review(calibrated):
    old, new = calibrated
    texts = [row.text for row in old.split("test")]
    assert list(map(without_review, new.explain(texts))) == list(map(without_review, old.explain(texts)))
    assert 0 == doubts(old, texts).mean() < doubts(new, texts).mean() < 1
    assert new.explain([""])[0].needs_review
    assert (new.path.name, new.config.required_accuracy, new.config.per_class) == ("2", 0.9, True)
    assert new.metadata["fingerprint"] != old.metadata["fingerprint"]
    tp_rationale.load(old.path).verify()
    tp_rationale.load(new.path).verify()


def test_each_class_reaches_the_accuracy_as_reported(calibrated):
    _, new = calibrated
    rows = new.split("dev")
    answers = list(zip(rows, new.explain([row.text for row in rows]), strict=True))
    assert len(set(new.targets[0].thresholds)) == 2
    for label, counts in new.scores["review"]["held_out"]["targets"][""]["classes"].items():
        right = [row.label == label for row, each in answers if each.label == label and not each.needs_review]
        assert (counts["right"], counts["passed"]) == (sum(right), len(right))
        assert sum(right) >= 0.9 * len(right)


def test_what_if_follows_the_thresholds_of_the_classes(calibrated):
    _, new = calibrated
    answers = new.explain([row.text for row in new.split("test")])
    doubtful = [each for each in answers if each.confidence < new.targets[0].review_threshold]
    found = [new.what_if(each.text, each.spans).needs_review for each in doubtful]
    assert found == [each.needs_review for each in doubtful]
    assert set(found) == {True, False}


def test_the_reports_command_gives_what_its_table_says(calibrated, tmp_path):
    old, _ = calibrated
    scores = old.evaluate(quick=True)
    row = re.search(r"<th[^>]*>90%</th>.*?</tr>", scores.report(), re.DOTALL)[0]
    command = shlex.split(Markup(re.search("<code.*</code>", row)[0]).striptags())
    new = tp_rationale.load(invoke(*command[1:], "--out", tmp_path).stdout.strip())
    answers = zip(new.explain([each.text for each in scores.explanations]), scores.truths, strict=True)
    right = [each.label == truth for each, truth in answers if not each.needs_review]
    handled, wrongly, left = map(int, re.findall(r"<b>(\d+)</b>", row))
    assert (handled, wrongly, left) == (len(right), right.count(False), scores["examples"] - len(right))
    assert handled > 0 < left
    assert f"{new.targets[0].review_threshold:.1%}" in row


def test_a_copy_is_calibrated_again_on_new_rows_less_those_that_it_learnt_from(calibrated, tmp_path):
    _, first = calibrated
    rows = first.split("train")[:5] + beer_reviews(60, seed=77)
    dev = tmp_path / "new.jsonl"
    dev.write_text("\n".join(json.dumps({"text": row.text, "label": row.label}) for row in rows))
    options = ("--required-accuracy", 0.5, "--dev", dev, "--out", tmp_path / "base", "--candidate")
    result = invoke("calibrate", "--model", first.path, *options)
    assert result.stdout == f"{tmp_path / 'base/candidates/1'}\n"
    assert (
        "100.0% of the texts are handled without review (60 held-out rows, from new.jsonl)" in result.stderr
    )
    assert "Left out 5 rows of new.jsonl" in result.stderr
    assert tp_rationale.load(result.stdout.strip()).targets[0].thresholds == [0, 0]


def test_without_held_out_answers_each_must_be_likely_enough_and_a_rating_is_left_alone(tmp_path):
    new = tp_rationale.calibrate(unpacked(2, tmp_path), 0.99)
    assert [target.review_threshold for target in new.targets] == [0.99, 0, 0.99]
    assert "must be 99.0% likely by itself" in new.scores["review"]["notices"][0]
    assert doubts(new, [row.text for row in new.split("test")]).any(axis=0).tolist() == [True, False, True]


def test_a_new_model_stores_what_its_graph_answers_and_a_candidates_copy_waits(tmp_path, tmp_path_factory):
    old = tags_model(tmp_path_factory)
    stored, served = judged_in_training(old), judge(old, old.split("dev"), "dev")
    familiar = served.answers.any(axis=2)
    assert familiar.mean() > 0.9
    assert (abs(stored.answers - served.answers).max(axis=2)[familiar] < 1e-3).mean() > 0.98
    assert (stored.truth == served.truth).all()

    new = tp_rationale.calibrate(copy_model(old.path, tmp_path / "candidates/1"), 0.999)
    assert new.path == tmp_path / "candidates/2"
    assert doubts(new, [row.text for row in new.split("test")]).all()
    assert "every text will need review" in new.scores["review"]["notices"][0]


def test_promote_says_when_the_candidate_would_drop_the_required_accuracy(calibrated):
    old, new = calibrated
    assert "calibrate --model" in " ".join(tp_rationale.compare(new, old)["notices"])
    assert "calibrate --model" not in " ".join(tp_rationale.compare(old, new)["notices"])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--required-accuracy", 90], "such as 0.9, but got 90"),
        (["--required-accuracy", 0.9, "--label-column", "x"], "Give it as --dev"),
    ],
)
def test_a_refusal_leaves_no_version(tmp_path, options, message):
    assert message in refusal(invoke("calibrate", "--model", unpacked(1, tmp_path), *options), 2)
    assert [path.name for path in tmp_path.iterdir()] == ["1"]
