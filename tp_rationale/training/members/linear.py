"""One linear member's fits: several settings, each with every fold left out in turn."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any, NamedTuple

import keras
import numpy as np
import scipy.sparse
import tensorflow as tf

from tp_rationale.arrays import Arrays
from tp_rationale.inference.feeder import Feeder
from tp_rationale.players.words import Words, keep
from tp_rationale.targets import Targets
from tp_rationale.text.corpus import Corpus
from tp_rationale.training.cases import Texts


class Setting(NamedTuple):
    """One way to fit a member. Being linear, several fits add up to one kernel."""

    strength: float
    by_ratio: bool = False
    """Whether each feature is first scaled by its naive Bayes log-count ratio (Wang and Manning 2012)."""
    by_marks: bool = False
    """Whether each text's marked words are a row of their own, and n-grams are scaled by how often they are marked."""


def word_features(
    feeder: Feeder, layer: keras.layers.Layer, corpus: Corpus, mask: np.ndarray | None = None
) -> Iterator[tuple[np.ndarray, Any]]:
    """Yield batches of rows, each with the features `[rows · width, size]` of its words, or of those under a mask."""
    chosen = np.ones(len(corpus.ids), bool) if mask is None else mask

    def run(words: Words, mask: tf.Tensor) -> Any:
        return layer(keep(words, mask, feeder.team.config.packing))

    for rows, found in feeder.each_batch(
        "features", layer, run, corpus, lambda rows: corpus.pad(chosen, rows)
    ):
        if isinstance(found, tf.SparseTensor):
            yield (
                rows,
                scipy.sparse.csr_matrix(
                    (found.values.numpy(), found.indices.numpy().T), found.dense_shape.numpy()
                ),
            )
        else:
            yield rows, found.numpy()


def _concatenate(parts: list[Any]) -> Any:
    return scipy.sparse.vstack(parts, "csr") if scipy.sparse.issparse(parts[0]) else np.concatenate(parts)


def _stack(parts: list[Any], order: list[np.ndarray]) -> Any:
    return _concatenate(parts)[np.argsort(np.concatenate(order))]


def _summed(features: Any, texts: int) -> Any:
    """Return the features of each text of a batch."""
    width = features.shape[0] // texts
    return (
        scipy.sparse.kron(scipy.sparse.eye(texts, dtype=np.float32), np.ones((1, width), np.float32), "csr")
        @ features
    )


def text_features(feeder: Feeder, layer: keras.layers.Layer, corpus: Corpus, mask: np.ndarray) -> Any:
    """Return `[texts, size]` from the words under a flat mask."""
    batches = [
        (rows, _summed(found, len(rows))) for rows, found in word_features(feeder, layer, corpus, mask)
    ]
    return _stack([found for _, found in batches], [rows for rows, _ in batches])


def out_of_fold(features: Any, kernels: np.ndarray, folds: np.ndarray) -> np.ndarray:
    """Return each row's outputs by the kernel of its fold."""
    outputs = np.zeros((len(folds), kernels.shape[2]), np.float32)
    for fold in np.unique(folds):
        outputs[folds == fold] = features[folds == fold] @ kernels[fold, :-1] + kernels[fold, -1]
    return outputs


def _ratios(features: Any, truth: np.ndarray) -> np.ndarray:
    """Return how far each feature's rate differs between the classes, at most, in log units."""
    rates = truth.mean(axis=0) + 1e-9
    inside = (features > 0).astype(np.float32).T @ truth
    outside = inside.sum(axis=1, keepdims=True) - inside
    return (
        np.abs(np.log(inside / rates + 2) - np.log(outside / (1 - rates + 2e-9) + 2))
        .max(axis=1)
        .astype(np.float32)
    )


def _lifts(features: Any, marked: Any) -> np.ndarray:
    """Return how much more often than the average one each feature of some texts lies in their marked words."""
    present, inside = features.getnnz(axis=0), marked.getnnz(axis=0)
    usual = (inside.sum() + 1) / (present.sum() + 1)
    return np.minimum((inside / usual + 3) / (present + 3), 6.0)


class _Batch(NamedTuple):
    rows: np.ndarray
    by_text: Any
    places: np.ndarray
    by_word: Any


def _in_order(batches: list[_Batch]) -> tuple[Any, Any]:
    rows, by_text, places, by_word = map(list, zip(*batches, strict=True))
    return _stack(by_text, rows), _stack(by_word, places)


