"""What a training knew of rows that a fit had not learnt from. `review` and `calibrate` start from it."""

from typing import NamedTuple

import numpy as np

from tp_rationale.targets import Targets
from tp_rationale.thresholds.required_accuracy import Judged


class HeldOut(NamedTuple):
    """Rows are numbered through the training and then the dev examples. Outputs are in the players' units."""

    rows: np.ndarray
    """`[N]`: the rows that the members were weighed on. Word players have none."""
    members: np.ndarray
    """`[N, T, C]`: their outputs on their whole texts, by fits that left them out."""
    judged: np.ndarray
    """`[M]`: the rows that the model was calibrated on: dev's, or with cross-validation any."""
    outputs: np.ndarray
    """`[M, T, C]`: their outputs as served, before the temperature."""
    whole: np.ndarray
    """Bool `[M, T]`: which of those come from the whole text."""
    truth: np.ndarray
    known: np.ndarray
    """Of the same rows."""

    def judged_answers(self, targets: Targets, origin: str, whole_texts: bool = False) -> Judged:
        """Return the answers as served, or those of phrase players to the `whole_texts`."""
        outputs, answers = self.members if whole_texts else self.outputs, np.zeros(self.outputs.shape)
        for number, target in enumerate(targets):
            own = outputs[:, number, : target.size]
            answers[:, number, : target.size] = target.served(own, self.whole[:, number])
        return Judged(answers, self.truth, self.known, origin)
