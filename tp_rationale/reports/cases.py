"""The test texts as the report lists them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tp_rationale.inference.results import Explanation
from tp_rationale.reports.examples import room_for, spread
from tp_rationale.reports.facets import Facets, facets_of
from tp_rationale.reports.tallies import Tally

MOST_TEXTS = 20_000
MOST_CHARACTERS = 6_000_000


class Case(NamedTuple):
    """An explanation beside the truth."""

    explanation: Explanation
    facets: Facets
    corrections: dict[str, list[str]]
    """By heading: the true labels that it missed, the tags that it got wrong, and the true ratings."""


def cases_of(tallies: Sequence[Tally], explanations: Sequence[Explanation]) -> list[Case]:
    """Return a case for each test text. It is wrong if any of its answers is."""
    cases = [Case(each, facets_of(each) | {"true": []}, {}) for each in explanations]
    for tally in tallies:
        for row, case in enumerate(cases):
            if tally.true_classes[row] >= 0:
                case.facets["true"].append(tally.classes[tally.true_classes[row]])
            if correction := tally.correction(row):
                case.corrections.setdefault(correction[0], []).append(correction[1])
    known, wrong, suspect = (_any(tallies, name) for name in ("known", "wrong", "suspect"))
    for name, rows in (("wrong", wrong), ("right", known & ~wrong), ("suspect", suspect)):
        for row in np.flatnonzero(rows).tolist():
            cases[row].facets["show"].append(name)
    return cases


def chosen_rows(tallies: Sequence[Tally], explanations: Sequence[Explanation]) -> list[int]:
    """Return as many texts as a page can hold: the gravest mistakes first, then a spread of the others."""
    wrong = _any(tallies, "wrong")
    gravity = np.max([each.gravity * np.where(wrong, each.wrong, each.known) for each in tallies], axis=0)
    rows = np.lexsort((-gravity, ~wrong)).tolist()
    return spread(rows, int(wrong.sum()), room_for(explanations, MOST_TEXTS, MOST_CHARACTERS))


def _any(tallies: Sequence[Tally], name: str) -> np.ndarray:
    return np.any([getattr(each, name) for each in tallies], axis=0)
