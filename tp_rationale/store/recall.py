"""Answering texts with the vectors that their phrases were given in training, so that only new ones are encoded."""

from collections.abc import Sequence

import numpy as np

from tp_rationale.inference.results import Explanations
from tp_rationale.store.stored import StoredModel
from tp_rationale.text.corpus import tokenize_corpus
from tp_rationale.text.reading import Reading
from tp_rationale.training.phrases.vector_cache import VectorCache, phrase_keys


def recall(model: StoredModel, texts: Sequence[str]) -> Explanations:
    """Return what `model.answer` does, but for the last digits and for the key words of the stored phrases."""
    if not (model.metadata.get("vectors") and model.has_split("train")):
        return model.answer(texts)
    keys = np.unique(phrase_keys(tokenize_corpus(texts, Reading.of(model.config)).units()))
    parts, known = [], np.ones(len(keys), bool)
    for folder, size in model.metadata["vectors"]:
        parts.append(np.zeros((len(keys), size), np.float16))
        known[VectorCache(model.rows_file("train").parent / folder).fill(keys, parts[-1])] = False
    return model.answer(texts, "units", keys=keys[known], vectors=np.hstack(parts)[known])
