import io
import re

from evaluation.synthetic import observed, score, tagged
from reports.samples import HOSTILE
from rich.console import Console

from tp_rationale.reports.terminal import print_scores
from tp_rationale.targets import Classes


def printed(scores, width=80):
    print_scores(scores, Console(file=(stream := io.StringIO()), width=width, color_system=None))
    return stream.getvalue()


def test_scores_name_their_source_and_end_in_the_verdict():
    scores = score(observed(target=Classes("", ["[/oops]", "\x1b[8m"], review_threshold=1.01)))
    output = printed(
        scores | {"synthetic": True, "model": "m/1", "method": "rival.jsonl", "notices": [HOSTILE]}
    )
    for expected in (
        "synthetic sample",
        "m/1",
        "rival.jsonl",
        "[/oops]",
        "Every text needs review",
        "Verdict: sound",
    ):
        assert expected in output
    assert re.search(r"Accuracy from the rationale +100.0% +100.0% to 100.0%", output)
    assert "\x1b" not in output


def test_tags_are_listed_beside_the_linear_baseline_which_says_that_it_was_sampled():
    targets = tagged()
    for each in targets.values():
        each.unsampled = 9
    output = printed(score(targets), width=200)
    assert re.search(r"Micro-F1 from the rationales +100.0%", output)
    assert re.search(r"tag2 +300 +100.0% +[\d.]+% +100.0% +1.0 +100.0% +[\d.]+% +sound", output)
    assert "a sample of 600 training and dev rows" in output


def test_many_classes_are_cut_to_the_weakest_and_ratings_show_errors():
    assert "The 20 weakest of 30 classes" in printed(score(observed(classes=30), thorough=False))
    output = printed(score(observed(classes=0)))
    assert re.search(r"Squared error from the rationale +0\b", output)
    assert "Accuracy" not in output
