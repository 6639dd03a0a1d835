"""Whether a text is unlike those of training: another topic, another language, or gibberish.

A text gives two signs, each from its distinct words: how new they are, and how far the known ones are from every
topic of the training texts.
"""

import dataclasses
from collections.abc import Mapping
from typing import Any, NamedTuple

import keras
import numpy as np
import scipy.sparse
import tensorflow as tf

from tp_rationale.encoders.lexicon import frozen_weight
from tp_rationale.encoders.subwords import LAST_KEY, hashed
from tp_rationale.files import Arrays
from tp_rationale.text.corpus import Corpus
from tp_rationale.text.words import Words

_WITHOUT_LETTERS = 0.01
"""Numbers and punctuation count only in a text that has nothing else."""


class Bags(NamedTuple):
    """`B` texts as the sets of their words, `V` of them distinct: one entry for each word of each text."""

    keys: tf.Tensor  # int64 [V]
    lettered: tf.Tensor  # bool [V]
    vectors: tf.Tensor  # float32 [V, D]
    rows: tf.Tensor  # int32 [entries], sorted
    ids: tf.Tensor  # int32 [entries]
    size: tf.Tensor  # B

    def total(self, values: tf.Tensor) -> tf.Tensor:
        """Sum `values [V, ...]` over each text's words."""
        return tf.sparse.segment_sum(values, self.ids, self.rows, num_segments=self.size)


