"""What a stored model makes of chosen words of a text, by its own graph."""

import re
from collections.abc import Sequence

import numpy as np

from tp_rationale.inference.results import Explanation, Explanations
from tp_rationale.inference.unpacking import unpack
from tp_rationale.store.session import Outputs, Spans
from tp_rationale.store.stored import StoredModel

_ENTITY = re.compile(r"<e([12])>.*?</e\1>", re.DOTALL)


def _only(text: str, spans: Spans, entities: bool) -> str:
    """Return a text with spaces in place of all but some spans, and of a relation's entities."""
    kept = [" "] * len(text)
    for start, end in [*spans, *(found.span() for found in _ENTITY.finditer(text) if entities)]:
        kept[start:end] = text[start:end]
    return "".join(kept)


def _through_answers(model: StoredModel, texts: Sequence[str], spans: Sequence[Spans]) -> np.ndarray:
    """A graph of format 1 or 2 can only answer a text. It is given one that has the chosen words alone."""
    targets, entities = model.targets, model.metadata["config"]["task"] == "relation"
    outputs = np.zeros((len(texts), len(targets), targets.width), np.float32)
    alone = [_only(text, own, entities) for text, own in zip(texts, spans, strict=True)]
    for rows, found in model.served.batches(alone, ("probabilities", "value")):
        for number, target in enumerate(targets):
            if target.labels:
                chances = found["probabilities"].reshape(len(rows), len(targets), -1)[:, number]
                outputs[rows, number] = target.temperature * np.log(np.maximum(chances, 1e-30))
            else:
                values = found["value"].reshape(len(rows), -1)[:, number]
                outputs[rows, number, 0] = (values - target.mean) / target.spread
    return outputs


def read_spans(
    model: StoredModel, texts: Sequence[str], spans: Sequence[Spans], players: Sequence[str] = ("predictor",)
) -> Outputs:
    """Return some players' outputs `[N, T, C]` on the words under each text's spans.

    An older model is its own `predictor` and `classifier`, and has no `complement`.
    """
    if model.metadata["format_version"] < 3:
        return dict.fromkeys({*players} - {"complement"}, _through_answers(model, texts, spans))
    shape = (len(texts), *model.targets.real.shape)
    outputs = {name: np.zeros(shape, np.float32) for name in players}
    for rows, found in model.served.batches(texts, players, "read", spans):
        for name in players:
            outputs[name][rows] = found[name]
    return outputs


def answer_with_units(model: StoredModel, texts: Sequence[str]) -> tuple[Explanations, list[Outputs]]:
    """Return each text's explanation, and what the signature `units` adds to it, with its padding."""
    found: dict[int, tuple[Explanation, Outputs]] = {}
    for rows, outputs in model.served.batches(texts, None, "units"):
        answers = {name: outputs.pop(name) for name in model.served.outputs}
        explained = unpack(answers, [texts[row] for row in rows], model.targets, **model.about)
        for place, (row, each) in enumerate(zip(rows, explained, strict=True)):
            found[row] = each, {name: values[place] for name, values in outputs.items()}
    in_order = [found[row] for row in range(len(texts))]
    return Explanations(each for each, _ in in_order), [units for _, units in in_order]
