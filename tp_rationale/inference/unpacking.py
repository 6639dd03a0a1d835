"""From the serving graph's outputs to explanations. Nothing here imports TensorFlow."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from tp_rationale.examples import YES
from tp_rationale.inference.results import Explanation, Passage, Span
from tp_rationale.targets import Targets

_BY_TEXT = ("status", "truncated", "unfamiliar")
BY_SPAN = ("span_starts", "span_ends", "span_weights", "key_starts", "key_ends")
_BY_TARGET = ("probabilities", "value", "basis", "needs_review", *BY_SPAN)
NEEDED = (*_BY_TEXT, *_BY_TARGET)


def spans_at(text: str, offsets: Sequence[tuple[int, int]]) -> tuple[Span, ...]:
    """Return a text's spans. One that runs from one text column into the next is cut between them."""
    fields = getattr(text, "fields", None)
    if not fields:
        return tuple(Span(start, end, text[start:end]) for start, end in offsets)
    parts = [
        (max(start, first), min(end, last), name) for start, end in offsets for name, first, last in fields
    ]
    return tuple(Span(start, end, text[start:end], field=name) for start, end, name in parts if start < end)


def weighed_spans(text: str, *columns: Sequence[Any]) -> tuple[Span, ...]:
    """Return a text's phrases from the outputs `BY_SPAN`. None runs from one text column into the next."""
    fields = getattr(text, "fields", ())

    def field(start: int) -> str | None:
        return next((name for name, _, end in fields if start < end), None) if fields else None

    return tuple(
        Span(start, end, text[start:end], float(f"{weight:.5g}"), field(start), (first, last))
        for start, end, weight, first, last in zip(*columns, strict=True)
        if start >= 0
    )


def _union(text: str, answers: Sequence[Explanation]) -> tuple[Span, ...]:
    joined: list[tuple[int, int]] = []
    for start, end in sorted((span.start, span.end) for answer in answers for span in answer.evidence):
        if joined and start <= joined[-1][1]:
            start, end = joined[-1][0], max(end, joined.pop()[1])
        joined.append((start, end))
    return spans_at(text, joined)


def together(targets: Targets, answers: Sequence[Explanation]) -> Explanation:
    """Return a text's explanation from those of its targets."""
    if not targets.several:
        return answers[0]
    first, named = answers[0], dict(zip(targets.names, answers, strict=True))
    return Explanation(
        **{name: getattr(first, name) for name in ("text", "model", "synthetic", *_BY_TEXT)},
        label=None,
        probabilities={},
        spans=_union(first.text, answers),
        needs_review=any(answer.needs_review for answer in answers),
        targets=named,
        labels=[name for name, answer in named.items() if answer.label == YES] if targets.are_tags else None,
    )


def unpack(
    outputs: dict[str, np.ndarray], texts: Sequence[str], targets: Targets, **about: Any
) -> Iterator[Explanation]:
    """Yield the explanations of one batch. A graph of format 1 has no `basis` and no `unfamiliar`."""
    columns = {
        name: (values if targets.several or name in _BY_TEXT else values[:, None]).tolist()
        for name, values in outputs.items()
    }
    for row, text in enumerate(texts):
        status = columns["status"][row].decode()
        common: dict[str, Any] = about | {
            "text": text,
            "status": status,
            "truncated": columns["truncated"][row],
        }
        common["unfamiliar"] = "unfamiliar" in columns and columns["unfamiliar"][row]
        own = {name: columns[name][row] for name in _BY_TARGET if name in columns}
        answers = []
        all_read: tuple[Span, ...] = ()
        for number, target in enumerate(targets):
            starts, ends = own["span_starts"][number], own["span_ends"][number]
            whole = "basis" in own and own["basis"][number] == b"whole_text"
            if whole:
                spans = all_read = all_read or (Span(starts[0], ends[0], text[starts[0] : ends[0]]),)
            elif "span_weights" in own:
                spans = weighed_spans(text, *(own[name][number] for name in BY_SPAN))
            else:
                spans = spans_at(text, [pair for pair in zip(starts, ends, strict=True) if pair[0] >= 0])
            answer = own["probabilities"][number] if target.labels else [own["value"][number]]
            answers.append(
                Explanation(
                    **common,
                    **target.describe(answer if status == "ok" else []),
                    spans=spans,
                    basis="whole_text" if whole else "spans",
                    needs_review=own["needs_review"][number],
                )
            )
        yield together(targets, answers)


def _passages(own: dict[str, Any], text: str, targets: Targets) -> Iterator[Passage]:
    for place in range(own["passage_count"]):
        target = targets[own["passage_targets"][place]]
        start, end = own["passage_starts"][place], own["passage_ends"][place]
        answer = target.describe(own["probabilities"][place] if target.labels else [own["value"][place]])
        yield Passage(
            start,
            end,
            text[start:end],
            target.name if target.kind == "tag" else answer["label"],
            answer["probabilities"],
            weighed_spans(text, *(own[name][place] for name in BY_SPAN)),
            answer["probabilities"].get(answer["label"]),
            answer.get("value"),
            target.name or None,
        )


def unpack_passages(
    outputs: dict[str, np.ndarray], texts: Sequence[str], targets: Targets, **about: Any
) -> Iterator[Explanation]:
    """Yield the explanations of some documents. A target with a default class gets its strongest sentence's answer."""
    for row, text in enumerate(texts):
        own = {name: np.asarray(values[row]).tolist() for name, values in outputs.items()}
        passages, status = tuple(_passages(own, text, targets)), outputs["status"][row].decode()
        common = about | {name: own[name] for name in ("truncated", "unfamiliar", "needs_review")}
        answers = []
        for number, target in enumerate(targets):
            spans = tuple(
                span for each in passages if (each.target or "") == target.name for span in each.spans
            )
            answer = target.describe(own["strongest"][number] if target.default and status == "ok" else [])
            absent = status == "ok" and not spans
            answer |= (
                {"basis": "whole_text", "spans": (Span(0, len(text), text),)} if absent else {"spans": spans}
            )
            answers.append(Explanation(text, status=status, **common, **answer))
        yield replace(together(targets, answers), passages=passages)
