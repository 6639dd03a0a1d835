"""What the classifier told the generator of the training cases. `evaluate` starts from it."""

from typing import NamedTuple

import numpy as np

from tp_rationale.training.cases import Cases
from tp_rationale.training.material import Material


class Guidance(NamedTuple):
    """Stored with a model that keeps a sentence encoder, which would take minutes to tell it again."""

    rows: np.ndarray
    """`[P]`: each case's training example."""
    which: np.ndarray
    """`[P]`: and its target."""
    asked: np.ndarray
    """Bool `[P]`: the cases that a served model would find spans for."""
    guess: np.ndarray
    """`[P, T·C]`."""
    lengths: np.ndarray
    """`[P]`: the words of each case."""
    prior: np.ndarray
    """Flat, by fits that left each case's text out. It is 0 for a generator that has none."""

    @classmethod
    def of(cls, cases: Cases, material: Material) -> "Guidance":
        """Return what the game was played with."""
        assert material.guess is not None
        corpus, rows = cases.corpus, cases.texts.examples[cases.owners]
        prior = np.zeros(len(corpus.ids), np.float32) if material.prior is None else material.prior
        return cls(rows, cases.which, cases.asked, material.guess, corpus.lengths, prior)
