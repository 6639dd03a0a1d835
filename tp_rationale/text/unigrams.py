"""SentencePiece's unigram model in core TensorFlow ops: a word's most likely pieces, by the Viterbi algorithm."""

from collections.abc import Sequence

import numpy as np
import tensorflow as tf

from tp_rationale.text.flat import ahead, places
from tp_rationale.text.vocabulary import SPACE
from tp_rationale.text.word_pieces import by_word, string_table

_UNKNOWN_PENALTY = 10.0


class Unigrams:
    """Splits words into the pieces whose `scores` have the highest sum."""

    def __init__(self, pieces: Sequence[bytes], scores: np.ndarray) -> None:
        self.table = string_table(pieces)
        self.longest = max(len(piece.decode()) for piece in pieces)
        self.unknown = next(number for number, piece in enumerate(pieces) if piece in (b"<unk>", b"[UNK]"))
        self.scores = scores.copy()
        self.scores[self.unknown] = scores.min() - _UNKNOWN_PENALTY

    def __call__(self, words: tf.Tensor) -> tf.Tensor:
        """Return piece ids `[N, P]`, padded with -1, for `words [N]` that have their leading space if any."""
        return by_word(*self.split(words), tf.size(words))

    def split(self, words: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        """Return the flat pieces of `words [N]`, and the word that each is of."""
        words = tf.strings.regex_replace(tf.strings.regex_replace(words, " +$", ""), " +", SPACE)
        lengths = tf.strings.length(words, unit="UTF8_CHAR")
        characters = tf.ragged.range(lengths, row_splits_dtype=tf.int32)
        rows, position = characters.value_rowids(), characters.values
        ids = self._candidates(words, rows, position)
        columns = self._best_columns(ids, position)
        last = tf.gather(characters.row_splits[1:] - 1, places(lengths > 0))
        ends = places(_follow(last, self.longest - columns, position))
        pieces, rows = tf.gather(tf.gather(ids, columns, batch_dims=1), ends), tf.gather(rows, ends)
        unknown = pieces == self.unknown
        kept = places(~(unknown & ahead(unknown, -1) & (rows == ahead(rows, -1))))  # a run of them is one
        return tf.gather(pieces, kept), tf.gather(rows, kept)

    def _candidates(self, words: tf.Tensor, rows: tf.Tensor, position: tf.Tensor) -> tf.Tensor:
        """Return `[C, longest]` ids of the pieces that end at each character, the longest first, or -1."""
        sizes = tf.range(self.longest, 0, -1)
        at = tf.cast(tf.where(sizes <= position[:, None] + 1), tf.int32)
        size, end = tf.gather(sizes, at[:, 1]), tf.gather(position, at[:, 0]) + 1
        parts = tf.strings.substr(
            tf.gather(words, tf.gather(rows, at[:, 0])), end - size, size, unit="UTF8_CHAR"
        )
        ids = tf.reshape(self.table.lookup(parts), [-1])
        ids = tf.where((ids < 0) & (size == 1), self.unknown, ids)
        return tf.scatter_nd(at, ids + 1, [tf.size(rows), self.longest]) - 1

    def _best_columns(self, ids: tf.Tensor, position: tf.Tensor) -> tf.Tensor:
        """Return for each character the column of `ids` that ends the best split up to it."""
        # Sums are exact in float64, so a tie goes to the longer last piece, as it does in SentencePiece.
        scores = tf.cast(tf.gather(np.append(np.float32(-1e9), self.scores), ids + 1), tf.float64)
        sizes = tf.range(self.longest, 0, -1)

        def advance(turn: tf.Tensor, best: tf.Tensor, columns: tf.Tensor) -> tuple:
            at = places(position == turn)[:, None]
            before = tf.gather(best, tf.maximum(at - sizes, 0)) * tf.cast(sizes <= turn, tf.float64)
            totals = before + tf.gather_nd(scores, at)
            return (
                turn + 1,
                tf.tensor_scatter_nd_update(best, at, tf.reduce_max(totals, axis=1)),
                tf.tensor_scatter_nd_update(columns, at, tf.argmax(totals, axis=1, output_type=tf.int32)),
            )

        turns = tf.reduce_max(position)
        start = [0, tf.zeros_like(position, tf.float64), tf.zeros_like(position)]
        return tf.while_loop(lambda turn, *_: turn <= turns, advance, start)[2]


def _follow(last: tf.Tensor, sizes: tf.Tensor, position: tf.Tensor) -> tf.Tensor:
    """Walk back from each word's `last` character by the pieces' `sizes`, and say where pieces end."""

    def step(at: tf.Tensor, ends: tf.Tensor) -> tuple:
        ends = tf.tensor_scatter_nd_update(ends, at[:, None], tf.ones_like(at))
        size = tf.gather(sizes, at)
        return tf.gather(at - size, places(size <= tf.gather(position, at))), ends

    start, shapes = [last, tf.zeros_like(position)], [tf.TensorShape([None])] * 2
    return tf.while_loop(lambda at, _: tf.size(at) > 0, step, start, shape_invariants=shapes)[1] > 0
