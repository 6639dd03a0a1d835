"""What the page at `/` shows of a text. All of it comes from the graph, with no need of TensorFlow's Python."""

from dataclasses import replace
from typing import Any

import numpy as np

from tp_rationale.inference import highlighting
from tp_rationale.inference.results import Explanation, Passage, RunnerUp, Span
from tp_rationale.inference.unpacking import spans_at
from tp_rationale.store.session import Outputs, Spans
from tp_rationale.store.signatures import answer_with_units, read_spans
from tp_rationale.store.stored import StoredModel
from tp_rationale.targets import Target

DOCUMENT_CHARACTERS = 2000
"""A longer text is also read sentence by sentence."""
MOST_PASSAGES = 200
_MOST_WEIGHED_CHARACTERS = 1_000_000
"""Word players read the text once for each span that is weighed."""
_MOST_PHRASES, _SHARE_OF_BEST = 3, 0.6
View = dict[str, Any]


def _marks(spans: tuple[Span, ...], rating: bool, shift: int = 0) -> list[View]:
    """Return spans as `Page.marked` takes them."""

    def offsets(start: int, end: int) -> View:
        return {"start": start - shift, "end": end - shift}

    marks = []
    for span in spans:
        against = not rating and round(span.weight or 0, 2) < 0
        weight = "" if span.weight is None else f"{span.weight:+z.{3 if rating else 2}f}"
        keys = [offsets(*span.key_words)] if span.key_words else []
        caption = f"{weight} against" if against else weight
        marks.append(offsets(span.start, span.end) | {"against": against, "caption": caption, "keys": keys})
    return marks


def _said(target: Target, label: str | None, confidence: float | None, value: float | None) -> str:
    answer = f"{value:.3f}" if value is not None else f"{label} ({confidence:.0%})"
    return f"{target.name} = {answer}" if target.name else answer


def _weighed(model: StoredModel, number: int, part: Explanation) -> tuple[Span, ...]:
    """Give word players' spans their weights: what the log-odds or the rating lose without each."""
    target, spans = model.targets[number], [(span.start, span.end) for span in part.evidence]
    if model.reads_phrases or not 0 < len(spans) * len(part.text) <= _MOST_WEIGHED_CHARACTERS:
        return part.evidence
    chosen = [spans, *([span for span in spans if span != left] for left in spans)]
    outputs = read_spans(model, [part.text] * len(chosen), chosen)["predictor"][:, number, : target.size]
    if part.label is None:
        support = target.answers(outputs)[:, 0]
    else:
        own, outputs = target.labels.index(part.label), outputs / target.temperature
        support = outputs[:, own] - np.logaddexp.reduce(np.delete(outputs, own, axis=1), axis=1)
    weights = (support[0] - support[1:]).tolist()
    return tuple(replace(span, weight=weight) for span, weight in zip(part.evidence, weights, strict=True))


def _runner_up(target: Target, number: int, part: Explanation, units: Outputs | None) -> RunnerUp | None:
    """Return the second class, with the phrases that speak best for it if there are `units`."""
    if not (others := [label for label in part.probabilities if label != part.label]):
        return None
    second = max(others, key=part.probabilities.__getitem__)
    if units is None or second == target.default:
        return RunnerUp(second, ())
    scores, own = units["scores"][:, number, : target.size], target.labels.index(second)
    leads = scores[:, own] - np.delete(scores, own, axis=1).max(axis=1)
    best = np.argsort(-leads, kind="stable")[:_MOST_PHRASES]
    best = np.sort(best[leads[best] > max(_SHARE_OF_BEST * leads.max(), 0)])
    return RunnerUp(second, spans_at(part.text, [(units["starts"][at], units["ends"][at]) for at in best]))


def _cards(model: StoredModel, whole: Explanation, units: Outputs | None) -> list[View]:
    cards = []
    for number, target in enumerate(model.targets):
        part = whole.parts[target.name]
        if target.kind == "tag" and not part.evidence and (whole.unfamiliar or not part.needs_review):
            continue
        second = replace(part, runner_up=_runner_up(target, number, part, units))
        cards.append(
            {
                "title": target.name and _said(target, part.label, part.confidence, part.value),
                "target": number,
                "text": whole.text,
                "marks": _marks(_weighed(model, number, part), part.regression),
                "runner_up": " ".join(highlighting.runners_up(second)),
            }
        )
    return cards


def _passage_card(model: StoredModel, passage: Passage) -> View:
    target = model.targets[number := model.targets.names.index(passage.target or "")]
    label = "yes" if target.kind == "tag" else passage.label
    return {
        "title": _said(target, label, passage.confidence, passage.value),
        "target": number,
        "text": passage.text,
        "marks": _marks(passage.spans, not target.labels, passage.start),
    }


def explained(model: StoredModel, text: str) -> View:
    """Return a text's answers and notes, a card for each target, and if it is long a card for each passage."""
    is_document = model.reads_phrases and len(text) > DOCUMENT_CHARACTERS
    document = model.passages([text])[0] if is_document else None
    if document and all(target.default for target in model.targets):
        whole, cards = document, []  # its strongest sentences give the answer
    else:
        (whole,), (units,) = (
            answer_with_units(model, [text]) if model.reads_phrases else (model.answer([text]), [None])
        )
        cards = _cards(model, whole, units) if whole.status == "ok" else []
    view: View = {
        "model": model.id,
        "answers": highlighting.answers(whole),
        "notes": highlighting.notes(whole),
    }
    if document:
        found = document.passages or ()
        surest = sorted(found, key=lambda each: -(each.confidence or 0))[:MOST_PASSAGES]
        in_order = sorted(surest, key=lambda each: each.start)
        view |= {"passages": [_passage_card(model, each) for each in in_order], "passage_count": len(found)}
    return view | {"cards": cards}


def without(model: StoredModel, text: str, number: int, spans: Spans) -> View:
    """Return one target's answer from all of a text, and from all but some spans, if they leave any word."""
    edges = [0, *(edge for span in sorted(map(tuple, spans)) for edge in span), len(text)]
    rest = [(start, end) for start, end in zip(edges[::2], edges[1::2], strict=True) if start < end]
    target = model.targets[number]
    outputs = read_spans(model, [text, text], [[(0, len(text))], rest], ["classifier"])["classifier"]
    own_classifier = not (model.reads_phrases or model.has_older_graph)
    answers = target.served(outputs[:, number, : target.size], np.full(2, own_classifier))
    before, after = (
        _said(target, each["label"], each["probabilities"].get(each["label"]), each.get("value"))
        for each in map(target.describe, answers.tolist())
    )
    words_left = any(character.isalnum() for start, end in rest for character in text[start:end])
    return {"model": model.id, "whole": before, "without": after if words_left else None}
