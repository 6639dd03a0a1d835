"""Which of the candidates for ignoring predict the answer."""

import math
import re
import statistics
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from tp_rationale.data.ignorable import FEWEST_TEXTS, MOST_SUGGESTED, Candidate, find_candidates
from tp_rationale.examples import Example, Question
from tp_rationale.messages import counted, quoted

_CHANCE = 0.001
_LEAST_GAP, _LEAST_DEVIATIONS = 0.2, 0.5
"""In the share of a class, and in a rating."""
_LEAST_HARMLESS_SHARE = 0.01
_VARYING = re.compile(r"\d+|(?<=\w)/.*")


class _Lean(NamedTuple):
    """How some rows' answers differ from the others'."""

    surprise: float
    """Minus the logarithm of a bound on the chance of so large a difference."""
    words: str


def suggest_ignoring(examples: Sequence[Example], questions: Sequence[Question]) -> list[dict[str, Any]]:
    """Return the candidates with whether each predicts an answer. Those that do come first."""
    candidates = find_candidates([example.text for example in examples])
    answers = [_Answers(examples, question) for question in questions] if candidates else []
    found: list[dict[str, Any]] = []
    for candidate in candidates:
        groups = _groups(candidate)
        bar = math.log(len(groups) * sum(len(each.counts) for each in answers) / _CHANCE)
        leans = [
            (lean, name) for name, rows in groups.items() for each in answers for lean in each.leans(rows)
        ]
        lean, name = max(leans, default=(_Lean(0, ""), ""))
        predicts, count = lean.surprise > bar, len(candidate.found)
        sentence = f"{candidate.subject}: in {counted(count, 'text')} ({count / len(examples):.0%})"
        if predicts:
            which = f"of the {len(groups[name]):,} with {quoted(name)}," if name else "of those,"
            sentence += f". That predicts the label: {which} {lean.words}."
        else:
            sentence += ". No sign that this predicts the label."
        if predicts or count >= _LEAST_HARMLESS_SHARE * len(examples):
            found.append(candidate.describe() | {"predicts_label": predicts, "sentence": sentence})
    return sorted(found, key=lambda each: (not each["predicts_label"], -each["texts"]))[:MOST_SUGGESTED]


def _groups(candidate: Candidate) -> dict[str, set[int]]:
    """Return the rows that have a candidate, and those of each common form of it: a handle, a site, a prefix."""
    forms = defaultdict(set)
    for row, matches in candidate.found.items():
        for match in matches:
            forms[_VARYING.sub("…", " ".join(match[0].casefold().split()))].add(row)
    common = {form: rows for form, rows in forms.items() if FEWEST_TEXTS <= len(rows) < len(candidate.found)}
    return common | {"": set(candidate.found)}


class _Answers:
    """The rows' answers to one question."""

    def __init__(self, examples: Sequence[Example], question: Question) -> None:
        self._question = question
        self._given: dict[int, Any] = {
            row: answer for row, each in enumerate(examples) if (answer := each.answer(question)) is not None
        }
        self.counts = Counter(self._given.values())
        rated = question.kind == "rating" and self._given
        self._sum = sum(self._given.values()) if rated else 0.0
        self._spread = statistics.pstdev(self._given.values()) if rated else 0.0

    def leans(self, rows: set[int]) -> Iterator[_Lean]:
        """Yield each way in which the answers of some rows are far from those of the rest."""
        own, name = [self._given[row] for row in rows if row in self._given], self._question.name
        others, of = len(self._given) - len(own), f" for {quoted(name)}" if name else ""
        if min(len(own), others) < FEWEST_TEXTS:
            return
        if self._question.kind == "rating":
            mean, elsewhere = sum(own) / len(own), (self._sum - sum(own)) / others
            if self._spread and (gap := abs(mean - elsewhere) / self._spread) > _LEAST_DEVIATIONS:
                yield _Lean(
                    gap**2 / (2 / len(own) + 2 / others),
                    f"the mean rating{of} is {mean:.3g}, against {elsewhere:.3g} for the rest",
                )
            return
        for label, count in Counter(own).items():
            outside, usual = self.counts[label] - count, self.counts[label] / len(self._given)
            share, elsewhere = count / len(own), outside / others
            if share - elsewhere > _LEAST_GAP:
                yield _Lean(
                    len(own) * _divergence(share, usual) + others * _divergence(elsewhere, usual),
                    f"{share:.0%} are {quoted(label)}{of}, against {elsewhere:.0%} of the rest",
                )


def _divergence(share: float, usual: float) -> float:
    return sum(p * math.log(p / q) for p, q in ((share, usual), (1 - share, 1 - usual)) if p)
