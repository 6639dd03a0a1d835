"""Many texts, tokenized once and held as flat arrays."""

import functools
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import tensorflow as tf

from tp_rationale.text.characters import chunks
from tp_rationale.text.reading import Reading
from tp_rationale.text.units import OPENS_UNIT

_FLAT = ("ids", "form_ids", "offsets", "opens_sentence", "distances", "roles")


@dataclass
class Corpus:
    """`N` words of some texts. A per-word array of the same order is called *flat*."""

    types: list[bytes]
    """The distinct words. The first is empty: it is the blank."""
    forms: list[bytes]
    """The distinct words as they were typed, which a transformer's pieces depend on."""
    form_types: np.ndarray  # int32 [forms], into `types`
    ids: np.ndarray  # int32 [N], into `types`
    form_ids: np.ndarray  # int32 [N], into `forms`
    offsets: np.ndarray  # int32 [N, 2]
    opens_sentence: np.ndarray  # bool [N]
    distances: np.ndarray  # int8 [N, 2]
    roles: np.ndarray  # int8 [N], of `text.units`
    lengths: np.ndarray  # int32 [texts]
    truncated: np.ndarray  # bool [texts]

    def __len__(self) -> int:
        return len(self.lengths)

    @functools.cached_property
    def firsts(self) -> np.ndarray:
        """The flat index of each text's first word."""
        return np.cumsum(self.lengths, dtype=np.int64) - self.lengths

    @functools.cached_property
    def rows(self) -> np.ndarray:
        """The text that each word belongs to."""
        return np.repeat(np.arange(len(self), dtype=np.int32), self.lengths)

    def grid(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return `[rows, longest]` flat indices of some texts' words, and which of them are not padding."""
        lengths = self.lengths[rows]
        position = np.arange(max(lengths.max(), 1))
        valid = position < lengths[:, None]
        return (self.firsts[rows][:, None] + position) * valid, valid

    def pad(self, flat: np.ndarray, rows: np.ndarray, padding: int = 0) -> np.ndarray:
        """Return `[rows, longest, ...]` values of a flat array."""
        index, valid = self.grid(rows)
        padded = np.full(valid.shape + flat.shape[1:], padding, flat.dtype)
        padded[valid] = flat[index[valid]]
        return padded

    def per_text(self, flat: np.ndarray) -> list[np.ndarray]:
        """Split a flat array into one array a text."""
        return np.split(flat, self.firsts[1:])

    def places(self, rows: np.ndarray) -> np.ndarray:
        """Return the flat indices of some texts' words."""
        lengths = self.lengths[rows]
        return np.repeat(self.firsts[rows] - (np.cumsum(lengths) - lengths), lengths) + np.arange(
            lengths.sum()
        )

    def take(self, rows: np.ndarray) -> "Corpus":
        """Return the corpus of some of the texts."""
        places = self.places(rows)
        flat = {name: getattr(self, name)[places] for name in _FLAT}
        return replace(self, **flat, lengths=self.lengths[rows], truncated=self.truncated[rows])

    def units(self) -> "Corpus":
        """Return the corpus in which each unit is a text of its own."""
        lengths = np.diff(np.flatnonzero(self.roles & OPENS_UNIT), append=len(self.ids)).astype(np.int32)
        return replace(self, lengths=lengths, truncated=np.zeros(len(lengths), bool))

    def as_typed(self) -> list[bytes]:
        """Return each text's words as they were typed."""
        forms = np.array(self.forms, object)[self.form_ids]
        return [b"".join(own).strip() for own in self.per_text(forms)][: len(self)]

    def word_lists(self) -> list[list[str]]:
        """Return each text's folded words."""
        types = np.array([word.decode() for word in self.types], object)
        return [words.tolist() for words in self.per_text(types[self.ids])]

    def word_counts(self) -> Counter[str]:
        """Return how often each word occurs."""
        counts = np.bincount(self.ids, minlength=len(self.types)).tolist()
        return Counter(
            {word.decode(): count for word, count in zip(self.types, counts, strict=True) if count}
        )


def distinct_forms(forms: tf.Tensor, words: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
    """Return the distinct `forms`, the folded word of each, and each token's place among them."""
    distinct, back = tf.unique(forms)
    firsts = tf.math.unsorted_segment_min(tf.range(tf.size(back)), back, tf.size(distinct))
    return distinct, tf.gather(words, firsts), back


def tokenize_corpus(texts: Sequence[str], reading: Reading) -> Corpus:
    """Tokenize texts with the same graph that an export holds."""
    types, forms, parts = {b"": 0}, {(b"", 0): 0}, []
    for chunk in chunks(texts):
        tokens, roles = reading(tf.constant(chunk, tf.string))
        typed, words, back = distinct_forms(tokens.forms, tokens.words)
        ids = [types.setdefault(word, len(types)) for word in words.numpy()]
        form_ids = [forms.setdefault(pair, len(forms)) for pair in zip(typed.numpy(), ids, strict=True)]
        parts.append(
            (
                np.array(ids, np.int32)[back.numpy()],
                np.array(form_ids, np.int32)[back.numpy()],
                tokens.offsets.numpy(),
                tokens.opens_sentence.numpy(),
                tokens.distances.numpy().clip(-127, 127).astype(np.int8),
                roles.numpy().astype(np.int8),
                tokens.lengths.numpy(),
                tokens.truncated.numpy(),
            )
        )
    columns = (np.concatenate(column) for column in zip(*parts, strict=True))
    form_types = np.array([number for _, number in forms], np.int32)
    return Corpus(list(types), [form for form, _ in forms], form_types, *columns)


def offsets_of(offsets: np.ndarray, places: np.ndarray) -> list[tuple[int, int]]:
    """Return the spans of the words at some sorted `places` of `offsets [words, 2]`. Neighbours make one."""
    runs = np.split(places, np.flatnonzero(np.diff(places) > 1) + 1) if len(places) else []
    return [(int(offsets[run[0], 0]), int(offsets[run[-1], 1])) for run in runs]


def mask_of(offsets: np.ndarray, spans: Sequence[tuple[int, int]]) -> np.ndarray:
    """Say of each word at `offsets [words, 2]` whether the spans cover at least half of it."""
    covered = np.zeros(len(offsets), np.int64)
    reached = 0
    for start, end in sorted(spans):  # what two spans share counts once
        covered += np.maximum(
            np.minimum(offsets[:, 1], end) - np.maximum(offsets[:, 0], max(start, reached)), 0
        )
        reached = max(reached, end)
    return 2 * covered >= offsets[:, 1] - offsets[:, 0]
