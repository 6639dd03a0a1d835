"""Texts as rows of n-grams, which every stored model can have, whatever its members."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse
from sklearn.preprocessing import normalize

from tp_rationale.evaluation.linear.ngrams import WordAndCharacterTfidf, WordLists, WordTfidf
from tp_rationale.settings.config import Config

_SPELT_WORDS, _SPELT_LENGTH = 600_000, 100
"""In more words, or in longer texts, runs of characters cost more than they add."""


def words_of(config: Config, texts: Sequence[str]) -> WordLists:
    """Return the words that a model reads in each text. TensorFlow must be loaded."""
    from tp_rationale.text.corpus import tokenize_corpus
    from tp_rationale.text.reading import Reading

    corpus = tokenize_corpus(texts, Reading.of(config))
    types = np.array([word.decode() for word in corpus.types], object)
    return [words.tolist() for words in corpus.per_text(types[corpus.ids])]


def ngrams(words: WordLists) -> sparse.csr_matrix:
    """Return TF-IDF rows of length 1."""
    spelt = sum(map(len, words)) <= min(_SPELT_WORDS, _SPELT_LENGTH * len(words))
    return normalize((WordAndCharacterTfidf(words, []) if spelt else WordTfidf(words)).train_matrix)
