"""A pretrained tokenizer's normalisation in core ops, which have none of their own: tables of code points."""

import functools
import unicodedata
from collections.abc import Sequence

import numpy as np
import tensorflow as tf

from tp_rationale.text.flat import ahead, places
from tp_rationale.text.vocabulary import Normalizer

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
