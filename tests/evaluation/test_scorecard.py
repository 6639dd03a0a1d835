import json

import numpy as np
import pytest
from evaluation.synthetic import corpus, first_cue, observed, score, texts_of

from tp_rationale.errors import RationaleError
from tp_rationale.evaluation import model_scores
from tp_rationale.evaluation.observations import Method, Observations
from tp_rationale.targets import Classes


def masks(*rows):
    return [None if row is None else np.array([bit == "1" for bit in row], dtype=bool) for row in rows]


def four_texts():
    """One right, one wrong, one of a class that training never saw, and one with no words."""

    def widened(rows):
        return np.pad(rows, [(0, 0), (0, 1)])

    words = [["a", "b", "c", "d"], ["a", "b", "c"], ["e"], []]
    return Observations(
        target=Classes("", ["no", "yes", "new"], review_threshold=0.7),
        test=texts_of(words, [0, 1, 2, 1], masks("1100", "001", None, None)),
        method=Method(
            masks("1011", "011", "1", ""),
            widened([[0.9, 0.1], [0.6, 0.4], [0.3, 0.7], [0, 0]]),
            widened([[0.6, 0.4], [0.4, 0.6], [0.5, 0.5], [0, 0]]),
        ),
        full_text_outputs=widened([[0.8, 0.2], [0.1, 0.9], [0.4, 0.6], [0, 0]]),
        classifier_on_rationale=widened([[0.7, 0.3], [0.4, 0.6], [0.4, 0.6], [0, 0]]),
        classifier_on_complement=widened([[0.2, 0.8], [0.5, 0.5], [0.6, 0.4], [0, 0]]),
        unfamiliar=np.array([False, False, True, False]),
        train=texts_of([["a"], ["b"], ["b"]], [0, 1, 1]),
        train_masks=masks("1", "1", "1"),
    )


def test_every_score_of_four_texts():
    card = json.loads(json.dumps(score(four_texts()), allow_nan=False))
    expected = {
        "examples": 4,
        "accuracy": 1 / 4,
        "macro_f1": (2 / 3 + 0 + 0) / 3,
        "full_text_accuracy": 2 / 4,
        "complement_accuracy": 2 / 4,
        "majority_accuracy": 2 / 4,
        "mean_words": 6 / 4,
        "mean_pieces": 4 / 4,
        "selected_fraction": 6 / 8,
        "token_precision": 2 / 5,
        "token_recall": 2 / 3,
        "token_f1": 4 / 8,
        "annotated_fraction": 5 / 7,
        "human_fraction": 3 / 7,
        "sufficiency": (0.1 + 0.3) / 4,
        "comprehensiveness": (0.6 + 0.4 + 0.2) / 4,
    }
    assert {key: card[key] for key in expected} == pytest.approx(expected)
    assert (card["audit"]["unfamiliar"], card["whole_text_fraction"]) == (1 / 4, 0)
    assert card["confusion"]["counts"] == [[1, 0, 0], [1, 0, 0], [0, 1, 0]]
    assert card["confusion"]["unanswered"] == [0, 1, 0]
    # The third text reaches the threshold too, but is unfamiliar.
    assert (card["coverage"]["coverage"], card["coverage"]["accuracy"]) == (1 / 4, 1)
    assert [card["per_class"]["no"][key] for key in ("precision", "recall", "token_f1")] == [0.5, 1, 0.4]
    assert "token_f1" not in card["per_class"]["new"]
    assert card["baselines"]["all"]["token_precision"] == 3 / 7


def test_an_answer_from_the_whole_text_has_no_size_and_is_fully_selected():
    observations = four_texts()
    observations.method.masks[0] = None
    card = score(observations)
    expected = {
        "accuracy": 1 / 4,
        "whole_text_fraction": 1 / 4,
        "mean_words": 3 / 3,
        "selected_fraction": 3 / 4,
        "selected_fraction_with_whole_texts": 7 / 8,
        "token_precision": 3 / 6,
        "token_recall": 3 / 3,
        "complement_accuracy": 1 / 3,
        "sufficiency": 0.3 / 3,
    }
    assert {key: card[key] for key in expected} == pytest.approx(expected)
    assert (card["audit"]["examples"], card["per_class"]["no"]["whole_text_fraction"]) == (3, 1)
    assert card["baselines"]["linear"]["selected_fraction"] == 3 / 4


def test_without_training_rows_the_scores_that_need_none_remain():
    observations = observed()
    observations.train = observations.train_masks = None
    card = score(observations)
    assert (card["accuracy"], card["majority_accuracy"], card["audit"]["filler_pieces"]) == (1, None, 0)
    assert (card["audit"]["verdict"], list(card["baselines"])) == ("inconclusive", ["all"])


