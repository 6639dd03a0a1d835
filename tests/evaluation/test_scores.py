import os
import re
from pathlib import Path

import numpy as np
import pytest
from sklearn.metrics import f1_score

from tp_rationale.targets import metrics as scores
from tp_rationale.targets.metrics import is_semeval, semeval_macro_f1, wilson_interval

SCORER = Path(os.environ.get("TP_RATIONALE_DATA", "absent"), "semeval", "SemEval2010_task8_scorer-v1.2")


@pytest.mark.parametrize(("mask", "pieces"), [([], 0), ([0, 0], 0), ([1], 1), ([1, 1, 0, 1, 0, 0, 1], 3)])
def test_pieces_are_runs_of_selected_words(mask, pieces):
    assert scores.count_pieces(np.array(mask)) == pieces


def test_macro_f1_counts_a_missing_label_as_a_miss_and_not_as_a_class():
    assert scores.macro_f1([0, 0, 1, 1], [0, -1, 1, 0]) == pytest.approx((1 / 2 + 2 / 3) / 2)


def test_macro_f1_agrees_with_scikit_learn_when_classes_are_absent():
    targets, predictions = np.random.default_rng(0).integers(30, size=(2, 40))
    predictions[:20] = targets[:20]
    expected = f1_score(targets, predictions, average="macro")
    assert scores.macro_f1(targets, predictions) == pytest.approx(expected)


def test_wilson_interval_of_eight_in_ten():
    assert wilson_interval(0.8, 10, 1.96) == pytest.approx((0.4902, 0.9433), abs=1e-4)


def test_semeval_pools_directions_but_a_wrong_one_is_a_miss():
    labels = ["Cause-Effect(e1,e2)", "Cause-Effect(e2,e1)", "Message-Topic(e1,e2)", "Other"]
    # Cause-Effect: 1 right, 3 predicted, 2 true. Message-Topic: 1 right, 1 predicted, 1 true.
    assert semeval_macro_f1(labels, [0, 1, 2, 3, 3], [0, 0, 2, 1, 3]) == pytest.approx((2 / 5 + 1) / 2)
    assert is_semeval(labels)
    assert not is_semeval(["Other", "Billing"])


@pytest.mark.skipif(not SCORER.is_dir(), reason="needs the SemEval release in $TP_RATIONALE_DATA")
@pytest.mark.parametrize("sample", [1, 2, 3, 5])
def test_semeval_matches_the_official_scorer(sample):
    key, proposed = (
        dict(line.split() for line in (SCORER / f"{name}{sample}.txt").read_text().splitlines())
        for name in ("answer_key", "proposed_answer")
    )
    labels = sorted({*key.values(), *proposed.values()})
    targets = [labels.index(label) for label in key.values()]
    predictions = [labels.index(proposed[row]) if row in proposed else -1 for row in key]
    official = re.search(
        r"macro-averaged F1 = ([\d.]+)%", (SCORER / f"result_scores{sample}.txt").read_text()
    )
    assert 100 * semeval_macro_f1(labels, targets, predictions) == pytest.approx(
        float(official[1]), abs=0.006
    )
