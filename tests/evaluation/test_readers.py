import numpy as np

from tp_rationale.evaluation.keyword_model import Features, LinearReader
from tp_rationale.evaluation.masks import random_masks
from tp_rationale.targets import Classes

SVM, _ = Classes("", ["a", "b"]).keyword_model()


def test_no_ngram_bridges_a_gap_or_an_unknown_word():
    features = Features.presence([["not", "good"], ["not", "good"], ["very"]])
    words = [["not", "good"], ["not", "very", "good"], ["not", "new", "good"], ["not", "good"]]
    masks = [np.array(mask, bool) for mask in ([1, 1], [1, 0, 1], [1, 1, 1], [1, 0])]
    assert features.of(words, masks).getnnz(axis=1).tolist() == [3, 2, 2, 1]


def test_a_script_without_spaces_is_read_in_runs_of_three_characters():
    words = [list("好好不好"), list("好不好好")] * 10  # the same characters, and the same pairs
    features = Features.tfidf(words)
    reader = LinearReader(SVM, features, features.matrix, np.array([0, 1] * 10))
    assert reader.decide(features.of(words[:2])).tolist() == [0, 1]


def test_characters_read_a_word_that_training_never_saw():
    unseen = [["so", "wonderfully"], ["so", "horribly"]]
    features = Features.tfidf([["so", "wonderful"], ["so", "horrible"]] * 5)
    reader = LinearReader(SVM, features, features.matrix, np.array([1, 0] * 5))
    assert reader.decide(features.of(unseen)).tolist() == [1, 0]
    assert [mask.tolist() for mask in reader.top_words(unseen, [np.array([1, 0])] * 2)] == [[False, True]] * 2


def test_random_masks_keep_each_size_and_repeat():
    like = [np.arange(30) < size for size in (0, 5, 30)]
    masks = random_masks(like)
    assert [mask.sum() for mask in masks] == [0, 5, 30]
    assert masks[1].tolist() == random_masks(like)[1].tolist() != like[1].tolist()
