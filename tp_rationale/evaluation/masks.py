"""Rationales as masks over words, and other masks of the same size."""

import re
from collections.abc import Sequence

import numpy as np

Masks = Sequence[np.ndarray | None]
"""For each text, a bool for each word: whether it is in the rationale. None is an answer from the whole text."""
_SOLID = re.compile(r"\S")


def with_spans(masks: Masks) -> np.ndarray:
    """Return the indices of the texts that were answered from spans."""
    return np.flatnonzero([mask is not None for mask in masks])


def filled(masks: Masks, lengths: Sequence[int] | np.ndarray) -> list[np.ndarray]:
    """Return the masks with every word selected where the answer came from the whole text."""
    return [
        np.ones(length, bool) if mask is None else mask for mask, length in zip(masks, lengths, strict=True)
    ]


def highest(values: Sequence[np.ndarray], like: Masks) -> Masks:
    """Select each text's words of the highest value, as many as its mask in `like` selects."""
    return [
        None if mask is None else np.argsort(np.argsort(-value, kind="stable")) < np.count_nonzero(mask)
        for value, mask in zip(values, like, strict=True)
    ]


def random_masks(like: Masks) -> Masks:
    """Select random words, as many in each text as `like` does, and the same ones at every call."""
    generator = np.random.default_rng(0)
    return [None if mask is None else generator.permutation(mask) for mask in like]


def complements(masks: Masks) -> Masks:
    """Select the words that `masks` leave out. A text with no rationale to take away stays whole."""
    return [None if mask is None else np.logical_not(mask) for mask in masks]


def spans_of(mask: np.ndarray | None, offsets: np.ndarray) -> list[tuple[int, int]] | None:
    """Return a mask's pieces as offsets, given its words' `[words, 2]`."""
    if mask is None:
        return None
    edges = np.flatnonzero(np.diff(mask, prepend=False, append=False))
    return list(zip(offsets[edges[::2], 0].tolist(), offsets[edges[1::2] - 1, 1].tolist(), strict=True))


def words_alone(text: str, offsets: np.ndarray) -> str:
    """Return a text with spaces for all that is not read: entities' tags, ignored text, and what is past the limit."""
    starts, ends = offsets.T.tolist()
    if sum(ends) - sum(starts) == sum(map(len, text.split())):
        return text
    gaps = zip([0, *ends], [*starts, len(text)], [*ends, len(text)], strict=True)
    return "".join(_SOLID.sub(" ", text[after:start]) + text[start:end] for after, start, end in gaps)
