"""Many texts, tokenized once and held as flat arrays."""

import functools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import tensorflow as tf

from tp_rationale.text.encoding import utf8
from tp_rationale.text.tokenizer import Tokens, tokenize

_CHUNK_BYTES = 500_000


@dataclass
class Corpus:
    """`N` words of some texts. A per-word array of the same order is called *flat*."""

    types: list[bytes]
    """The distinct words. The first is empty: it is the blank."""
    ids: np.ndarray  # int32 [N], into `types`
    offsets: np.ndarray  # int32 [N, 2]
    opens_sentence: np.ndarray  # bool [N]
    distances: np.ndarray  # int8 [N, 2]
    lengths: np.ndarray  # int32 [texts]
    truncated: np.ndarray  # bool [texts]

    def __len__(self) -> int:
        return len(self.lengths)

    @functools.cached_property
    def firsts(self) -> np.ndarray:
        """The flat index of each text's first word."""
        return np.cumsum(self.lengths, dtype=np.int64) - self.lengths

    @property
    def rows(self) -> np.ndarray:
        """The text that each word belongs to."""
        return np.repeat(np.arange(len(self), dtype=np.int32), self.lengths)

    def grid(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return `[rows, longest]` flat indices of some texts' words, and which of them are not padding."""
        lengths = self.lengths[rows]
        position = np.arange(max(lengths.max(), 1))
        valid = position < lengths[:, None]
        return (self.firsts[rows][:, None] + position) * valid, valid

    def pad(self, flat: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """Return `[rows, longest, ...]` values of a flat array, padded with zeros."""
        index, valid = self.grid(rows)
        padded = np.zeros(valid.shape + flat.shape[1:], flat.dtype)
        padded[valid] = flat[index[valid]]
        return padded

    def per_text(self, flat: np.ndarray) -> list[np.ndarray]:
        """Split a flat array into one array a text."""
        return np.split(flat, self.firsts[1:])

    def take(self, rows: np.ndarray) -> "Corpus":
        """Return the corpus of some of the texts."""
        lengths = self.lengths[rows]
        index = np.repeat(self.firsts[rows] - (np.cumsum(lengths) - lengths), lengths) + np.arange(
            lengths.sum()
        )
        flat = (self.ids, self.offsets, self.opens_sentence, self.distances)
        ids, offsets, opens_sentence, distances = (values[index] for values in flat)
        return Corpus(self.types, ids, offsets, opens_sentence, distances, lengths, self.truncated[rows])


@functools.cache
def _tokenizer(max_length: int, entities: bool) -> Callable[[tf.Tensor], tuple[Tokens, tf.Tensor]]:
    def run(texts: tf.Tensor) -> tuple[Tokens, tf.Tensor]:
        tokens = tokenize(texts, max_length, entities)
        distinct, back = tf.unique(tokens.words)
        return tokens._replace(words=distinct), back

    return tf.function(run, input_signature=[tf.TensorSpec([None], tf.string)], autograph=False)


def _chunks(texts: Sequence[str]) -> Iterator[list[bytes]]:
    chunk: list[bytes] = []
    size = 0
    for text in texts:
        chunk.append(utf8(text))
        size += len(chunk[-1])
        if size > _CHUNK_BYTES:
            yield chunk
            chunk, size = [], 0
    yield chunk


def tokenize_corpus(texts: Sequence[str], max_length: int, entities: bool = False) -> Corpus:
    """Tokenize texts with the same graph that an export holds."""
    numbers = {b"": 0}
    parts = []
    for chunk in _chunks(texts):
        tokens, back = _tokenizer(max_length, entities)(tf.constant(chunk, tf.string))
        known = np.array([numbers.setdefault(word, len(numbers)) for word in tokens.words.numpy()], np.int32)
        parts.append(
            (
                known[back.numpy()],
                tokens.offsets.numpy(),
                tokens.opens_sentence.numpy(),
                tokens.distances.numpy().clip(-127, 127).astype(np.int8),
                tokens.lengths.numpy(),
                tokens.truncated.numpy(),
            )
        )
    return Corpus(list(numbers), *(np.concatenate(column) for column in zip(*parts, strict=True)))
