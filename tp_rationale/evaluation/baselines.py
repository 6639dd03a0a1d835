"""Other selections of the same size, for the cases that a method answers from spans."""

import numpy as np

from tp_rationale.evaluation.cases import MaskedCases, TokenizedSplit
from tp_rationale.store.reading import read_units
from tp_rationale.store.stored import StoredModel
from tp_rationale.text.units import OPENS_UNIT

Rationales = dict[str, MaskedCases]
"""By split. `support` has the spans of `test` that speak for the answer, if a model also shows others."""


def _highest(cases: MaskedCases, scores: np.ndarray, units: np.ndarray) -> MaskedCases:
    """Select each case's best `units` by their words' flat `scores`, up to as many words as it has now."""
    corpus, sizes = cases.corpus, np.bincount(units)[units]
    order = np.lexsort((units, -(np.bincount(units, scores)[units] / sizes), corpus.rows))
    rank = np.argsort(order) - corpus.firsts[corpus.rows]
    middle = np.bincount(units, rank)[units] / sizes
    return cases.with_mask((middle < cases.counts[corpus.rows]) | (middle == (sizes - 1) / 2))


def _units(cases: MaskedCases) -> np.ndarray:
    return np.cumsum(cases.corpus.roles & OPENS_UNIT > 0)


def at_random(cases: MaskedCases, phrases: bool) -> MaskedCases:
    """Select random words, or random `phrases`."""
    units = _units(cases) if phrases else np.arange(len(cases.mask))
    return _highest(cases, np.random.default_rng(0).random(len(units) + 1)[units], units)


def before_the_game(model: StoredModel, split: TokenizedSplit, cases: MaskedCases) -> MaskedCases:
    """Select as a generator of words did after pre-training."""
    read, lengths = read_units(model, split.texts), split.corpus.lengths
    logits = [
        read[row]["logits"][: lengths[row], which]
        for row, which in zip(cases.owners, cases.which, strict=True)
    ]
    return _highest(cases, np.concatenate([np.zeros(0), *logits]), _units(cases))
