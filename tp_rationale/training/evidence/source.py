"""What a source of evidence gives, and the step from its scores to a mask."""

from typing import NamedTuple

import numpy as np

from tp_rationale.settings.config import Config
from tp_rationale.training.cases import Cases
from tp_rationale.training.events import Row
from tp_rationale.training.selecting import Selection, select

_CALIBRATION_WORDS = 200_000


class Evidence(NamedTuple):
    """For the flat words of the training cases."""

    mask: np.ndarray
    """In 0..1, and negative where the source has no opinion."""
    history: tuple[Row, ...] = ()


def within_budget(config: Config, cases: Cases, scores: np.ndarray) -> Selection:
    """Spend the budget on the highest scores."""
    return select(config, cases, scores, 0.0, _CALIBRATION_WORDS)


def soft_mask(logits: np.ndarray) -> np.ndarray:
    """Return the probabilities of logits."""
    return (1 / (1 + np.exp(np.clip(-logits, -30, 30)))).astype(np.float32)
