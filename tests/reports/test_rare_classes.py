import re

import numpy as np
import pytest
from reports.evaluations import evaluation
from reports.test_terminal_scores import printed

from tp_rationale.reports.report import rare_findings
from tp_rationale.reports.report.mistakes import against_baseline
from tp_rationale.reports.report.tallies import tallies_of


def test_the_terminal_opens_with_rare_classes_and_gives_their_recall_beside_each_accuracy():
    scores = evaluation("skewed")
    output, own = printed(scores, width=200), scores["per_class"]["penalty"]
    row = re.search(rf"penalty +{own['examples']} +{own['recall']:.1%} +{own['precision']:.1%}", output)
    assert row.start() < output.index("Accuracy") and "fair" not in output[: output.index("Accuracy")]
    assert re.search(r"Method +Macro-F1 +Rare recall +Accuracy", output)
    assert re.search(r"Accuracy +Rare texts found or reviewed", output)
    assert scores["coverage"]["curve"][0]["recall_with_review"] > scores["rare_recall"]
    assert "are classes" not in printed(evaluation("classes"))


def test_skewed_classes_meet_the_keyword_model_by_macro_f1():
    scores = evaluation("skewed")
    found = against_baseline(scores)
    assert (found.key, found.ours) == ("macro_f1", scores["macro_f1"])
    assert found.interval[0] < found.ours - found.theirs < found.interval[1]
    assert against_baseline(evaluation("classes")).key == "accuracy"


def test_tags_show_the_texts_that_are_wholly_right_and_no_accuracy():
    scores = evaluation("tags")
    right = [
        all(each.targets[name].label == label for name, label in truth.items())
        for each, truth in zip(scores.explanations, scores.truths, strict=True)
    ]
    output = printed(scores, width=200)
    assert re.search(rf"Texts in which every tag is right +{np.mean(right):.1%}", output)
    assert "Accuracy" not in output and "Accuracy reached" not in scores.report()


@pytest.mark.parametrize("kind", ["skewed", "tags"])
def test_the_chosen_threshold_lies_on_its_curve(kind):
    scores = evaluation(kind)
    tallies = tallies_of(scores, scores._grounds, scores.explanations, scores.truths)
    charts = rare_findings.curves(rare_findings.rare_classes(tallies))
    assert len(charts) == (2 if kind == "skewed" else 3)
    for chart in charts:
        ((curve,),) = chart.lines.values()
        heights = [y for x, y in curve if x == chart.ring[0]]
        assert min(heights) <= chart.ring[1] <= max(heights) and "50%" in chart.ring_title


def test_the_report_opens_with_rare_classes_and_its_automation_has_their_recall(open_page):
    scores = evaluation("skewed")
    page = open_page(scores.report())
    assert f"{scores['per_class']['waiver']['recall']:.1%}" in page.locator(".card").first.inner_text()
    rare = [pair for pair in zip(scores.explanations, scores.truths, strict=True) if pair[1] != "fair"]
    kept = np.mean([each.label == truth or each.confidence < 0.7 or each.unfamiliar for each, truth in rare])
    assert page.locator("[data-label='Recall with review']").first.inner_text() == f"{kept:.1%}"
