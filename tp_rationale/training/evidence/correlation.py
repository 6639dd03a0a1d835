"""The answers of several aspects as numbers, and what each has that the others do not foretell."""

from typing import NamedTuple

import numpy as np

from tp_rationale.targets import Targets
from tp_rationale.training.cases import Cases, Texts
from tp_rationale.training.material import mean_one


class Aspects(NamedTuple):
    """Standardised columns. The first aspects are the targets, in their order."""

    values: np.ndarray  # [N, A], NaN where an answer is missing
    owners: np.ndarray  # [A], each column's aspect

    @classmethod
    def of(cls, targets: Targets, texts: Texts) -> "Aspects":
        """Return the data's own ratings if it has any, which say more than classes do, or else the targets."""
        if texts.ratings.shape[1]:
            ratings = texts.ratings - texts.ratings.mean(axis=0)
            return cls(ratings / (ratings.std(axis=0) + 1e-6), np.arange(ratings.shape[1]))
        blocks = []
        for number, target in enumerate(targets):
            known = texts.known[:, number]
            columns = target.contrast(
                texts.truth[known, number, : target.size] if known.any() else np.eye(target.size)
            )
            blocks.append(np.full((len(texts), columns.shape[1]), np.nan, np.float32))
            blocks[-1][known] = columns[: known.sum()]
        return cls(np.hstack(blocks), np.repeat(np.arange(len(blocks)), [block.shape[1] for block in blocks]))

    def covariance(self) -> np.ndarray:
        """Return `[A, A]`. A missing answer counts as the mean."""
        centred = np.nan_to_num(
            self.values - np.nansum(self.values, axis=0) / np.maximum((~np.isnan(self.values)).sum(axis=0), 1)
        )
        return centred.T @ centred / len(centred) + 1e-3 * np.eye(centred.shape[1])

    def residual_map(self) -> np.ndarray:
        """Return `[A, A]` that maps values to what a linear fit on the other aspects leaves, with variance 1."""
        covariance = self.covariance()
        found = np.zeros_like(covariance, np.float32)
        for column, owner in enumerate(self.owners):
            used = [column, *np.flatnonzero(self.owners != owner)]
            precision = np.linalg.inv(covariance[np.ix_(used, used)])
            found[used, column] = precision[0] / np.sqrt(precision[0, 0])
        return found


def surprises(cases: Cases) -> np.ndarray:
    """Return weights for the cases under which the other aspects no longer foretell a case's answer."""
    aspects, weights = Aspects.of(cases.targets, cases.texts), np.ones(len(cases))
    for number, (target, rows) in enumerate(cases.targets.each(cases.which)):
        if len(rows):
            others = np.nan_to_num(aspects.values[cases.owners[rows]][:, aspects.owners != number])
            weights[rows] = target.surprises(others, cases.truth[rows, : target.size])
    return mean_one(weights)
