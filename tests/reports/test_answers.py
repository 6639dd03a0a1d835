"""What the report concludes: the comparison, the phrases, the likely label errors and what to ignore."""

import dataclasses
import re
import shlex
from pathlib import Path

import numpy as np
import pytest
from evaluation.synthetic import observed, score, tagged
from markupsafe import Markup
from program import invoke
from reports.evaluations import evaluation, evaluation_of
from reports.samples import explained, weighed

import tp_rationale
from tp_rationale.reports.report.automation import Thresholds
from tp_rationale.reports.report.mistakes import against_baseline
from tp_rationale.reports.report.report_page import render_report
from tp_rationale.reports.report.tallies import tallies_of
from tp_rationale.reports.report.typical_phrases import telling_phrases
from tp_rationale.targets import Rating


@pytest.mark.parametrize(
    ("key", "interval", "outcome"),
    [
        ("accuracy", [-0.01, 0.04], "tie"),
        ("accuracy", [0.0, 0.0], "tie"),
        ("accuracy", [0.002, 0.03], "better"),
        ("accuracy", [-0.05, -0.01], "worse"),
        ("mse", [-0.05, -0.01], "better"),
        ("mse", [0.01, 0.05], "worse"),
    ],
)
def test_the_paired_interval_decides_against_the_keyword_model(key, interval, outcome):
    baselines, intervals = {"linear": {f"full_text_{key}": 0.618}}, {f"{key}_minus_linear": interval}
    assert against_baseline({key: 0.632, "baselines": baselines, "intervals": intervals}).outcome == outcome


def test_a_phrase_counts_wherever_it_is_marked_and_must_set_its_class_apart():
    lost = [
        "my BAG",
        "bag is gone",
        "the bag, the bag",
        "Luggage",
        "no luggage.",
        "suitcase",
        "flight",
        "flight",
    ]
    late = ["flight"] * 4 + ["two  hours late", "Two hours late!", "baggage, ca n ' t", "do n ' t"]
    explanations = [
        explained(f"{span} with a bag", span, label=label)
        for label, spans in (("lost", lost), ("late", late))
        for span in spans
    ]
    scores = {"kind": "classes", "per_class": {"lost": {}, "late": {}}}
    found = telling_phrases(tallies_of(scores, {}, explanations, ["lost"] * len(explanations)))
    assert found["lost"] == [("bag", {0, 1, 2}), ("luggage", {3, 4})]
    assert found["late"] == [("two hours late", {12, 13}), ("flight", {8, 9, 10, 11})]


def phrases_of(*explanations):
    scores = {"kind": "classes", "per_class": {"negative": {}, "positive": {}}}
    found = telling_phrases(tallies_of(scores, {}, explanations, ["negative"] * len(explanations)))
    return {answer: [phrase.typed for phrase in own] for answer, own in found.items()}


def test_a_phrase_has_no_space_before_an_apostrophe():
    spans = ["did n't arrive", "didn't arrive", "chef 's special", "Chef's special"]
    assert phrases_of(*(explained(span, span) for span in spans)) == {
        "positive": ["didn't arrive", "chef's special"]
    }


def test_a_phrase_against_an_answer_is_not_one_of_its_own():
    assert phrases_of(weighed(), weighed()) == {"negative": ["soup was cold"]}


def tally_of(seen, **changes):
    found = evaluation_of({"": seen})
    explanations = [dataclasses.replace(found.explanations[0], **changes), *found.explanations[1:]]
    return found, tallies_of(found, found._grounds, explanations, found.truths)[0]


def test_a_label_is_doubted_only_when_every_reading_disagrees_with_it():
    seen = observed()
    seen.test.truths[:3] ^= 1
    seen.method.outputs = seen.method.outputs.copy()
    seen.method.outputs[3] = seen.method.outputs[3, ::-1]  # the model's own mistake
    seen.full_text_outputs = seen.method.outputs.copy()
    seen.full_text_outputs[2] = 0.5  # the words left out speak for the label
    _, tally = tally_of(seen)
    assert (np.flatnonzero(tally.wrong).tolist(), np.flatnonzero(tally.suspect).tolist()) == (
        [0, 1, 2, 3],
        [0, 1],
    )
    assert np.flatnonzero(tally_of(seen, unfamiliar=True)[1].suspect).tolist() == [1]


def test_a_rating_is_doubted_only_when_every_reading_is_far_from_it():
    seen = observed(classes=0)
    seen.test.truths[0] ^= 1
    seen.method.outputs = seen.method.outputs.copy()
    seen.method.outputs[1] = 1 - seen.method.outputs[1]
    _, tally = tally_of(seen)
    assert (np.flatnonzero(tally.wrong).tolist(), np.flatnonzero(tally.suspect).tolist()) == ([0, 1], [0])


def test_a_text_without_a_rating_counts_as_in_the_scores():
    seen = observed(classes=0, target=Rating(mean=0.4))
    seen.method.outputs[0] = 0.4
    found, tally = tally_of(seen, value=None, status="empty")
    assert np.mean(tally.errors**2) == pytest.approx(found["mse"])
    assert not tally.suspect.any()


def test_what_to_ignore_is_shown_with_its_flag_unless_texts_are_kept_out():
    scores = score(observed(), thorough=False)
    signature = {"name": "The signature", "example": "Sent from my phone", "setting": "ignore", "rows": [1]}
    scores["audit"]["ignore_suggestions"] = [signature | {"flag": "--ignore 'Sent from my phone'"}]
    rows = [explained(label="class0")] * 2, ["class0"] * 2, []
    assert re.search(r"<b>1</b> text</a>.*--ignore &#39;Sent from my phone", render_report(scores, *rows))
    assert "my phone" not in render_report(scores, *rows, examples=False)


def test_tags_that_are_too_rare_to_judge_are_named_together():
    html = evaluation_of(tagged(rows=(100, 40)), thorough=False).report()
    assert re.search(r"tag0, tag1, tag2</bdi>:</b>\s+Too few texts", html)


def test_ratings_have_no_table_of_automation():
    assert "calibrate" in evaluation("several").report()
    assert "calibrate" not in evaluation("rating").report()


def test_an_accuracy_out_of_reach_has_no_command():
    found, chosen = evaluation("classes"), Thresholds({0.7: {"": 0.6}, 0.95: {"": 2.0}}, 200, "/model")
    html = render_report(found, found.explanations, found.truths, [], thresholds=chosen)
    assert re.findall(r"--required-accuracy ([\d.]+)", html) == ["0.7"]


def test_a_command_runs_from_any_folder_and_prints_what_its_row_says(tiny_model, tmp_path, monkeypatch):
    monkeypatch.chdir(tiny_model.path.parent)
    html = tp_rationale.load(Path(tiny_model.path.name)).evaluate(quick=True).report()
    command, share = re.findall(r"(<code.*calibrate.*</code>)\s*<div.*prints ([\d.]+%)", html)[-1]
    monkeypatch.chdir(tmp_path)
    result = invoke(*shlex.split(Markup(command).striptags())[1:], "--out", "new")
    assert f"{share} of the texts are handled" in result.stderr
