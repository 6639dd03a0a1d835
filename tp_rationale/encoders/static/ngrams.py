"""Weighted n-grams of words and characters, as features that belong to single words."""

from typing import NamedTuple

import numpy as np
import scipy.sparse
import tensorflow as tf

from tp_rationale.encoders.lexicon import frozen_weight
from tp_rationale.encoders.static import StaticEncoder
from tp_rationale.files import Arrays
from tp_rationale.text.corpus import Corpus
from tp_rationale.text.flat import ahead
from tp_rationale.text.words import Words

_BUCKETS = 2**30
_SPELLINGS = 2**61
"""Added to the keys of runs of characters. Words' keys lie under `_BUCKETS`, and pairs' in between."""
_SIZES, _LONGEST_WORD = (3, 4, 5), 24
_SPELT_WORDS = 600_000
"""In more words, runs of characters cost more time and memory than they add."""
_MOST_FEATURES, _MOST_WEIGHTS = 300_000, 6_000_000


def word_keys(folded: tf.Tensor) -> tf.Tensor:
    """Return a key for each of the words `[V]`."""
    return tf.strings.to_hash_bucket_fast(folded, _BUCKETS)


def pair_keys(first: tf.Tensor, second: tf.Tensor) -> tf.Tensor:
    """Return the key of two words in a row, from their own."""
    return (first + 1) * _BUCKETS + second


