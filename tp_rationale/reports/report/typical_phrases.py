"""The marked phrases that set each answer apart.

A text counts for a phrase when it got that answer, and a span that is not against it holds the phrase's words in a row.
"""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from tp_rationale.evaluation.audit.span_reading import TYPED, SpanReader, language_of
from tp_rationale.reports.facets import class_name
from tp_rationale.reports.report.links import Count, Lists
from tp_rationale.reports.report.tallies import Tally
from tp_rationale.text.characters import fold

PHRASES_A_CLASS = 8
FEWEST_TEXTS = 2
MOST_WORDS, LONGEST = 3, 80
_BONUS_A_WORD = 0.15
"""So that `charged twice` stands for `charged` when the two are marked in much the same texts."""
_REPEATED = 0.7
"""A phrase adds nothing when this share of its texts already count for a better one with a word in common."""
_BEFORE_CLITIC = re.compile(r"(?<=\w)\s+(?=(?:n['’`´]t|['’`´](?:s|d|m|ll|re|ve))\b)", re.IGNORECASE)
"""The space in `did n't` and `it 's`, as data that comes tokenized has them."""

Words = tuple[str, ...]


class Phrase(NamedTuple):
    """A phrase as it was first typed, in lower case, and the texts that count for it."""

    typed: str
    rows: set[int]


def phrase_counts(tallies: Sequence[Tally], lists: Lists) -> dict[str, list[tuple[str, Count]]]:
    """Return each answer's telling phrases, with the texts that count for them."""
    makers = {
        class_name(each.name, str(group)): lists.about(each.name)
        for each in tallies
        for group in set(each.groups[each.marked])
    }
    return {
        answer: [
            (typed, makers[answer].count(f"Answered {answer}, with “{typed}” marked", rows, typed))
            for typed, rows in found
        ]
        for answer, found in telling_phrases(tallies).items()
    }


def telling_phrases(tallies: Sequence[Tally]) -> dict[str, list[Phrase]]:
    """Return the phrases of each answer that has any: those marked often for it, and seldom for the others."""
    reader = SpanReader(language_of(each.text for each in tallies[0].parts[:300]))
    found: dict[str, dict[Words, Phrase]] = defaultdict(dict)
    texts: Counter[str] = Counter()
    for tally in tallies:
        own: Counter[str] = Counter()
        for row in np.flatnonzero(tally.marked).tolist():
            part = tally.parts[row]
            if evidence := part.support:
                own[answer := class_name(tally.name, str(tally.groups[row]))] += 1
                for words, typed in (each for span in evidence for each in _phrases(span.text, reader)):
                    found[answer].setdefault(words, Phrase(typed, set())).rows.add(row)
        texts.update(dict(own.most_common()))
    usual: dict[Words, float] = defaultdict(float)
    total = texts.total()
    for phrases in found.values():
        for words, phrase in phrases.items():
            usual[words] += len(phrase.rows) / total
    best = {answer: _best(found[answer], count, usual) for answer, count in texts.items()}
    return {answer: phrases for answer, phrases in best.items() if phrases}


def _phrases(span: str, reader: SpanReader) -> Iterator[tuple[Words, str]]:
    """Yield each short run of words that neither begins nor ends with filler, and crosses no punctuation."""
    span = _BEFORE_CLITIC.sub("", span)
    tokens = list(TYPED.finditer(span))
    words, small = [fold(each[0]) for each in tokens], [reader.is_filler(each) for each in tokens]
    for first in range(len(tokens)):
        for last in range(first, first if small[first] else min(first + MOST_WORDS, len(tokens))):
            typed = span[tokens[first].start() : tokens[last].end()]
            if len(typed) > LONGEST or (small[last] and not tokens[last]["word"]):
                break
            if not small[last] and not (len(typed) == 1 and typed.isascii()):  # as the n of `do n ' t`
                yield tuple(words[first : last + 1]), " ".join(typed.lower().split())


def _best(phrases: dict[Words, Phrase], texts: int, usual: dict[Words, float]) -> list[Phrase]:
    """Rank by count times log lift, which is the phrase's part in a G-test. With one answer, counts decide."""
    merits = {
        words: count
        * (1e-6 + math.log(count / texts / usual[words]))
        * (1 + _BONUS_A_WORD * (len(words) - 1))
        for words, phrase in phrases.items()
        if (count := len(phrase.rows)) >= FEWEST_TEXTS
    }
    kept: dict[Words, Phrase] = {}
    for words in sorted(merits, key=lambda words: -merits[words]):
        if len(kept) == PHRASES_A_CLASS or merits[words] <= 0:
            break
        rows = phrases[words].rows
        if not any(
            set(words) & set(better) and len(rows & phrase.rows) >= _REPEATED * len(rows)
            for better, phrase in kept.items()
        ):
            kept[words] = phrases[words]
    return list(kept.values())
