"""Test texts and phrases as plain lists, for views of your own. The report's are in `cases.py` and `phrases.py`."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from tp_rationale.evaluation.kinds import Scorer, part_for
from tp_rationale.examples import ONLY
from tp_rationale.inference.results import Explanation

MOST_EXAMPLES = 1000
MOST_CHARACTERS = 3_000_000
PHRASES_A_CLASS = 8
LONGEST_PHRASE = 80
LONGEST_WHOLE_SPAN = 5
_EDGES = " .,;:"

Item = TypeVar("Item")
Truth = str | float | Mapping[str, str | float | None]
"""A text's label or rating, or with several targets the same by name."""


@dataclass(frozen=True)
class Case:
    """An explanation beside the truth."""

    explanation: Explanation
    wrong: bool
    """Whether a label is mistaken or missing. A rating is never simply wrong."""
    gravity: float
    """The model's confidence, or the size of its error on a rating."""
    corrections: list[str]
    """The true labels that it missed, and the true ratings."""
    classes: set[str]
    """The classes and tags that it has or was given, as `class_names` writes them."""


def class_names(scorers: Mapping[str, Scorer]) -> list[str]:
    """Return the classes and tags that the examples can be filtered by."""
    return [
        scorer.titled(name, scorer.labels[each])
        for name, scorer in scorers.items()
        for each in scorer.f1_classes()
    ]


def _case(scorers: Mapping[str, Scorer], explanation: Explanation, truth: Truth) -> Case:
    truths: Mapping[str, Any] = truth if isinstance(truth, Mapping) else {ONLY: truth}
    verdicts, corrections, classes = [], [], set()
    for name, scorer in scorers.items():
        if truths[name] is not None:
            own = part_for(explanation, name)
            verdicts.append(scorer.judge(own, truths[name]))
            if own.label != truths[name]:
                corrections.append(f"{name} = " * bool(name) + scorer.written(truths[name]))
            classes |= {scorer.titled(name, str(label)) for label in (truths[name], own.label)}
    return Case(explanation, *max(verdicts, default=(False, 0.0)), corrections, classes)


def chosen_cases(
    scorers: Mapping[str, Scorer], explanations: Sequence[Explanation], truths: Sequence[Truth]
) -> list[Case]:
    """Return as many cases as a page can hold: the gravest mistakes first, then a spread of the others."""
    cases = [_case(scorers, *pair) for pair in zip(explanations, truths, strict=True)]
    cases.sort(key=lambda case: (not case.wrong, -case.gravity))
    room = room_for(explanations, MOST_EXAMPLES, MOST_CHARACTERS)
    return spread(cases, sum(case.wrong for case in cases) or room // 2, room)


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


def common_phrases(
    scorers: Mapping[str, Scorer], explanations: Sequence[Explanation]
) -> dict[str, list[tuple[str, int]]]:
    """Return for each answer its commonest phrases, with the number of texts that have each.

    Ratings are split at their mean into two groups.
    """
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for name, scorer in scorers.items():
        if marked := [own for each in explanations if (own := part_for(each, name)).evidence]:
            for each, group in zip(marked, scorer.groups(scorer.decide(scorer.outputs(marked))), strict=True):
                phrases = dict.fromkeys(phrase for span in each.evidence for phrase in _phrases(span.text))
                counts[scorer.titled(name, str(group))].update(phrases.keys())
    return {
        group: [(_shortened(phrase), count) for phrase, count in counts[group].most_common(PHRASES_A_CLASS)]
        for group in sorted(counts)
    }


def _phrases(span: str) -> list[str]:
    """Return a span without the punctuation at its ends. A long one never recurs, so give its word triples."""
    words = (span.lower().strip(_EDGES) or span).split()
    if len(words) <= LONGEST_WHOLE_SPAN:
        return [" ".join(words)]
    triples = [" ".join(words[start : start + 3]) for start in range(len(words) - 2)]
    return [triple.strip(_EDGES) or triple for triple in triples]


def _shortened(phrase: str) -> str:
    return phrase if len(phrase) <= LONGEST_PHRASE else phrase[: LONGEST_PHRASE - 1] + "…"