@pytest.mark.parametrize(("share", "weights"), [(0.6, "balanced"), (0.02, None)])
def test_the_linear_baseline_is_tuned_on_dev_and_says_what_it_learnt_from(share, weights):
    """The word `maybe` means the rare class in 30% of the training texts, and in `share` of dev's."""

    def texts(rate):
        truths = [*(np.arange(100) < 100 * rate).astype(int), *[0] * 300]
        return texts_of([["maybe"]] * 100 + [["surely"]] * 300, truths)

    linear = score(observed(train=texts(0.3), dev=texts(share), unsampled=5))["baselines"]["linear"]
    assert (linear["class_weight"], linear["training_examples"], linear["sampled"]) == (weights, 800, True)


def test_token_scores_come_from_the_annotated_texts_for_every_method():
    observations = observed(annotated=corpus(10, 2, cues=2))
    observations.baselines["random"] = Method(observations.method.masks, observations.method.outputs)
    observations.method.annotated_masks = [first_cue(words, None) for words in observations.annotated.words]
    card = score(observations)
    assert (card["annotated_examples"], card["token_precision"], card["token_recall"]) == (10, 1, 0.5)
    assert card["baselines"]["linear"]["token_recall"] == 0.5
    assert "token_f1" not in card["baselines"]["random"]


@pytest.mark.parametrize("classes", [2, 12, 0])
def test_the_linear_baseline_finds_the_cues_in_as_many_words(classes):
    linear = score(observed(train=corpus(1500, 0, classes or 2), classes=classes))["baselines"]["linear"]
    assert linear["mean_words"] == 1
    assert linear["token_f1"] > 0.95
    assert linear["full_text_accuracy"] > 0.9 if classes else linear["full_text_mse"] < 0.1


def test_intervals_repeat_and_have_the_binomial_width():
    observations = observed()
    observations.method.outputs = np.eye(2)[observations.test.truths ^ (np.arange(200) < 40)]
    intervals = score(observations)["intervals"]
    assert intervals == score(observations)["intervals"]
    assert intervals["accuracy"] == pytest.approx([0.8 - 0.055, 0.8 + 0.055], abs=0.01)
    assert intervals["accuracy_minus_full_text"] == pytest.approx([-0.255, -0.145], abs=0.01)


def test_ratings_are_scored_by_squared_error():
    observations = observed(classes=0)
    method = observations.method
    observations.method = Method(method.masks, method.outputs + 0.1, np.full((200, 1), 0.5))
    card = score(observations)
    keys = ("mse", "full_text_mse", "complement_mse", "correlation")
    assert [card[key] for key in keys] == pytest.approx([0.01, 0, 0.25, 1])
    assert card["fresh_complement_mse"] > 0.2
    assert card["audit"]["verdict"] == "sound"
    assert "accuracy" not in card


def test_a_quick_score_keeps_the_word_readers_only():
    quick, thorough = score(observed(), thorough=False), score(observed())
    assert thorough.keys() - quick.keys() == {"intervals"}
    assert thorough["baselines"].keys() - quick["baselines"].keys() == {"linear"}
    assert thorough["audit"].keys() - quick["audit"].keys() == {"mask_shape_accuracy", "text_length_accuracy"}


@pytest.mark.parametrize("classes", [2, 0])
def test_one_text_without_words_and_one_training_class_still_score(classes):
    train, test = texts_of([[], []], [1, 1]), texts_of([[]], [1])
    card = score(observed(lambda *_: np.zeros(0, dtype=bool), train, test, classes))
    assert json.loads(json.dumps(card, allow_nan=False))["mean_words"] == 0


def test_semeval_labels_add_the_official_score():
    assert score(observed(labels=["Other", "Cause-Effect(e1,e2)"]), thorough=False)["semeval_macro_f1"] == 1


def test_no_test_texts_is_one_message():
    observations = four_texts()
    observations.test.truths[:] = -1
    with pytest.raises(RationaleError, match="labelled rows"):
        score(observations)


def test_the_keyword_model_is_compared_on_the_same_texts():
    seen = observed(train=corpus(60, 0, cues=0))
    scores, grounds = model_scores.score_with_grounds({"": seen})
    linear, (low, high) = scores["baselines"]["linear"], scores["intervals"]["accuracy_minus_linear"]
    assert 0.3 < low < 1 - linear["full_text_accuracy"] < high < 0.7
    assert len(grounds[""].rows["linear_right"]) == round(200 * linear["full_text_accuracy"])
    assert "grounds" not in scores["audit"]