def spelling_keys(folded: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """Return the keys of the runs of characters in the words `[V]`, and the word that each is in."""
    framed = tf.strings.join([" ", folded, " "])
    lengths = tf.minimum(tf.strings.length(framed, unit="UTF8_CHAR"), _LONGEST_WORD)
    starts = tf.range(_LONGEST_WORD)[None, :, None]
    owners, start, size = tf.unstack(tf.where(starts + _SIZES <= lengths[:, None, None]), 3, axis=1)
    runs = tf.strings.substr(tf.gather(framed, owners), start, size + _SIZES[0], unit="UTF8_CHAR")
    return word_keys(runs) + _SPELLINGS, owners


class _Own(NamedTuple):
    """Features that a word has wherever it stands: itself, or its runs of characters."""

    owners: tf.Tensor  # int32 [entries], sorted: the distinct word
    columns: tf.Tensor  # int32 [entries]
    idf: tf.Tensor  # float32 [entries]
    scales: tf.Tensor  # float32 [N], by which each word of the batch has them


class _Parts(NamedTuple):
    """The features of a batch's `N` words."""

    places: tf.Tensor  # int32 [N], in `B·L`
    word: tf.Tensor  # int32 [N], among the distinct words
    distinct: tf.Tensor  # how many those are
    own: list[_Own]
    pairs: tf.Tensor  # int32 [N], the column of the pair that each begins
    halves: tf.Tensor  # float32 [N], what either word has of that pair, or 0


class Ngrams(StaticEncoder):
    """TF-IDF, laid out so that a text's features are the sum of its words'. No pair bridges a blank.

    `arrays` has the sorted `keys` of the features, and their `idf`.
    """

    title, sparse = "n-grams", True

    def __init__(self, arrays: Arrays) -> None:
        super().__init__()
        self.size, self.spells = len(arrays["keys"]), bool(arrays["keys"][-1] >= _SPELLINGS)
        self.keys = frozen_weight(self, "keys", arrays["keys"])
        self.idf = frozen_weight(self, "idf", arrays["idf"])
        self.built = True

    def _columns(self, keys: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        """Return each key's column and IDF, which is 0 for an unknown key."""
        columns = tf.minimum(tf.searchsorted(self.keys.value, keys), self.size - 1)
        known = tf.gather(self.keys.value, columns) == keys
        return columns, tf.where(known, tf.gather(self.idf.value, columns), 0.0)

    def _parts(self, words: Words) -> _Parts:
        distinct, same = tf.unique(words.folded)
        texts, length = tf.shape(words.ids)[0], tf.shape(words.ids)[1]
        present = words.valid & (words.ids > 0)
        places = tf.cast(tf.where(tf.reshape(present, [-1]))[:, 0], tf.int32)
        rows, word = places // length, tf.gather(same, tf.gather(tf.reshape(words.ids, [-1]), places))
        _, group, counts = tf.unique_with_counts(tf.cast(rows, tf.int64) * _BUCKETS + tf.cast(word, tf.int64))
        damping = tf.math.rsqrt(tf.cast(tf.gather(counts, group), tf.float32))  # n copies count as √n

        def scale(squares: tf.Tensor) -> tf.Tensor:
            totals = tf.math.unsorted_segment_sum(squares, rows, texts)
            return tf.gather(tf.math.rsqrt((1 + self.spells) * totals + 1e-9), rows)

        keys = word_keys(distinct)
        columns, idf = self._columns(keys)
        keys = tf.gather(keys, word)
        pairs, pair_idf = self._columns(pair_keys(keys, ahead(keys, 1)))
        pair_idf = tf.where((ahead(places, 1) == places + 1) & (ahead(rows, 1) == rows), pair_idf, 0.0)
        of_words = scale(tf.gather(tf.square(idf), word) + tf.square(pair_idf))
        own = [_Own(tf.range(tf.size(distinct)), columns, idf, damping * of_words)]
        if self.spells:
            keys, owners = spelling_keys(distinct)
            owners, (columns, idf) = tf.cast(owners, tf.int32), self._columns(keys)
            squares = tf.math.unsorted_segment_sum(tf.square(idf), owners, tf.size(distinct))
            own.append(_Own(owners, columns, idf, damping * scale(tf.gather(squares, word))))
        return _Parts(places, word, tf.size(distinct), own, pairs, pair_idf * of_words / 2)

    def call(self, words: Words) -> tf.SparseTensor:
        """The words' and the spellings' features of a text each have a length of √½."""
        places, word, _, own, pairs, halves = self._parts(words)
        entries = [(places, pairs, halves), (places + 1, pairs, halves)]
        for owners, columns, idf, scales in own:
            starts, ends = (tf.searchsorted(owners, word, side) for side in ("left", "right"))
            runs = tf.ragged.range(starts, ends, row_splits_dtype=tf.int32)
            at = runs.value_rowids()
            values = tf.gather(idf, runs.values) * tf.gather(scales, at)
            entries.append((tf.gather(places, at), tf.gather(columns, runs.values), values))
        places, columns, values = (tf.concat(part, axis=0) for part in zip(*entries, strict=True))
        used = tf.where(values > 0)[:, 0]
        indices = tf.cast(
            tf.gather(tf.stack([places // tf.shape(words.ids)[1], columns], axis=1), used), tf.int64
        )
        return tf.SparseTensor(
            indices, tf.gather(values, used), [tf.size(words.lengths, tf.int64), self.size]
        )

    def shares(self, words: Words, kernel: tf.Tensor) -> tf.Tensor:
        """Each distinct word's part is worked out once."""
        places, word, count, own, pairs, halves = self._parts(words)
        halves = halves[:, None] * tf.gather(kernel, pairs)
        shares = halves + tf.roll(halves, 1, axis=0)  # the last word begins no pair
        for owners, columns, idf, scales in own:
            indices = tf.cast(tf.stack([owners, columns], axis=1), tf.int64)
            by_word = tf.SparseTensor(indices, idf, tf.cast([count, self.size], tf.int64))
            shares += scales[:, None] * tf.gather(tf.sparse.sparse_dense_matmul(by_word, kernel), word)
        flat = tf.scatter_nd(places[:, None], shares, [tf.size(words.ids), kernel.shape[1]])
        return tf.reshape(flat, [*tf.unstack(tf.shape(words.ids), 2), kernel.shape[1]])


def count_ngrams(types: list[bytes], ids: np.ndarray, rows: np.ndarray, spells: bool, most: int) -> Arrays:
    """Return the arrays of an `Ngrams` for the flat words `ids` of the texts `rows`.

    It keeps the features that two texts have, and of those at `most` the commonest.
    """
    texts, folded = int(rows[-1]) + 1, tf.constant(types)

    def incidence(
        owners: np.ndarray, keys: np.ndarray, count: int
    ) -> tuple[np.ndarray, scipy.sparse.csr_matrix]:
        distinct, columns = np.unique(keys, return_inverse=True)
        return distinct, scipy.sparse.csr_matrix(
            (np.ones(len(keys), bool), (owners, columns)), (count, len(distinct))
        )

    own, together = word_keys(folded).numpy()[ids], rows[1:] == rows[:-1]
    pairs = pair_keys(own[:-1], own[1:])[together]
    tables = [incidence(np.append(rows, rows[1:][together]), np.append(own, pairs), texts)]
    if spells:
        keys, owners = (values.numpy() for values in spelling_keys(folded))
        keys, in_words = incidence(owners, keys, len(types))
        in_texts = scipy.sparse.csr_matrix((np.ones(len(ids), bool), (rows, ids)), (texts, len(types)))
        tables.append((keys, in_texts @ in_words))
    keys = np.concatenate([keys for keys, _ in tables])
    counts = np.concatenate([table.getnnz(axis=0) for _, table in tables])
    kept = np.sort(np.argsort(-counts, kind="stable")[: min(max((counts >= 2).sum(), 1), most)])
    return {"keys": keys[kept], "idf": (np.log((1 + texts) / (1 + counts[kept])) + 1).astype(np.float32)}


def fit(texts: Corpus, vectors: np.ndarray, outputs: int) -> Ngrams:
    """Count the texts' n-grams."""
    most = min(_MOST_FEATURES, _MOST_WEIGHTS // outputs)
    return Ngrams(count_ngrams(texts.types, texts.ids, texts.rows, len(texts.ids) <= _SPELT_WORDS, most))
