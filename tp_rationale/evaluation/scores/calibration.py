"""How well probabilities mean what they say."""

from typing import Any

import numpy as np

from tp_rationale.evaluation.scores.basic import ratio
from tp_rationale.targets.calibration import by_confidence, passes, predicted_labels


def calibration_error(probabilities: np.ndarray, targets: np.ndarray, bins: int = 10) -> float:
    """Return the expected calibration error, over bins of confidence of equal width."""
    confidence = probabilities.max(axis=1)
    excess = confidence - (predicted_labels(probabilities) == targets)
    bin_of_row = np.clip((confidence * bins).astype(int), 0, bins - 1)
    return ratio(np.abs(np.bincount(bin_of_row, weights=excess)).sum(), len(targets))


def coverage(
    probabilities: np.ndarray,
    targets: np.ndarray,
    threshold: float | list[float],
    unfamiliar: np.ndarray | bool = False,
) -> dict[str, Any]:
    """Return accuracy against the share of texts answered: a curve, and the point at `threshold`, or one a class.

    As in serving, an `unfamiliar` text passes no threshold.
    """
    thresholds, kept, accuracies = by_confidence(probabilities, targets)
    steps = np.unique(np.searchsorted(kept, np.arange(1, 21) * len(targets) / 20))
    passed = passes(probabilities, threshold) & np.logical_not(unfamiliar)
    right = (predicted_labels(probabilities) == targets)[passed]
    return {
        "curve": [
            {
                "threshold": thresholds[step],
                "coverage": kept[step] / len(targets),
                "accuracy": accuracies[step],
            }
            for step in steps
        ],
        "threshold": float(np.max(threshold)),
        **({"class_thresholds": threshold} if isinstance(threshold, list) else {}),
        "coverage": len(right) / len(targets),
        "accuracy": right.mean() if len(right) else None,
    }
