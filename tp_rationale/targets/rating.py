"""A target whose answer is a number."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np

from tp_rationale.messages import significant
from tp_rationale.runtime import tf
from tp_rationale.targets import metrics
from tp_rationale.targets.equations import Columns
from tp_rationale.targets.target import Answered, Scores, Target

VERY_FAR_OFF = 0.5
"""An error above this share of the ratings' range rules a rating out."""


@dataclass(frozen=True)
class Rating(Target):
    """Its one output and its truth are standardised by the training rows' mean and spread."""

    kind: ClassVar[str] = "rating"
    measure = headline = pooled_headline = "mse"
    constant_key = "constant_mse"

    @classmethod
    def of(cls, name: str, given: Sequence[Any]) -> Self:
        return cls(name, mean=float(np.mean(given)), spread=float(np.std(given)) or 1.0)

    def truths(self, given: Sequence[Any]) -> np.ndarray:
        return np.array(given, np.float64)

    def is_known(self, truths: np.ndarray) -> np.ndarray:
        return np.isfinite(truths)

    def as_truth(self, truths: np.ndarray) -> np.ndarray:
        return np.nan_to_num((truths - self.mean) / self.spread).astype(np.float32)[:, None]

    def answers(self, outputs: np.ndarray, temperature: float = 1.0) -> np.ndarray:
        return outputs * self.spread + self.mean

    def describe(self, answer: Sequence[float]) -> dict[str, Any]:
        value = float(f"{answer[0]:.7g}") if len(answer) else None
        return {"label": None, "probabilities": {}, "value": value, "regression": True}

    def answers_in(self, explanations: Sequence[Answered]) -> np.ndarray:
        """A text with no answer is taken to have got the mean."""
        return np.reshape([self.mean if each.value is None else each.value for each in explanations], (-1, 1))

    def decide(self, answers: np.ndarray) -> np.ndarray:
        return answers[:, 0].astype(np.float64)

    @staticmethod
    def loss(outputs: tf.Tensor, truth: tf.Tensor) -> tf.Tensor:
        return tf.square(outputs - truth)[..., 0]

    @staticmethod
    def correctness(outputs: tf.Tensor, truth: tf.Tensor) -> tf.Tensor:
        return tf.cast(tf.abs(outputs - truth)[..., 0] < 0.5, tf.float32)

    @staticmethod
    def divergence(reference: tf.Tensor, outputs: tf.Tensor) -> tf.Tensor:
        return Rating.loss(outputs, reference)

    @staticmethod
    def chance(columns: Columns) -> tf.Tensor:
        return 0 * columns.real[..., 0]

    @staticmethod
    def guess(outputs: tf.Tensor, columns: Columns) -> tf.Tensor:
        return outputs * columns.real

    @staticmethod
    def direction(outputs: tf.Tensor, columns: Columns) -> tf.Tensor:
        return tf.where(outputs < 0, -1.0, 1.0) * columns.real

    @staticmethod
    def strength(scores: tf.Tensor, columns: Columns) -> tf.Tensor:
        return tf.abs(scores[..., 0])

    def soften(self, outputs: np.ndarray, temperature: float = 1.0) -> np.ndarray:
        return outputs

    def merits(self, outputs: np.ndarray, truth: np.ndarray) -> np.ndarray:
        return -self.regrets(outputs, truth)

    def regrets(self, outputs: np.ndarray, reference: np.ndarray) -> np.ndarray:
        return np.square(outputs - reference)[:, 0]

    def fit_linear(
        self, features: Any, truth: np.ndarray, strength: float, weights: Any = None
    ) -> np.ndarray:
        from sklearn.linear_model import Ridge

        model = Ridge(3 / strength if isinstance(features, np.ndarray) else 1 / strength, tol=1e-3)
        model.fit(features, truth[:, 0], weights)
        return np.append(model.coef_, model.intercept_).astype(np.float32)[:, None]

    def utilities(self, truths: np.ndarray, decisions: np.ndarray) -> np.ndarray:
        return -((decisions - truths) ** 2)

    def constant(self, truths: np.ndarray) -> float:
        return float(truths.mean())

    def rules_out(self, truths: np.ndarray, answers: np.ndarray) -> np.ndarray:
        return np.flatnonzero(np.abs(answers[:, 0] - truths) > VERY_FAR_OFF * np.ptp(truths))

    def change(self, full_text: np.ndarray, part: np.ndarray) -> float:
        return float(np.abs(full_text - part).mean())

    def in_words(self, utility: float) -> str:
        return f"a squared error of {significant(abs(utility))}"

    def groups(self, decisions: np.ndarray) -> list[str | None]:
        mean = float(decisions.mean())
        return [f"Rated {'below' if low else 'at least'} {significant(mean)}" for low in decisions < mean]

    def keyword_model(self) -> tuple[Any, dict[str, list[Any]]]:
        from sklearn.linear_model import Ridge

        return Ridge(solver="sparse_cg", tol=1e-3), {"alpha": [2.0, 7.0, 0.7, 20.0]}

    def audit_readers(self) -> tuple[Any, Any]:
        from sklearn.ensemble import ExtraTreesRegressor
        from sklearn.linear_model import Ridge

        return Ridge(10.0, solver="sparse_cg", tol=1e-3), ExtraTreesRegressor()

    def scores(self, truths: np.ndarray, decisions: np.ndarray) -> Scores:
        return self.main_scores(truths, decisions) | {"correlation": metrics.correlation(truths, decisions)}
