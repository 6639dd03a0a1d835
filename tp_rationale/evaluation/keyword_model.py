"""Linear models of words in scikit-learn, apart from the players' code: the baseline, and the audit's reader."""

import functools
import itertools
import warnings
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import clone, is_classifier
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.pipeline import make_union

from tp_rationale.evaluation.masks import Masks, highest
from tp_rationale.targets import Scores, Target

WordLists = Sequence[list[str]]
_SPELT_WORDS = 600_000
"""In more words, runs of characters cost more than they add."""
_ENOUGH_DEV, _FOLDS = 300, 3
_TUNING_WORK = 25_000_000
"""The most non-zero features times classes that one setting is tried on."""
_GAP = ""
"""Stands for a word that a mask hides, so that no n-gram bridges it."""
_runs_in = functools.lru_cache(100_000)(
    CountVectorizer(analyzer="char_wb", ngram_range=(2, 5)).build_analyzer()
)


def _ngrams(words: list[str]) -> Iterator[Any]:
    """Where a word is one character, as in Chinese, pairs say too little."""
    yield from filter(None, words)
    yield from (" ".join(pair) for pair in itertools.pairwise(words) if all(pair))
    unspaced = [word if len(word) == 1 and not word.isascii() else _GAP for word in words]
    if any(unspaced):
        yield from (
            " ".join(run) for run in zip(unspaced, unspaced[1:], unspaced[2:], strict=False) if all(run)
        )


def _runs(words: list[str]) -> Iterator[str]:
    return itertools.chain.from_iterable(map(_runs_in, words))


class Features:
    """The features of some training texts as `matrix`, and of any part of any other."""

    def __init__(self, vectorizer: Any, words: WordLists) -> None:
        self._vectorizer = vectorizer
        self.matrix = vectorizer.fit_transform([*words, ["-"], ["-"]]).tocsr()[:-2]  # it refuses to find none

    @classmethod
    def tfidf(cls, words: WordLists) -> "Features":
        """Return TF-IDF of words, pairs, and runs of characters."""
        parts = [TfidfVectorizer(analyzer=_ngrams, sublinear_tf=True, min_df=1 + (len(words) > 5000))]
        if sum(map(len, words)) <= _SPELT_WORDS:
            parts.append(TfidfVectorizer(analyzer=_runs, sublinear_tf=True, min_df=2))
        return cls(make_union(*parts), words)

    @classmethod
    def presence(cls, words: WordLists) -> "Features":
        """Return which words and pairs each text has."""
        return cls(CountVectorizer(analyzer=_ngrams, binary=True, min_df=2, dtype=np.float32), words)

    def of(self, words: WordLists, masks: Masks | None = None) -> sparse.csr_matrix:
        """Return a row for each text, from its selected words or from all of them."""
        if masks is not None:
            words = [
                own
                if mask is None
                else [word if kept else _GAP for word, kept in zip(own, mask.tolist(), strict=True)]
                for own, mask in zip(words, masks, strict=True)
            ]
        return self._vectorizer.transform([*words, []]).tocsr()[:-1]


class LinearReader:
    """One of scikit-learn's linear models, fitted to some rows of `features`."""

    def __init__(self, model: Any, features: Features, matrix: sparse.csr_matrix, truths: np.ndarray) -> None:
        self.features, self._classes = features, np.unique(truths) if is_classifier(model) else None
        self._weights, self._biases = np.zeros((1, matrix.shape[1])), np.zeros(1)
        if self._classes is None or len(self._classes) > 1:
            with warnings.catch_warnings(action="ignore"):  # of fits that stop at their limit
                model = clone(model).fit(matrix, truths)
            bayes = hasattr(model, "feature_log_prob_")
            self._weights = np.atleast_2d(model.feature_log_prob_ if bayes else model.coef_)
            self._biases = np.atleast_1d(model.class_log_prior_ if bayes else model.intercept_)
        if len(self._weights) == 1:
            self._weights, self._biases = (
                np.concatenate([-each, each]) for each in (self._weights, self._biases)
            )
        self._weights = self._weights - self._weights.mean(axis=0)

    def scores(self, matrix: sparse.csr_matrix) -> np.ndarray:
        """Return `[rows, classes]`. A rating is the second of two columns, and its negative the first."""
        return matrix @ self._weights.T + self._biases

    def decide(self, matrix: sparse.csr_matrix) -> np.ndarray:
        """Return a class number or a rating for each row."""
        scores = self.scores(matrix)
        return scores[:, 1] if self._classes is None else self._classes[scores.argmax(axis=1)]

    def support(self, matrix: sparse.csr_matrix, truths: np.ndarray) -> np.ndarray:
        """Return how hard each row pushes the reader towards the true answer."""
        pushes = matrix @ self._weights.T
        if self._classes is None:
            return pushes[:, 1] * (truths - truths.mean())
        return (pushes * (truths[:, None] == self._classes)).sum(axis=1)

    def top_words(self, words: WordLists, like: Masks) -> Masks:
        """Select the words that weigh most by themselves for the reader's own answer, as many as `like` does."""
        pushes = self.features.of(words) @ self._weights.T
        ways = (pushes if self._classes is None else pushes + self._biases).argmax(axis=1)
        numbers = {word: number for number, word in enumerate({word for own in words for word in own})}
        alone = self.features.of([[word] for word in numbers]) @ self._weights.T
        return highest(
            [alone[[numbers[word] for word in own], way] for own, way in zip(words, ways, strict=True)], like
        )


def fit_keyword_model(
    target: Target, features: Features, truths: np.ndarray, first_dev: int, sharing: int
) -> tuple[LinearReader, Scores]:
    """Return the tuned baseline, and its settings. `sharing` targets share the time that tuning may take.

    It is tuned on the rows from `first_dev` on, or by cross-validation if those are too few to tell.
    """
    rows, (model, grid) = np.flatnonzero(target.is_known(truths)), target.keyword_model()
    fits = max(len(target.f1_classes()), 1) * sharing * max(features.matrix.nnz / len(truths), 1)
    affordable, train, dev = int(_TUNING_WORK / fits), rows[rows < first_dev], rows[rows >= first_dev]
    folds = [(train[: max(affordable, _ENOUGH_DEV)], dev)]
    if len(dev) < _ENOUGH_DEV or not len(train):
        some = rows[: max(affordable // (_FOLDS - 1), _ENOUGH_DEV)]
        dealt = KFold(_FOLDS, shuffle=True, random_state=0).split(some) if len(some) >= _FOLDS else ()
        folds = [(some[learn], some[judge]) for learn, judge in dealt]
    folds = [fold for fold in folds if len(np.unique(truths[fold[0]])) > 1]
    best = {name: values[0] for name, values in grid.items()}
    if folds and affordable >= _ENOUGH_DEV:
        search = GridSearchCV(
            model,
            grid,
            scoring=lambda fitted, x, y: target.quality(y, fitted.predict(x)),
            cv=folds,
            refit=False,
        )
        with warnings.catch_warnings(action="ignore"):
            best = search.fit(features.matrix, np.nan_to_num(truths)).best_params_
    reader = LinearReader(model.set_params(**best), features, features.matrix[rows], truths[rows])
    return reader, {"c": best.get("C") or 1 / best["alpha"], "class_weight": best.get("class_weight")}
