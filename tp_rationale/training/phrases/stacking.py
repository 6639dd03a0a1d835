"""The members' weights, from their scores on texts that they did not learn from."""

from collections.abc import Callable, Mapping
from typing import Generic, NamedTuple, TypeVar

import numpy as np
import scipy.optimize

from tp_rationale.targets import Targets
from tp_rationale.training.phrases.linear_fit import Bags, Losses

Key = TypeVar("Key")

_BIAS_PULL, _WEIGHT_PULL = 4.0, 0.2
"""Against the summed loss, so they matter only on few rows."""


class Scores(NamedTuple):
    """What a member, or all together, made of some texts."""

    phrases: np.ndarray  # [P, T·C]
    bias: np.ndarray  # [N, T·C]


class Stack(NamedTuple, Generic[Key]):
    """Each member's weights, and what is added to their sum; all `[T·C]`."""

    weights: dict[Key, np.ndarray]
    offset: np.ndarray
    bias: np.ndarray

    def combine(self, members: Mapping[Key, Scores]) -> Scores:
        """Return the members' scores as one."""
        return Scores(
            sum(weight * members[key].phrases for key, weight in self.weights.items()) + self.offset,
            sum(weight * members[key].bias for key, weight in self.weights.items()) + self.bias,
        )


def stack(
    targets: Targets, losses: Losses, bags: Bags, members: Mapping[Key, Scores]
) -> tuple[Stack[Key], np.ndarray]:
    """Return the best weights, and each text's loss with them. Targets of one kind share theirs."""
    peaks = np.repeat(targets.defaults.any(axis=1), targets.width)
    kinds = np.unique([f"{each.kind} {each.default is None}" for each in targets], return_inverse=True)[1]
    by_kind = np.eye(kinds.max() + 1, dtype=np.float32)[:, np.repeat(kinds, targets.width)]
    count = len(members) * len(by_kind)
    pull = np.append(np.full(count, _WEIGHT_PULL), np.full(2 * targets.outputs, _BIAS_PULL))

    def unpack(flat: np.ndarray) -> Stack[Key]:
        weights, (offset, bias) = flat[:count].reshape(len(members), -1), flat[count:].reshape(2, -1)
        return Stack(dict(zip(members, weights @ by_kind, strict=True)), offset * peaks, bias)

    def objective(flat: np.ndarray) -> tuple[float, np.ndarray]:
        _, each, by_score, by_bias = losses(*unpack(flat.astype(np.float32)).combine(members), bags)
        by_weight = [
            by_kind @ ((by_score * own.phrases).sum(0) + (by_bias * own.bias).sum(0))
            for own in members.values()
        ]
        gradient = np.concatenate([*by_weight, by_score.sum(0) * peaks, by_bias.sum(0)]) + 2 * pull * flat
        return (each.sum(dtype=np.float64) + pull @ flat**2) / len(each), gradient / len(each)

    start = np.append(np.full(count, 1 / len(members)), np.zeros(2 * targets.outputs))
    bounds = [(0.01 / len(members), None)] * count + [(None, None)] * (2 * targets.outputs)
    best = scipy.optimize.minimize(
        objective, start, jac=True, bounds=bounds, options={"maxiter": 40, "ftol": 1e-5}
    )
    found = unpack(best.x.astype(np.float32))
    return found, losses(*found.combine(members), bags)[1]


def select_members(
    fit: Callable[[list[str]], np.ndarray], names: list[str], bar: Callable[[str], tuple[float, float]]
) -> list[str]:
    """Leave out, in their order, the members that add nothing. `fit` gives each text's loss with some of them.

    To stay, a member must lower the loss by `bar(name)`: by a share of it, and by some standard errors.
    """
    kept, best = names, fit(names)
    for name in names:
        if others := [other for other in kept if other != name]:
            without, (share, errors) = fit(others), bar(name)
            gains = without - best
            if gains.mean() <= max(share * without.mean(), errors * gains.std() / len(gains) ** 0.5):
                kept, best = others, without
    return kept
