"""What a stored model makes of chosen words of a text, by its own graph."""

from collections.abc import Sequence

import numpy as np

from tp_rationale.inference.results import Explanation, Explanations
from tp_rationale.inference.unpacking import unpack
from tp_rationale.store.older_graphs import read_alone
from tp_rationale.store.session import Outputs, Spans
from tp_rationale.store.stored import StoredModel


def read_spans(
    model: StoredModel, texts: Sequence[str], spans: Sequence[Spans], players: Sequence[str] = ("predictor",)
) -> Outputs:
    """Return some players' outputs `[N, T, C]` on the words under each text's spans.

    An older model is its own `predictor` and `classifier`, and has no `complement`.
    """
    if model.has_older_graph:
        return dict.fromkeys({*players} - {"complement"}, read_alone(model, texts, spans))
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
