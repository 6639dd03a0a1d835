"""The queue as one page, on which a person corrects it."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from typing import Any

from tp_rationale.examples import YES
from tp_rationale.inference import highlighting
from tp_rationale.reports.pages import template
from tp_rationale.review.items import Answer, Item, Range, supporting
from tp_rationale.targets import Targets

_LIKELIEST = 5


def render_page(
    items: Sequence[Item],
    targets: Targets,
    choices: Sequence[list[Any]],
    ranges: Mapping[str, Range | None] | None = None,
) -> str:
    """Return the page. Its script finds each target by its number, and takes a rating only within its range."""
    ranges = ranges or {}
    queue = {
        "shape": "labels" if targets.are_tags else "targets" if targets.several else "label",
        "targets": [
            {"name": target.name, "kind": target.kind, "choices": own, "range": ranges.get(target.name)}
            for target, own in zip(targets, choices, strict=True)
        ],
        "items": [_shown(item, ranges) for item in items],
    }
    key = hashlib.sha256(json.dumps(queue).encode()).hexdigest()[:12]
    checking = any(item.given is not None for item in items)
    return template("review.html").render(queue=queue | {"key": key}, checking=checking)


def _shown(item: Item, ranges: Mapping[str, Range | None]) -> dict[str, Any]:
    own, suggested = (supporting(each).parts.values() for each in (item.explanation, item.suggestion))
    opposed = [each for each, other in zip(own, suggested, strict=True) if each.label != other.label]
    return {
        "text": item.text,
        "fields": getattr(item.text, "fields", ()),
        "reason": item.reason,
        "answer": highlighting.answer(item.explanation),
        "notes": highlighting.notes(item.explanation),
        "whyUnmarked": highlighting.why_unmarked(item.explanation),
        "given": item.given and list(item.given.values()),
        "givenMarks": [item.given_marks.get(name, ()) for name in item.suggested],
        "suggested": [_within(answer, ranges.get(name)) for name, answer in item.suggested.items()],
        "evidence": [[[s.start, s.end] for s in each.evidence] for each in suggested],
        "opposed": [[s.start, s.end] for each in opposed for s in each.evidence],
        "likeliest": [_likeliest(each.probabilities) if len(each.probabilities) > 2 else [] for each in own],
        "likeliestTags": _likeliest({n: each.probabilities.get(YES, 0) for n, each in enumerate(own)}),
    }


def _within(answer: Answer, ends: Range | None) -> Answer:
    return answer if ends is None or answer is None else min(max(float(answer), ends[0]), ends[1])


def _likeliest(chances: dict[Any, float]) -> list[Any]:
    return sorted(chances, key=chances.__getitem__, reverse=True)[:_LIKELIEST]
