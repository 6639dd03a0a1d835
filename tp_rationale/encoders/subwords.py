"""Pretrained tokenizers in core TensorFlow ops: their normalisation, WordPiece and SentencePiece's unigram model."""

import functools
import unicodedata
from collections.abc import Sequence

import numpy as np
import tensorflow as tf

from tp_rationale.encoders.hub import SPACE, Normalizer
from tp_rationale.text.flat import ahead, places

_WIDTH = 4
"""A code point that would become more than this many, as a few ligatures do, stays as it is."""
_POINTS = (range(1, 0x20000), range(0x2F800, 0x2FA20), range(0xE0000, 0xE01F0))
_SPACES_TO_SENTENCEPIECE = "\u200c\u200d\u200e\u200f\ufeff\ufffd▁"


def _normalize_character(character: str, how: Normalizer, word_piece: bool) -> str:
    if word_piece and (unicodedata.category(character) in ("Cf", "Co") or character == "\ufffd"):
        return ""
    if not word_piece and character in _SPACES_TO_SENTENCEPIECE:
        return " "
    text = unicodedata.normalize(how.form, character) if how.form else character  # type: ignore[arg-type]
    if how.strip_accents:
        text = "".join(part for part in text if unicodedata.category(part) != "Mn")
    return text.lower() if how.lowercase else text


@functools.cache
def _replacements(how: Normalizer, word_piece: bool) -> tuple[np.ndarray, np.ndarray]:
    """Return the code points that change, and `[points, _WIDTH]` results padded with 0."""
    changed = {
        point: [ord(part) for part in text.ljust(_WIDTH, "\0")]
        for points in _POINTS
        for point in points
        if (text := _normalize_character(chr(point), how, word_piece)) != chr(point) and len(text) <= _WIDTH
    }
    return np.array(list(changed), np.int32), np.array(list(changed.values()), np.int32)


@functools.cache
def _compositions() -> tuple[np.ndarray, np.ndarray]:
    """Return the pairs of code points that compose, each as one number, and what they compose to."""
    composed = {}
    for character in map(chr, _POINTS[0]):
        parts = unicodedata.normalize("NFD", character)
        if len(parts) > 1 and unicodedata.is_normalized("NFC", character):
            first = unicodedata.normalize("NFC", parts[:-1])
            if len(first) == 1:
                composed[ord(first) * 2**21 + ord(parts[-1])] = ord(character)
    pairs = sorted(composed)
    return np.array(pairs, np.int64), np.array([composed[pair] for pair in pairs], np.int32)


def _find(table: Sequence[tf.Tensor], wanted: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    keys, values = table
    entry = tf.minimum(tf.searchsorted(keys, wanted), tf.size(keys) - 1)
    return tf.gather(keys, entry) == wanted, tf.gather(values, entry)


def normalize(forms: tf.Tensor, how: Normalizer, word_piece: bool) -> tf.Tensor:
    """Return `forms [V]` as a WordPiece or a SentencePiece tokenizer has them before it splits them."""
    splits, points = tf.raw_ops.UnicodeDecode(input=forms, input_encoding="UTF-8", Tsplits=tf.int32)
    changes, results = _find([tf.constant(part) for part in _replacements(how, word_piece)], points)
    results = tf.where(changes[:, None], results, tf.pad(points[:, None], [[0, 0], [0, _WIDTH - 1]]))
    used = tf.cast(tf.where(results > 0), tf.int32)
    points, rows = tf.gather_nd(results, used), tf.searchsorted(splits, used[:, 0], side="right") - 1
    if how.form.endswith("C"):
        table = [tf.constant(column) for column in _compositions()]
        for _ in range(2):  # a Vietnamese vowel has two accents, and a Korean syllable three letters
            wide = tf.cast(points, tf.int64)
            composes, composed = _find(table, wide * 2**21 + ahead(wide, 1))
            composes &= rows == ahead(rows, 1)
            kept = places(~ahead(composes, -1))
            points, rows = tf.gather(tf.where(composes, composed, points), kept), tf.gather(rows, kept)
    splits = tf.searchsorted(rows, tf.range(tf.size(splits)))
    return tf.raw_ops.UnicodeEncode(input_values=points, input_splits=splits, output_encoding="UTF-8")


MAX_PIECES = 16
LAST_KEY = 2**62
"""Above every word's key."""
_APART = r"[\p{P}!-/:-@\[-`{-~\x{3400}-\x{4dbf}\x{4e00}-\x{9fff}\x{f900}-\x{faff}\x{20000}-\x{2fa1f}]"
"""Punctuation and ideographs, each of which BERT takes for a word."""


def pack_strings(strings: Sequence[bytes]) -> np.ndarray:
    """Return words as one array of bytes, which can be stored without pickling."""
    return np.frombuffer(b"".join(string + b"\n" for string in strings), np.uint8)


def unpack_strings(packed: np.ndarray) -> list[bytes]:
    """Undo `pack_strings`."""
    return packed.tobytes().split(b"\n")[:-1]


def hashed(words: tf.Tensor | Sequence[bytes]) -> tf.Tensor:
    """Return a key for each word. A model stores these, and never a word of its training texts."""
    return tf.strings.to_hash_bucket_fast(tf.convert_to_tensor(words, tf.string), LAST_KEY)


class WordTable:
    """Gives each word the first index of its key among some, and any other -1."""

    def __init__(self, keys: tf.Tensor | np.ndarray) -> None:
        keys, firsts = np.unique(keys, return_index=True)
        self.keys = tf.Variable(np.append(keys, LAST_KEY), trainable=False)
        self.numbers = tf.Variable(np.append(firsts, -1).astype(np.int32), trainable=False)

    def lookup(self, words: tf.Tensor) -> tf.Tensor:
        """Return int32 of the same shape."""
        keys = hashed(words)
        place = tf.reshape(tf.searchsorted(self.keys, tf.reshape(keys, [-1])), tf.shape(keys))
        return tf.where(tf.gather(self.keys, place) == keys, tf.gather(self.numbers, place), -1)


def by_word(pieces: tf.Tensor, rows: tf.Tensor, words: tf.Tensor) -> tf.Tensor:
    """Lay flat `pieces` of the words `rows` out as `[words, MAX_PIECES]`, padded with -1."""
    ragged = tf.RaggedTensor.from_value_rowids(pieces, rows, tf.cast(words, rows.dtype), validate=False)
    return ragged.to_tensor(-1, shape=[None, MAX_PIECES])


class WordPieces:
    """Splits words greedily into the longest pieces of a vocabulary.

    Pieces that continue a word start with `##`. A vocabulary with none of those holds whole words.
    """

    def __init__(self, pieces: Sequence[bytes], strip_accents: bool) -> None:
        self.table = WordTable(hashed(pieces))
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


_UNKNOWN_PENALTY = 10.0


class Unigrams:
    """Splits words into the pieces whose `scores` have the highest sum."""

    def __init__(self, pieces: Sequence[bytes], scores: np.ndarray) -> None:
        self.table = WordTable(hashed(pieces))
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
