"""A second opinion on every training row, from fits of n-grams that did not learn from it."""

from collections.abc import Sequence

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


def words_of(config: Config, texts: Sequence[str]) -> WordLists:
    """Return the words that a model reads in each text. TensorFlow must be loaded."""
    from tp_rationale.text.corpus import tokenize_corpus
    from tp_rationale.text.reading import Reading

    return tokenize_corpus(texts, Reading.of(config)).word_lists()


def ngrams(words: WordLists) -> sparse.csr_matrix:
    """Return TF-IDF rows of length 1."""
    return normalize(Features.tfidf(words).matrix)


STRENGTH = 0.5
_FEWEST_FOLDS, _MOST_FOLDS, _WORK = 3, 10, 100_000_000
"""`_WORK` bounds the folds times the non-zero features times the columns fitted."""
_MARGIN_TO_LOGIT = 4.0
"""Brings an SVM's margins within reach of the temperatures that are tried."""
_SHARES = (0.5, 0.75, 0.25, 1.0, 0.0)
"""Of the model's own members in the opinion. The first wins a tie."""


def second_opinions(
    targets: Targets, examples: Sequence[Example], features: sparse.csr_matrix, held: HeldOut | None = None
) -> list[np.ndarray]:
    """Return each target's calibrated outputs `[rows, size]`. They mean nothing where its answer is missing.

    N-grams are cross-validated here. If training kept its members' held-out outputs, the two are mixed.
    """
    work = features.nnz * sum(max(target.size - 1, 1) for target in targets)
    count = int(np.clip(_WORK // max(work, 1), _FEWEST_FOLDS, _MOST_FOLDS))
    _, copies = np.unique(np.array([text_key(each.text) for each in examples], object), return_inverse=True)
    folds = np.random.default_rng(0).permutation(len(examples))[copies] % count
    opinions = []
    for number, target in enumerate(targets):
        truth, known = target.encode(examples), target.known(examples)
        outputs = np.zeros_like(truth)
        for fold in np.unique(folds[known]):
            if (learn := known & (folds != fold)).any():
                outputs[folds == fold] = _fitted(
                    target, features[learn], truth[learn], features[folds == fold]
                )
        outputs = calibrated(target, outputs, truth, known)
        if held is not None and (own := known[held.rows]).any():
            rows, members = held.rows[own], held.members[own, number, : target.size]
            outputs[rows] = _mixed(target, members, outputs[rows], truth[rows])
        opinions.append(outputs)
    return opinions


def _fitted(
    target: Target, learnt: sparse.csr_matrix, truth: np.ndarray, asked: sparse.csr_matrix
) -> np.ndarray:
    """Between two classes, a feature counts by how unevenly they have it, so that a wrong label sways less."""
    if target.size == 2:
        counts = 1 + learnt.sign().T @ truth
        ratios = np.log(counts / counts.sum(axis=0)) @ [1, -1]
        learnt, asked = (normalize(each @ sparse.diags(np.sqrt(abs(ratios)))) for each in (learnt, asked))
    kernel = target.fit_linear(learnt, truth, STRENGTH)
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
