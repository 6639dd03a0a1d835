"""Weights for the texts that a report lists, as far as they come cheaply."""

from collections.abc import Sequence

import numpy as np

from tp_rationale.inference.results import Explanation, Explanations
from tp_rationale.probes.asking import extended
from tp_rationale.probes.weights import add_weights
from tp_rationale.store.stored import StoredModel

MOST_TEXTS = 2_000
_MOST_CHARACTERS, _MOST_ENCODED = 5_000_000, 300_000
"""How much the predictor reads again, without and with a pretrained encoder."""


def first_weighed(model: StoredModel, explanations: Sequence[Explanation]) -> Explanations:
    """Return the first explanations with their weights. A rationale is read once more for each of its spans."""
    if model.reads_phrases:
        return Explanations(explanations[:MOST_TEXTS])
    costs = [
        (len(each.evidence) + 1) * sum(len(span.text) for span in each.evidence)
        for each in explanations[:MOST_TEXTS]
    ]
    most = _MOST_ENCODED if model.metadata.get("encoders") else _MOST_CHARACTERS
    first = explanations[: int(np.searchsorted(np.cumsum(costs), most, "right"))]
    return extended(model, Explanations(first), [add_weights])
