"""Texts of other topics, other languages and gibberish are flagged, and few usual ones."""

from typing import NamedTuple

import keras
import numpy as np
import pytest
import tensorflow as tf

from tp_rationale.datasets.sample import beer_reviews
from tp_rationale.inference.out_of_distribution import OodDetector, fit_ood_detector
from tp_rationale.text.corpus import tokenize_corpus
from tp_rationale.text.reading import Reading

UNRELATED = [
    "Cream the butter and sugar, then fold in the flour and bake for 25 minutes.",
    "Der Zug nach Hamburg hatte leider zwei Stunden Verspätung.",
    "今天的天气很好",
    "qwrt zxcv " * 200,
    "x9k",
    "7741 90210",
]


class Batch(NamedTuple):
    vectors: tf.Tensor
    folded: tf.Tensor
    ids: tf.Tensor
    lengths: tf.Tensor
    valid: tf.Tensor


def fitted(train, dev, texts):
    """Return a layer fitted on some texts, and a function from the numbers of others to their batch."""
    corpus = tokenize_corpus([*texts, *train, *dev], Reading(1000))
    vectors = np.random.default_rng(0).normal(size=(len(corpus.types), 16)).astype(np.float32)
    _, *parts = np.split(np.arange(len(corpus)), [len(texts), len(texts) + len(train)])

    def batch(rows=None):
        rows = np.array(rows or range(len(texts)))
        used, ids = np.unique(np.append(0, corpus.pad(corpus.ids, rows)), return_inverse=True)
        ids = ids[1:].reshape(len(rows), -1).astype(np.int32)
        parts = vectors[used], [corpus.types[number] for number in used], ids, corpus.lengths[rows], ids > 0
        return Batch(*map(tf.constant, parts))

    return OodDetector(fit_ood_detector(*map(corpus.take, parts), vectors)), batch


def zipf_texts(count, seed):
    random = np.random.default_rng(seed)
    return [" ".join(f"w{rank}" for rank in random.zipf(1.3, random.integers(3, 40))) for _ in range(count)]


@pytest.mark.parametrize("dev", [0, 30, 600])
def test_unrelated_texts_are_flagged_and_few_usual_ones(dev):
    layer, batch = fitted(zipf_texts(400, 0), zipf_texts(dev, 1), UNRELATED + zipf_texts(1000, 2))
    flags = layer(batch()).numpy()
    assert flags[: len(UNRELATED)].all()
    assert 0.01 < flags[len(UNRELATED) :].mean() < 0.055


def test_near_copies_in_training_do_not_make_new_texts_look_strange():
    train = [f"{text} w{edit}" for text in zipf_texts(400, 0) for edit in range(1, 5)]
    layer, batch = fitted(train, [], zipf_texts(1000, 2))
    assert layer(batch()).numpy().mean() < 0.2  # most would be, if copies fell into different folds


@pytest.mark.parametrize("train", [["good"], ["good", "bad", ""], ["same text"] * 50, ["1", "2", "!"]])
def test_hardly_any_text_still_gives_finite_weights(train):
    layer, batch = fitted(train, [], [train[0], ""])
    assert all(np.isfinite(weight.numpy()).all() for weight in layer.weights)
    assert not layer(batch()).numpy().any()


def test_an_export_flags_each_text_as_it_does_alone(tmp_path):
    reviews = [row.text for row in beer_reviews(205)]
    texts = ["", *reviews[200:], *UNRELATED, ""]
    layer, batch = fitted(reviews[:200], [], texts)
    alone = [bool(layer(batch([row]))[0]) for row in range(len(texts))]
    assert alone == [text in UNRELATED for text in texts]
    archive = keras.export.ExportArchive()
    archive.track(layer)
    specs = [tf.TensorSpec([None] * part.ndim, part.dtype) for part in batch()]
    archive.add_endpoint("flag", tf.function(lambda *parts: layer(Batch(*parts)), input_signature=specs))
    archive.write_out(str(tmp_path), verbose=False)
    assert tf.saved_model.load(tmp_path).flag(*batch()).numpy().tolist() == alone
