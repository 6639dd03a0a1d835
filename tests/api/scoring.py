"""Scores that are computed from explanations alone, apart from `evaluate`."""

import numpy as np


def accuracy(explanations, rows):
    return np.mean([each.label == row.label for each, row in zip(explanations, rows, strict=True)])


def precision(explanations, rows):
    """Return the share of selected characters that are planted evidence, and the share among all characters."""
    selected = hits = planted = 0
    for each, row in zip(explanations, rows, strict=True):
        evidence = {place for start, end in row.rationale for place in range(start, end)}
        chosen = {place for span in each.spans for place in range(span.start, span.end)}
        selected = selected + len(chosen)
        hits = hits + len(chosen & evidence)
        planted = planted + len(evidence)
    return hits / selected, planted / sum(len(row.text) for row in rows)
