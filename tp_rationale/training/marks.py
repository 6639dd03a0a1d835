"""People's marks as arrays. A mark says that words are evidence; its absence says much less."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from tp_rationale.examples import Example
from tp_rationale.messages import counted
from tp_rationale.settings.defaults import clipped_mean
from tp_rationale.targets import Targets
from tp_rationale.text.corpus import mask_of
from tp_rationale.text.units import OPENS_UNIT
from tp_rationale.training.cases import Texts

_ENOUGH = 20


def with_marks(targets: Targets, texts: Texts, examples: Sequence[Example]) -> Texts:
    """Return the texts with their marks. A mark grows to whole units, and a default class has no evidence to mark."""
    corpus, marks = texts.corpus, np.full(texts.known.shape, None, object)
    wanted = texts.known & ~targets.is_default(texts.truth, np.arange(len(targets)))
    for row, number in zip(*np.nonzero(wanted), strict=True):
        if spans := examples[texts.examples[row]].marked(targets[number].name):
            own = slice(corpus.firsts[row], corpus.firsts[row] + corpus.lengths[row])
            units = np.cumsum(corpus.roles[own] & OPENS_UNIT > 0)
            mask = np.isin(units, units[mask_of(corpus.offsets[own], spans)])
            marks[row, number] = mask if mask.any() else None
    return replace(texts, marks=marks)


def marked_words(texts: Texts) -> float:
    """Return how many words people mark for one answer on average, or 0 if too few are marked to tell."""
    if texts.marks is None or texts.marked.sum() < _ENOUGH:
        return 0.0
    masks = texts.marks[texts.marked]
    return float(np.concatenate(masks).mean()) * clipped_mean(np.array(list(map(len, masks))))


def describe_marks(texts: Texts, examples: Sequence[Example]) -> str:
    """Say how many rows' marks are learnt, and why others are not."""
    given = sum(bool(each.rationale or any((each.marks or {}).values())) for each in examples)
    used = int(texts.marked.any(axis=1).sum())
    rest = (
        f" Those of {given - used:,} more are not used: their answer is missing or rests on the absence of evidence, "
        "or the marked words are ignored or beyond max_length."
    )
    return f"Learning from the marks of {counted(used, 'row')}.{rest * (given > used)}"
