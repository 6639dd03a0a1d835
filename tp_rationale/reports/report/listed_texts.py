"""The test texts as the report lists them."""

from collections.abc import Sequence
from typing import NamedTuple, TypeVar

import numpy as np

from tp_rationale.attribution.occlusion import add_weights, extended
from tp_rationale.inference.results import Explanation, Explanations
from tp_rationale.reports.facets import Facets, facets_of
from tp_rationale.reports.report.tallies import Tally
from tp_rationale.store.stored import StoredModel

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


Item = TypeVar("Item")


def room_for(explanations: Sequence[Explanation], texts: int, characters: int) -> int:
    """Return how many texts of the usual length stay within both limits."""
    total = sum(len(explanation.text) for explanation in explanations)
    return max(1, min(texts, characters * len(explanations) // max(total, 1)))


def spread(ranked: list[Item], mistakes: int, room: int) -> list[Item]:
    """Return `room` items: the leading `mistakes`, up to half of the room, and then others at even steps."""
    if len(ranked) <= room:
        return ranked
    others = ranked[mistakes:]
    first = ranked[: min(mistakes, max(room // 2, room - len(others)))]
    left = room - len(first)
    return first + [others[index * len(others) // left] for index in range(left)]


MOST_WEIGHED = 2_000
_MOST_CHARACTERS, _MOST_ENCODED = 5_000_000, 300_000
"""How much the predictor reads again, without and with a pretrained encoder."""


def first_weighed(model: StoredModel, explanations: Sequence[Explanation]) -> Explanations:
    """Return the first explanations with their weights. A rationale is read once more for each of its spans."""
    if model.reads_phrases:
        return Explanations(explanations[:MOST_WEIGHED])
    costs = [
        (len(each.evidence) + 1) * sum(len(span.text) for span in each.evidence)
        for each in explanations[:MOST_WEIGHED]
    ]
    most = _MOST_ENCODED if model.metadata.get("encoders") else _MOST_CHARACTERS
    first = explanations[: int(np.searchsorted(np.cumsum(costs), most, "right"))]
    return extended(model, Explanations(first), [add_weights])