def bags(folded: tf.Tensor, vectors: tf.Tensor, rows: tf.Tensor, ids: tf.Tensor, size: tf.Tensor) -> Bags:
    """Return the bags of `size` texts, from the text and the id of each word in them."""
    width = tf.size(folded, tf.int64)
    pairs, _ = tf.unique(tf.cast(rows, tf.int64) * width + tf.cast(ids, tf.int64))
    keys = hashed(folded)
    lettered = tf.strings.regex_full_match(folded, r".*\pL.*")
    return Bags(
        keys, lettered, vectors, tf.cast(pairs // width, tf.int32), tf.cast(pairs % width, tf.int32), size
    )


def _look_up(texts: Bags, profile: Mapping[str, Any], name: str) -> tf.Tensor:
    keys = profile["keys"]
    place = tf.searchsorted(keys, texts.keys)
    return tf.gather(profile[name], tf.where(tf.gather(keys, place) == texts.keys, place, tf.size(keys) - 1))


def directions(texts: Bags, profile: Mapping[str, Any]) -> tf.Tensor:
    """Return `[B, D]` unit vectors: what each text is about. A text with no known word gives zeros."""
    weighted = _look_up(texts, profile, "weights")[:, None] * (texts.vectors - profile["centre"])
    return tf.math.l2_normalize(texts.total(weighted), axis=1)


def signs(texts: Bags, profile: Mapping[str, Any]) -> tuple[tf.Tensor, tf.Tensor]:
    """Return `[B, 2]` signs, higher for a stranger text, and each text's count of distinct words."""
    counted = tf.where(texts.lettered, 1.0, _WITHOUT_LETTERS)
    counts = texts.total(counted)
    novelty = tf.math.divide_no_nan(texts.total(counted * _look_up(texts, profile, "novelty")), counts)
    closeness = tf.matmul(directions(texts, profile), profile["topics"], transpose_b=True)
    lettered = tf.cast(texts.total(tf.cast(texts.lettered, tf.float32)), tf.int32)
    return tf.stack([novelty, 1 - tf.nn.relu(tf.reduce_max(closeness, axis=1))], axis=1), lettered


def ood_score(values: tf.Tensor, counts: tf.Tensor, profile: Mapping[str, Any]) -> tf.Tensor:
    """Return `[B]`: how far the signs are above those of usual texts with as many words."""
    row = tf.minimum(counts, tf.shape(profile["usual"])[0] - 1)
    excess = tf.nn.relu(values - tf.gather(profile["usual"], row))
    return tf.reduce_sum(excess * tf.gather(profile["scales"], row), axis=1)


class OodDetector(keras.layers.Layer):
    """Flags unfamiliar texts. `arrays` come from `fit_ood_detector`."""

    def __init__(self, arrays: Arrays) -> None:
        super().__init__(name="ood_detector")
        self.profile = {name: frozen_weight(self, name, values) for name, values in sorted(arrays.items())}
        self.built = True

    def call(self, words: Words) -> tf.Tensor:
        """Return bool `[B]`: which texts are unfamiliar. An empty one is not."""
        profile = {name: weight.value for name, weight in self.profile.items()}
        at = tf.where(words.valid)
        texts = bags(
            words.folded, words.vectors, at[:, 0], tf.gather_nd(words.ids, at), tf.size(words.lengths)
        )
        return (ood_score(*signs(texts, profile), profile) > profile["limit"]) & (words.lengths > 0)


FLAGGED_SHARE = 0.03
"""Of held-out texts like those of training."""
_MAX_WORDS = 2_000_000
_ENOUGH_DEV, _ENOUGH_HELD, _FOLDS = 500, 1500, 5
_HEAD = 40
"""Near copies are known by this many first words."""
_TOPICS, _TOPIC_TEXTS = 64, 3000
_COMMON = 3e-3
"""A word that is this share of all words says half as much about a text's topic as a rare one."""
_SIGN_WEIGHTS = np.array([2.0, 1.0])
_TILT = 0.15
"""A short text's signs have a longer tail. This evens out the share that is flagged over lengths."""
_LEAST_SPREAD = 0.01
"""Texts made from a template hardly differ, and one that differs a little more is not yet unfamiliar."""


def _sample(corpus: Corpus) -> Corpus:
    """Return the texts in a fixed random order, as many as `_MAX_WORDS` allow."""
    order = np.random.default_rng(0).permutation(np.flatnonzero(corpus.lengths))
    return corpus.take(order[: np.searchsorted(np.cumsum(corpus.lengths[order]), _MAX_WORDS) + 1])


def _joined(first: Corpus, second: Corpus) -> Corpus:
    """Return the texts of two parts of one corpus. They share its tables of words."""
    pairs = [(getattr(first, each.name), getattr(second, each.name)) for each in dataclasses.fields(Corpus)]
    columns: list[Any] = [one if one is other else np.concatenate([one, other]) for one, other in pairs]
    return Corpus(*columns)


def _bags(corpus: Corpus, vectors: np.ndarray) -> Bags:
    present = np.bincount(corpus.ids) > 0
    used, ids = np.flatnonzero(present), (np.cumsum(present) - 1)[corpus.ids]
    folded = tf.constant([corpus.types[number] for number in used], tf.string)
    return bags(folded, vectors[used].astype(np.float32), corpus.rows, ids, len(corpus))


def _topics(texts: np.ndarray) -> np.ndarray:
    """Return the centres of spherical k-means on unit vectors."""
    topics = texts[: np.clip(len(texts) // 8, 1, _TOPICS)]
    for _ in range(5):
        sums = np.eye(len(topics), dtype=np.float32)[:, (texts @ topics.T).argmax(axis=1)] @ texts
        topics = sums / np.maximum(np.linalg.norm(sums, axis=1, keepdims=True), 1e-9)
    return topics


def _profile(corpus: Corpus, vectors: np.ndarray) -> Arrays:
    """Return the texts' words, how new each is and how much it says about a topic, and their topics."""
    texts = _bags(corpus, vectors)
    keys, known = texts.keys.numpy(), texts.lettered.numpy() & texts.vectors.any(axis=1)
    in_texts = np.bincount(texts.ids.numpy())
    counts = np.unique_counts(corpus.ids).counts
    weights = known * _COMMON / (_COMMON + counts / counts.sum()) * in_texts / (in_texts + 2)
    order = np.argsort(keys)
    profile = {
        "keys": np.append(keys[order], LAST_KEY),
        "novelty": np.append(1 / (1 + in_texts[order]), 1).astype(np.float32),
        "weights": np.append(weights[order], 0).astype(np.float32),
        "centre": (counts * known / max(counts @ known, 1)).astype(np.float32) @ texts.vectors,
    }
    return profile | {"topics": _topics(directions(texts, profile).numpy()[:_TOPIC_TEXTS])}


def _folds(corpus: Corpus) -> np.ndarray:
    """Return each text's fold. Near copies share one, or each would make the others look familiar.

    Two texts are joined when two min-hashes of their runs of three words agree.
    """
    random, size = np.random.default_rng(0), len(corpus)
    starts = np.arange(_HEAD + 2)
    valid = starts < corpus.lengths[:, None]
    ids = corpus.ids[(corpus.firsts[:, None] + starts) * valid].astype(np.uint64) * valid
    groups = np.arange(size)
    for _ in range(16):
        codes = random.integers(2**64, size=(3, 2, 1, 1), dtype=np.uint64)
        hashes = np.sum([codes[gap] * ids[:, gap : gap + _HEAD] for gap in range(3)], axis=0)
        least = np.where(valid[:, :_HEAD], hashes, hashes[..., :1]).min(axis=2)
        _, first, alike = np.unique(least[0] ^ least[1], return_index=True, return_inverse=True)
        links = scipy.sparse.coo_array((np.ones(size), (groups, groups[first[alike]])), shape=(size, size))
        joined = scipy.sparse.csgraph.connected_components(links, directed=False)[1][groups]
        if np.bincount(joined).max() > size / _FOLDS:  # texts made from a template, as new ones will be
            break
        groups = joined
    return groups % _FOLDS


def _cross_validated(corpus: Corpus, vectors: np.ndarray) -> list[tuple[tf.Tensor, tf.Tensor]]:
    folds = _folds(corpus)
    held = []
    for fold in np.unique(folds):
        inside, outside = np.flatnonzero(folds == fold), np.flatnonzero(folds != fold)
        profile = _profile(corpus.take(outside if len(outside) else inside), vectors)
        held.append(signs(_bags(corpus.take(inside), vectors), profile))
        if (folds <= fold).sum() >= _ENOUGH_HELD:
            break
    return held


def _by_length(values: np.ndarray, counts: np.ndarray, sizes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the mean and spread of `values` for each count of words, as smooth curves in `sizes`."""
    powers = np.vander(sizes, 3, increasing=True)

    def curve(targets: np.ndarray, terms: int) -> np.ndarray:
        seen, ridge = powers[counts, :terms], np.diag([0.0, 1.0, 1.0][:terms])
        return powers[:, :terms] @ np.linalg.solve(seen.T @ seen + ridge, seen.T @ targets)

    mean = curve(values, 3)
    errors = np.abs(values - mean[counts])
    spread = np.exp(curve(np.log(errors + 0.3 * errors.mean() + 1e-9), 2))
    return mean, np.maximum(spread * np.sqrt(np.mean((errors / spread[counts]) ** 2)), _LEAST_SPREAD)


def _limits(values: np.ndarray, counts: np.ndarray) -> Arrays:
    """Return the signs' usual values and scales for each count of words, and the limit of `ood_score`."""
    counts = counts.clip(*np.quantile(counts, [0.005, 0.99], method="nearest"))
    sizes = np.log(np.arange(counts.max() + 1).clip(max(counts.min(), 1)))
    sizes -= sizes[counts].mean()
    usual, spreads = np.stack([_by_length(sign, counts, sizes) for sign in values.T], axis=-1)
    scales = _SIGN_WEIGHTS * np.exp(_TILT * sizes)[:, None] / spreads
    curves = {"usual": usual.astype(np.float32), "scales": scales.astype(np.float32)}
    limit = np.quantile(ood_score(values, counts, curves), 1 - FLAGGED_SHARE, method="weibull")
    return curves | {"limit": np.array(max(limit, _SIGN_WEIGHTS.sum()), np.float32)}


def fit_ood_detector(train: Corpus, dev: Corpus, vectors: np.ndarray) -> Arrays:
    """Return what a `OodDetector` is made from. Both corpora have the same `types`, with these `vectors`.

    The limit is fitted on dev or, when that is small, by cross-validation on all the texts.
    """
    if len(dev) >= _ENOUGH_DEV:
        profile = _profile(_sample(train), vectors)
        held = [signs(_bags(_sample(dev), vectors), profile)]
    else:
        both = _sample(_joined(train, dev))
        profile, held = _profile(both, vectors), _cross_validated(both, vectors)
    return profile | _limits(*(np.concatenate(column) for column in zip(*held, strict=True)))
