"""Members' weights, from their outputs on rows that they did not learn from."""

from collections.abc import Callable, Mapping
from typing import NamedTuple, TypeVar

import numpy as np
import scipy.optimize
import tensorflow as tf

from tp_rationale.targets import Targets
from tp_rationale.targets.equations import NEVER
from tp_rationale.training.cases import Texts

Key = TypeVar("Key")
ENOUGH_DEV = 300
"""With fewer dev rows, the linear members learn from those too, and are judged by cross-validation on all."""
_BIAS_PULL, _WEIGHT_PULL = 4.0, 0.2
"""Against the summed loss, so they matter only on few rows."""
_NEGLIGIBLE = 0.03


class Ballot(NamedTuple):
    """`P` held-out cases, with their weights."""

    targets: Targets
    which: np.ndarray
    truth: np.ndarray
    weights: np.ndarray

    @classmethod
    def of(cls, targets: Targets, texts: Texts, rows: np.ndarray, class_weighting: float) -> "Ballot":
        """Return the known answers of some texts."""
        known, weights = texts.known[rows], texts.weights(targets, class_weighting)[rows]
        return cls(targets, np.nonzero(known)[1], texts.truth[rows][known], weights[known])

    def fit(self, outputs: Mapping[Key, np.ndarray]) -> tuple[dict[Key, float], np.ndarray, np.ndarray]:
        """Return the weights for members' `outputs [P, C]`, the bias `[T, C]`, and each case's loss with them."""
        real, count = self.targets.real[self.which], len(outputs)
        stacked = tf.constant(np.stack(list(outputs.values()), axis=2) * real[..., None], tf.float32)
        equations = self.targets.equations(self.which)

        def losses(weights: tf.Tensor, bias: tf.Tensor) -> tf.Tensor:
            mixed = (
                tf.reduce_sum(stacked * weights, axis=2) + tf.gather(bias, self.which) + NEVER * (1 - real)
            )
            return self.weights * equations.loss(mixed, self.truth)

        def parts(numbers: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
            return numbers[:count], tf.reshape(numbers[count:], self.targets.real.shape)

        def objective(start: np.ndarray) -> tuple[float, np.ndarray]:
            numbers = tf.constant(start, tf.float32)
            with tf.GradientTape() as tape:
                tape.watch(numbers)
                weights, bias = parts(numbers)
                pull = _WEIGHT_PULL * tf.reduce_sum(weights**2) + _BIAS_PULL * tf.reduce_sum(bias**2)
                total = (tf.reduce_sum(losses(weights, bias)) + pull) / len(self.which)
            return float(total), tape.gradient(total, numbers).numpy().astype(np.float64)

        start = np.append(np.full(count, 1 / count), np.zeros(self.targets.outputs))
        bounds = [(0.01 / count, None)] * count + [(None, None)] * self.targets.outputs
        best = scipy.optimize.minimize(
            objective, start, jac=True, bounds=bounds, options={"maxiter": 40, "ftol": 1e-5}
        ).x
        weights, bias = parts(tf.constant(best, tf.float32))
        heavy = best[:count] >= _NEGLIGIBLE * best[:count].max()
        found = {
            key: float(weight) for key, weight, kept in zip(outputs, weights, heavy, strict=True) if kept
        }
        return found, bias.numpy() * self.targets.real, losses(weights, bias).numpy()

    def elect(
        self, members: Mapping[str, Mapping[Key, np.ndarray]], bar: Callable[[str], tuple[float, float]]
    ) -> tuple[dict[Key, float], np.ndarray]:
        """Leave out, in their order, the members that add nothing. Return the others' weights and the bias.

        A member has outputs for each of its settings. To stay it must lower the loss by `bar(name)`: by a share
        of it, and by some standard errors.
        """

        def fit(names: list[str]) -> tuple[dict[Key, float], np.ndarray, np.ndarray]:
            return self.fit({key: values for name in names for key, values in members[name].items()})

        seated = list(members)
        best = fit(seated)
        for name in members:
            if others := [other for other in seated if other != name]:
                without, (share, errors) = fit(others), bar(name)
                gains = without[2] - best[2]
                if gains.mean() <= max(share * without[2].mean(), errors * gains.std() / len(gains) ** 0.5):
                    seated, best = others, without
        return best[:2]

    def shifts(self, outputs: np.ndarray, missed: np.ndarray) -> np.ndarray:
        """Return `[T, C]` to add to `outputs [P, C]`, so that each default class is given as often as suits it.

        `missed [T]` counts the cases outside these that got their default class wrongly.
        """
        targets = self.targets
        usual = targets[0].fit_shift(outputs, self.truth, int(missed.sum()), 0.0) if targets.are_tags else 0.0
        found = [
            target.fit_shift(outputs[rows, : target.size], self.truth[rows, : target.size], int(lost), usual)
            for (target, rows), lost in zip(targets.each(self.which), missed, strict=True)
        ]
        return targets.defaults * np.array(found, np.float32)[:, None]
