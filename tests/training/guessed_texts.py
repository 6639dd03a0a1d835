"""Texts with answers and guesses, made without any player."""

import numpy as np

from tp_rationale.text.corpus import tokenize_corpus
from tp_rationale.text.reading import Reading
from tp_rationale.training.cases import PredictedTexts, Texts


def guessed(texts, truth, known=None, full_text=None):
    """Return strings or `Texts` with their `truth [N, T, C]`, of which the classifier is sure unless told."""
    rows = np.arange(len(texts))
    if not isinstance(texts, Texts):
        known = np.ones(truth.shape[:2], bool) if known is None else known
        texts = Texts(
            tokenize_corpus(texts, Reading(4096)),
            rows,
            truth,
            known,
            rows < 0,
            rows,
            np.zeros((len(rows), 0)),
        )
    return PredictedTexts.of(texts, 20 * truth if full_text is None else full_text)
