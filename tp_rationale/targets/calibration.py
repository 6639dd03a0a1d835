"""Making probabilities mean what they say, and choosing which predictions a person should review."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax

NO_LABEL = -1
LOWEST_TEMPERATURE, HIGHEST_TEMPERATURE = 0.25, 10.0
PULL_TOWARDS_ONE = 2.0
"""The weight of `log(temperature)²` against the summed loss. It matters only on a few dozen rows."""
REVIEW_EVERYTHING = 1.01
"""A threshold that no probability reaches."""
REVIEW_ALLOWANCE = 1.0
"""How many standard errors the accuracy on dev must stand above the accuracy asked for."""
BEYOND_LUCK = 2.5
"""How many make a class's accuracy believable when its own probabilities promise less."""
REVIEW_CLEARANCE = 1e-4
"""How far the threshold lies below the lowest confidence that passes, where there is room."""


def fit_temperature(logits: np.ndarray, targets: np.ndarray) -> float:
    """Return the divisor of `logits [rows, classes]` that makes `targets [rows]` likeliest."""
    logits, targets = np.asarray(logits, dtype=np.float64), np.asarray(targets, dtype=int)
    if not len(targets):
        return 1.0
    usable = np.isfinite(logits).all(axis=1) & (targets >= 0) & (targets < logits.shape[1])
    logits, targets = logits[usable], targets[usable]
    if (logits.argmax(axis=1) == targets).all():
        return 1.0  # without a mistake, the likelihood would rise all the way to certainty

    def loss(log_temperature: float) -> float:
        likelihoods = log_softmax(logits / np.exp(log_temperature), axis=1)[np.arange(len(targets)), targets]
        return float(PULL_TOWARDS_ONE * log_temperature**2 - likelihoods.sum())

    bounds = np.log([LOWEST_TEMPERATURE, HIGHEST_TEMPERATURE])
    return float(np.exp(minimize_scalar(loss, bounds=bounds, method="bounded").x))


def review_threshold(
    probabilities: np.ndarray, targets: np.ndarray, accuracy: float, wary: bool = False
) -> float:
    """Return the lowest confidence from which the rows reach `accuracy`, allowing for sampling error.

    The result is 0 when all rows together reach it, and above 1 when no threshold does. If `wary`, the rows'
    mean confidence must reach it too, unless they are right so often that it cannot be luck.
    """
    if not len(targets):
        return REVIEW_EVERYTHING
    thresholds, kept, accuracies = by_confidence(np.asarray(probabilities), np.asarray(targets))
    reaches = wilson_interval(accuracies, kept, REVIEW_ALLOWANCE)[0] >= accuracy - 1e-12
    if wary:
        promised = np.minimum(np.cumsum(thresholds * np.diff(kept, prepend=0)) / kept, 1.0)
        is_foretold = promised - REVIEW_ALLOWANCE * np.sqrt(promised * (1 - promised) / kept) >= accuracy
        reaches &= is_foretold | (wilson_interval(accuracies, kept, BEYOND_LUCK)[0] >= accuracy)
    if not len(enough := np.flatnonzero(reaches)):
        return REVIEW_EVERYTHING
    if kept[enough[-1]] == len(targets):
        return 0.0
    # Texts with equal rationales tie at the threshold, where the last digits would decide their fate.
    last, following = map(float, thresholds[enough[-1] : enough[-1] + 2])
    return max(last - REVIEW_CLEARANCE, (last + following) / 2)


def class_thresholds(probabilities: np.ndarray, targets: np.ndarray, accuracy: float) -> list[float]:
    """Return for each class the lowest confidence from which the rows that it answers reach `accuracy`.

    A class has few rows. So among many classes some are lucky, and even if all of a class's rows pass, that says
    nothing of answers less sure than theirs.
    """
    answered, found = predicted_labels(probabilities), []
    for number in range(probabilities.shape[1]):
        own = answered == number
        least_sure = float(probabilities[own, number].min(initial=1.0)) - REVIEW_CLEARANCE
        found.append(review_threshold(probabilities[own], targets[own], accuracy, wary=True) or least_sure)
    return found


def passes(probabilities: np.ndarray, thresholds: float | Sequence[float]) -> np.ndarray:
    """Say of each row whether it has an answer that reaches the threshold, or that of its class."""
    needed = np.broadcast_to(thresholds, probabilities.shape[1])[probabilities.argmax(axis=1)]
    return (probabilities.max(axis=1) >= needed) & (probabilities.max(axis=1) > 0)


def predicted_labels(probabilities: np.ndarray) -> np.ndarray:
    """Return each row's likeliest class, or `NO_LABEL` for a row of zeros."""
    return np.where(probabilities.max(axis=1) > 0, probabilities.argmax(axis=1), NO_LABEL)


def by_confidence(probabilities: np.ndarray, targets: np.ndarray) -> tuple[np.ndarray, ...]:
    """Return each distinct confidence, falling, with the count and accuracy of the rows that reach it."""
    negated, group, sizes = np.unique(-probabilities.max(axis=1), return_inverse=True, return_counts=True)
    right = np.bincount(group, weights=predicted_labels(probabilities) == targets)
    return -negated, sizes.cumsum(), right.cumsum() / sizes.cumsum()


def wilson_interval(rate: np.ndarray, count: np.ndarray, deviations: float) -> tuple[np.ndarray, np.ndarray]:
    """Return the lower and upper ends of Wilson's interval for a rate seen in `count` trials."""
    weight = deviations**2 / count
    middle = rate + weight / 2
    spread = np.sqrt(weight * rate * (1 - rate) + weight**2 / 4)
    return (middle - spread) / (1 + weight), (middle + spread) / (1 + weight)
