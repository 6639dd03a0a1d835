"""A second opinion on every training row, from fits that did not learn from it."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy import sparse
from sklearn.preprocessing import normalize

from tp_rationale.data.splits import text_key
from tp_rationale.evaluation.keyword_model import Features, WordLists
from tp_rationale.examples import Example
from tp_rationale.settings.config import Config
from tp_rationale.targets import Target, Targets
from tp_rationale.targets.temperature import fit_temperature
from tp_rationale.training.held_out import HeldOut

if TYPE_CHECKING:
    from tp_rationale.text.corpus import Corpus


def corpus_of(config: Config, texts: Sequence[str]) -> "Corpus":
    """Return the words that a model reads in each text. TensorFlow must be loaded."""
    from tp_rationale.text.corpus import tokenize_corpus
    from tp_rationale.text.reading import Reading

    return tokenize_corpus(texts, Reading.of(config))


def ngrams(words: WordLists) -> sparse.csr_matrix:
    """Return TF-IDF rows of length 1."""
    return normalize(Features.tfidf(words).matrix)


STRENGTH, _DENSE_STRENGTH = 0.5, 2.0
_FEWEST_FOLDS, _MOST_FOLDS, _WORK = 3, 10, 100_000_000
"""`_WORK` bounds the folds times the non-zero features times the columns fitted."""
_MARGIN_TO_LOGIT = 4.0
"""Brings an SVM's margins within reach of the temperatures that are tried."""
_SHARES = (0.5, 0.75, 0.25, 1.0, 0.0)
"""Of the model's own members in the opinion. The first wins a tie."""


def second_opinions(
    targets: Targets,
    examples: Sequence[Example],
    features: sparse.csr_matrix,
    held: HeldOut | None = None,
    encoded: tuple[np.ndarray, np.ndarray] | None = None,
) -> list[np.ndarray]:
    """Return each target's calibrated outputs `[rows, size]`. They mean nothing where its answer is missing.

    N-grams are cross-validated here, and mixed with the members' outputs on the rows that training `held` out.
    Of many rows that is only dev, so for the others a fit of the `encoded` rows' vectors takes the members' place.
    """
    _, copies = np.unique(np.array([text_key(each.text) for each in examples], object), return_inverse=True)
    groups = np.random.default_rng(0).permutation(len(examples))[copies]
    columns = sum(max(target.size - 1, 1) for target in targets)
    opinions = []
    for number, target in enumerate(targets):
        truth, known = target.encode(examples), target.known(examples)
        by_ngrams = _cross_validated(target, features, truth, known, groups, columns)
        by_ngrams = calibrated(target, by_ngrams, truth, known)
        outputs = by_ngrams.copy()
        if encoded is not None and (own := known[encoded[0]]).any():
            rows, vectors = (each[own] for each in encoded)
            fits = _cross_validated(target, vectors, truth[rows], known[rows], groups[rows], columns)
            outputs[rows] = _mixed(target, fits, by_ngrams[rows], truth[rows])
        if held is not None and (own := known[held.rows]).any():
            rows, members = held.rows[own], held.members[own, number, : target.size]
            outputs[rows] = _mixed(target, members, by_ngrams[rows], truth[rows])
        opinions.append(outputs)
    return opinions


def _cross_validated(
    target: Target, features: Any, truth: np.ndarray, known: np.ndarray, groups: np.ndarray, columns: int
) -> np.ndarray:
    folds = groups % int(np.clip(_WORK // max(features.size * columns, 1), _FEWEST_FOLDS, _MOST_FOLDS))
    outputs = np.zeros_like(truth)
    for fold in np.unique(folds[known]):
        if (learn := known & (folds != fold)).any():
            outputs[folds == fold] = _fitted(target, features[learn], truth[learn], features[folds == fold])
    return outputs


def _fitted(target: Target, learnt: Any, truth: np.ndarray, asked: Any) -> np.ndarray:
    """Between two classes, an n-gram counts by how unevenly they have it, so that a wrong label sways less."""
    if sparse.issparse(learnt) and target.size == 2:
        counts = 1 + learnt.sign().T @ truth
        ratios = np.log(counts / counts.sum(axis=0)) @ [1, -1]
        learnt, asked = (normalize(each @ sparse.diags(np.sqrt(abs(ratios)))) for each in (learnt, asked))
    kernel = target.fit_linear(learnt, truth, STRENGTH if sparse.issparse(learnt) else _DENSE_STRENGTH)
    return asked @ kernel[:-1] + kernel[-1]


def calibrated(
    target: Target, outputs: np.ndarray, truth: np.ndarray, rows: np.ndarray | slice
) -> np.ndarray:
    """Return a linear fit's outputs as logits whose confidence is right on some `rows`."""
    if not target.labels:
        return outputs
    outputs = outputs * _MARGIN_TO_LOGIT
    return outputs / fit_temperature(outputs[rows], truth[rows].argmax(axis=1))


def _mixed(target: Target, members: np.ndarray, ngrams: np.ndarray, truth: np.ndarray) -> np.ndarray:
    members = calibrated(target, members, truth, slice(None))
    mixes = [
        calibrated(target, share * members + (1 - share) * ngrams, truth, slice(None)) for share in _SHARES
    ]
    return max(mixes, key=lambda outputs: target.merits(outputs, truth).mean())
