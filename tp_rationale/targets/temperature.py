"""Making probabilities mean what they say."""

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax

LOWEST_TEMPERATURE, HIGHEST_TEMPERATURE = 0.25, 10.0
PULL_TOWARDS_ONE = 2.0
"""The weight of `log(temperature)²` against the summed loss. It matters only on a few dozen rows."""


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
