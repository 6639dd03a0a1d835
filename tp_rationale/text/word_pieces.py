"""WordPiece in core TensorFlow ops: how a word that training never saw gets its meaning."""

from collections.abc import Sequence

import numpy as np
import tensorflow as tf

from tp_rationale.text.flat import places

MAX_PIECES = 16
_APART = r"[\p{P}!-/:-@\[-`{-~\x{3400}-\x{4dbf}\x{4e00}-\x{9fff}\x{f900}-\x{faff}\x{20000}-\x{2fa1f}]"
"""Punctuation and ideographs, each of which BERT takes for a word."""


def pack_strings(strings: Sequence[bytes]) -> np.ndarray:
    """Return words as one array of bytes, which can be stored without pickling."""
    return np.frombuffer(b"".join(string + b"\n" for string in strings), np.uint8)


def unpack_strings(packed: np.ndarray) -> list[bytes]:
    """Undo `pack_strings`."""
    return packed.tobytes().split(b"\n")[:-1]


def string_table(strings: Sequence[bytes]) -> tf.lookup.StaticHashTable:
    """Return a table from each string to its first index, and from any other to -1."""
    numbers = {string: number for number, string in reversed(list(enumerate(strings)))} or {b" ": -1}
    entries = tf.lookup.KeyValueTensorInitializer(list(numbers), list(numbers.values()), tf.string, tf.int32)
    return tf.lookup.StaticHashTable(entries, -1)


def by_word(pieces: tf.Tensor, rows: tf.Tensor, words: tf.Tensor) -> tf.Tensor:
    """Lay flat `pieces` of the words `rows` out as `[words, MAX_PIECES]`, padded with -1."""
    ragged = tf.RaggedTensor.from_value_rowids(pieces, rows, tf.cast(words, rows.dtype), validate=False)
    return ragged.to_tensor(-1, shape=[None, MAX_PIECES])


class WordPieces:
    """Splits words greedily into the longest pieces of a vocabulary.

    Pieces that continue a word start with `##`. A vocabulary with none of those holds whole words.
    """

    def __init__(self, pieces: Sequence[bytes], strip_accents: bool) -> None:
        self.table = string_table(pieces)
        self.strip_accents = strip_accents
        self.whole_words = not any(piece.startswith(b"##") for piece in pieces[:50_000])
        self.longest = max((len(piece.decode()) for piece in pieces), default=1)
        self.unknown = pieces.index(b"[UNK]") if b"[UNK]" in pieces else -1

    def __call__(self, words: tf.Tensor) -> tf.Tensor:
        """Return piece ids `[N, P]` for `words [N]`, padded with -1."""
        if self.whole_words:
            return self.table.lookup(words)[:, None]
        return by_word(*self.split(words), tf.size(words))

    def split(self, words: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        """Return the flat pieces of `words [N]`, and the word that each is of."""
        if self.strip_accents:
            words = tf.strings.regex_replace(words, r"\p{Mn}", "")
        parts = tf.strings.split(tf.strings.regex_replace(words, _APART, r" \0 "))
        pieces = self._split(parts.values)
        found = tf.where(pieces >= 0)
        return tf.gather_nd(pieces, found), tf.cast(tf.gather(parts.value_rowids(), found[:, 0]), tf.int32)

    def _split(self, words: tf.Tensor) -> tf.Tensor:
        sizes = tf.range(1, self.longest + 1)

        def take_piece(turn: tf.Tensor, left: tf.Tensor, rest: tf.Tensor, pieces: tf.Tensor) -> tuple:
            wanted = tf.tile(sizes[None], [tf.size(rest), 1])
            tiled = tf.tile(rest[:, None], [1, self.longest])
            heads = tf.strings.substr(tiled, tf.zeros_like(wanted), wanted, unit="UTF8_CHAR")
            ids = self.table.lookup(tf.strings.join([tf.where(turn > 0, "##", ""), heads]))
            ids = tf.reshape(ids, tf.shape(wanted))
            size = tf.reduce_max(tf.where(ids >= 0, wanted, 0), axis=1)
            piece = tf.gather(ids, tf.maximum(size - 1, 0), batch_dims=1)
            at = tf.stack([left, tf.fill(tf.shape(left), turn)], axis=1)
            pieces = tf.tensor_scatter_nd_update(pieces, at, tf.where(size > 0, piece, -2))
            more = places((size > 0) & (size < tf.strings.length(rest, unit="UTF8_CHAR")))
            size, rest = tf.gather(size, more), tf.gather(rest, more)
            rest = tf.strings.substr(rest, size, tf.strings.length(rest), unit="UTF8_CHAR")
            return turn + 1, tf.gather(left, more), tf.reshape(rest, [-1]), pieces

        shapes = [tf.TensorShape(shape) for shape in ([], [None], [None], [None, MAX_PIECES])]
        pieces = tf.while_loop(
            lambda turn, left, *_: (turn < MAX_PIECES) & (tf.size(left) > 0),
            take_piece,
            [0, tf.range(tf.size(words)), words, tf.fill([tf.size(words), MAX_PIECES], -1)],
            shape_invariants=shapes,
        )[3]
        failed = tf.reduce_any(pieces == -2, axis=1, keepdims=True)
        return tf.where(failed, [[self.unknown] + [-1] * (MAX_PIECES - 1)], pieces)