class Candidate:
    """A member's features of the training and dev texts, which are computed once, and its fits."""

    def __init__(self, feeder: Feeder, layer: keras.layers.Layer, arrays: Arrays, texts: Texts) -> None:
        self.feeder, self.layer, self.arrays, self.texts = feeder, layer, arrays, texts
        self.first = np.zeros(0, int)
        """The texts that are read before the others, for `first_part`."""
        self._read_first: list[_Batch] = []

    def _read(self, rows: np.ndarray) -> list[_Batch]:
        corpus, batches = self.texts.corpus, []
        for own, found in word_features(self.feeder, self.layer, corpus.take(rows)) if len(rows) else ():
            index, valid = corpus.grid(rows[own])
            by_word = found[valid.ravel()]
            by_word = by_word if scipy.sparse.issparse(by_word) else by_word.astype(np.float16)
            batches.append(_Batch(rows[own], _summed(found, len(own)), index[valid], by_word))
        return batches

    @cached_property
    def _features(self) -> tuple[Any, Any]:
        first, self._read_first = self._read_first or self._read(self.first), []
        return _in_order(first + self._read(np.setdiff1d(np.arange(len(self.texts)), self.first)))

    def first_part(self) -> "Candidate":
        """Return a sentence encoder's candidate for the `first` texts alone. They will not be encoded again."""
        self._read_first = self._read(self.first)
        part = Candidate(self.feeder, self.layer, {}, self.texts.take(self.first))
        part._features = _in_order(self._read_first)
        part._move_to_mean()
        return part

    @property
    def by_text(self) -> Any:
        """`[texts, size]`."""
        return self._features[0]

    @property
    def by_word(self) -> Any:
        """`[words, size]`, flat."""
        return self._features[1]

    def centre(self) -> None:
        """Give a sentence encoder the texts' mean as its centre, and move their features without encoding again."""
        self.arrays["centre"] = self._move_to_mean()
        self.layer.centre.assign(self.arrays["centre"])

    def _move_to_mean(self) -> np.ndarray:
        corpus, (by_text, by_word) = self.texts.corpus, self._features
        centre = by_text.mean(axis=0)
        by_text -= centre
        lengths = np.linalg.norm(by_text, axis=1) + 1e-9
        by_text /= lengths[:, None]
        for own, count, length in zip(corpus.per_text(by_word), corpus.lengths, lengths, strict=True):
            own[:] = (own - centre / count) / length
        return centre

    def settings(self, targets: Targets) -> list[Setting]:
        """Return the settings that are worth their time. Ratios help most with tags, and need classes."""
        dense, marked = not scipy.sparse.issparse(self.by_text), self.texts.marked.any()
        guided = [Setting(8.0 if dense else 0.7, by_marks=True)] if marked else []
        if dense:
            return [Setting(2.0), Setting(20.0), *guided]
        if targets.are_tags:
            return [Setting(1.0, by_ratio=True), *guided]
        few_classes = all(1 < target.size <= 5 for target in targets)
        return [Setting(0.7), *([Setting(1.0, by_ratio=True)] if few_classes else []), *guided]

    def _marked_words(self, rows: np.ndarray, number: int) -> Any:
        """Return the features `[rows, size]` of some texts' marked words for one target, at length 1."""
        assert self.texts.marks is not None
        corpus, marks = self.texts.corpus, self.texts.marks[rows, number]
        places, starts = corpus.places(rows)[np.concatenate(marks)], np.cumsum([0, *map(np.sum, marks)])
        summing = scipy.sparse.csr_matrix((np.ones(len(places), np.float32), np.arange(len(places)), starts))
        summed = summing @ self.by_word[places].astype(np.float32)
        squares = summed.multiply(summed) if scipy.sparse.issparse(summed) else summed**2
        return scipy.sparse.diags(1 / np.sqrt(np.ravel(squares.sum(axis=1)) + np.float32(1e-9))) @ summed

    def fit(self, targets: Targets, setting: Setting, rows: np.ndarray) -> np.ndarray:
        """Return the kernel `[size + 1, T·C]` that some of the texts give."""
        kernel = np.zeros((self.layer.size + 1, len(targets), targets.width), np.float32)
        for number, target in enumerate(targets):
            known = rows & self.texts.known[:, number]
            if not known.any():
                continue
            features, truth = self.by_text[known], self.texts.truth[known, number, : target.size]
            scale = np.ones(self.layer.size + 1, np.float32)
            if setting.by_ratio:
                scale[:-1] = _ratios(features, truth)
            if setting.by_marks and len(marked := np.flatnonzero(known & self.texts.marked[:, number])):
                evidence = self._marked_words(marked, number)
                features = _concatenate([features, evidence])
                truth = np.concatenate([truth, self.texts.truth[marked, number, : target.size]])
                if scipy.sparse.issparse(features):
                    scale[:-1] = _lifts(self.by_text[marked], evidence)
            if scipy.sparse.issparse(features):
                features.data *= scale[features.indices]
            kernel[:, number, : target.size] = scale[:, None] * target.fit_linear(
                features, truth, setting.strength
            )
        return kernel.reshape(-1, targets.outputs)
