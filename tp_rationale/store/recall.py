"""Using the vectors that phrases were given in training, so that only new ones are encoded."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from tp_rationale.inference.results import Explanations
from tp_rationale.store.stored import StoredModel
from tp_rationale.text.corpus import Corpus, tokenize_corpus
from tp_rationale.text.reading import Reading
from tp_rationale.training.phrases.features import unit_length
from tp_rationale.training.phrases.vector_cache import VectorCache, phrase_keys


def _has_vectors(model: StoredModel) -> bool:
    return bool(model.metadata.get("vectors")) and model.has_split("train")


def _stored(model: StoredModel, keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Flag those of some sorted `keys` that every encoder has read, and return their vectors side by side."""
    parts, known = [], np.ones(len(keys), bool)
    for folder, size in model.metadata["vectors"]:
        parts.append(np.zeros((len(keys), size), np.float16))
        known[VectorCache(model.rows_file("train").parent / folder).fill(keys, parts[-1])] = False
    return known, np.hstack([part[known] for part in parts])


def recall(model: StoredModel, texts: Sequence[str]) -> Explanations:
    """Return what `model.answer` does, but for the last digits and for the key words of the stored phrases."""
    if not _has_vectors(model):
        return model.answer(texts)
    keys = np.unique(phrase_keys(tokenize_corpus(texts, Reading.of(model.config)).units()))
    known, vectors = _stored(model, keys)
    return model.answer(texts, "units", keys=keys[known], vectors=vectors)


def text_vectors(model: StoredModel, corpus: Corpus) -> tuple[np.ndarray, np.ndarray] | None:
    """Return the rows whose phrases are all stored, and a vector of length 1 for each. Nothing is encoded."""
    if not _has_vectors(model):
        return None
    phrases = corpus.units()
    keys, places = np.unique(phrase_keys(phrases), return_inverse=True)
    known, vectors = _stored(model, keys)
    weights = np.sqrt(phrases.lengths, dtype=np.float32)
    has = sparse.csr_matrix((weights, (corpus.rows[phrases.firsts], places)), (len(corpus), len(keys)))
    rows = np.flatnonzero((corpus.lengths > 0) & (has @ ~known == 0))
    if not len(rows):
        return None
    centred = unit_length(vectors - vectors.mean(axis=0, dtype=np.float32))
    return rows, unit_length(has[rows][:, known] @ centred)
