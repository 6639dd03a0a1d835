"""Handles, links and signatures on which the rationales lean, with the flag that ignores each."""

from collections.abc import Sequence
from typing import Any

from tp_rationale.evaluation.masks import spans_of, words_alone
from tp_rationale.evaluation.observations import Observations
from tp_rationale.messages import counted
from tp_rationale.text.ignoring.candidates import FEWEST_TEXTS, MOST_SUGGESTED, find_candidates

_LEAST_SHARE = 0.1
"""Of the texts that have a candidate. A long phrase of evidence takes one in now and then."""


def suggest_ignoring(targets: Sequence[Observations]) -> list[dict[str, Any]]:
    """Return the candidates that rationales hold, each with the test `rows` in which some target's does."""
    test = targets[0].test
    suggestions: list[dict[str, Any]] = []
    for candidate in find_candidates(list(map(words_alone, test.texts, test.offsets))):
        rows = [
            row
            for row, matches in candidate.found.items()
            if any(
                start < match.end() and match.start() < end
                for each in targets
                for start, end in spans_of(each.method.masks[row], test.offsets[row]) or ()
                for match in matches
            )
        ]
        if len(rows) >= max(FEWEST_TEXTS, _LEAST_SHARE * len(candidate.found)):
            texts = counted(len(candidate.found), "text")
            sentence = f"{candidate.subject}: in {texts}, and in the rationale of {len(rows):,} of them."
            suggestions.append(
                candidate.describe() | {"selected": len(rows), "rows": rows, "sentence": sentence}
            )
    return sorted(suggestions, key=lambda each: -each["selected"])[:MOST_SUGGESTED]
