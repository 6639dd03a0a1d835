"""What a training knew of rows that a fit had not learnt from. `review` and `calibrate` start from it."""

from typing import NamedTuple

import numpy as np

from tp_rationale.targets import Targets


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

    def answers(self, targets: Targets) -> np.ndarray:
        """Return `outputs` as probabilities and ratings."""
        answers = np.zeros(self.outputs.shape)
        for number, target in enumerate(targets):
            own = self.outputs[:, number, : target.size]
            answers[:, number, : target.size] = target.served(own, self.whole[:, number])
        return answers
