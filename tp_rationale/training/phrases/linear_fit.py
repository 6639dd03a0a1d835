"""A linear member's kernel, learnt from texts' labels through the pooling of their phrases' scores."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import scipy.optimize
import scipy.sparse
import tensorflow as tf

from tp_rationale.players.pooling import Pooling
from tp_rationale.targets import Targets
from tp_rationale.training.cases import Texts
from tp_rationale.training.phrases.features import FEW_A_CLASS, Features, PhraseTexts

_PEAK_STRENGTH = {True: 5.0, False: 0.4}
"""By whether features are sparse: a cross-entropy needs a weaker penalty than an SVM's hinge."""
_PEAK_STEPS, _GUESS_STRENGTH = 40, 2.0


class Setting(NamedTuple):
    """One way to fit a member. Being linear, several fits add up to one kernel."""

    strength: float
    by_ratio: bool = False
    """Whether each feature is first scaled by its naive Bayes log-count ratio (Wang and Manning 2012)."""
    by_marks: bool = False
    """Whether each marked phrase is an example of its own."""
    by_prototypes: bool = False
    """Whether a class is just the mean of its texts and its name, which is steadier where it has few."""
    by_guesses: bool = False
    """Whether unlabelled texts are learnt from, as their classes' names have sorted them."""


class Fit(NamedTuple):
    """What a member has learnt."""

    kernel: np.ndarray  # [size, T·C]
    offset: np.ndarray  # [T·C], added to a phrase's scores
    bias: np.ndarray  # [T·C], added to a text's outputs


class Bags(NamedTuple):
    """`B` examples, each of some phrases: a text's, or with marks a part of them."""

    phrases: np.ndarray  # int32 [E]
    owners: np.ndarray  # int32 [E], the bag that each is in
    sizes: np.ndarray  # float32 [E]
    truth: np.ndarray  # float32 [B, T, C]
    weights: np.ndarray  # float32 [B, T], 0 where the answer is not known

    @classmethod
    def of(cls, table: PhraseTexts, rows: np.ndarray, weights: np.ndarray) -> "Bags":
        """Return the texts that bool `rows [N]` flags. `phrases` count among theirs."""
        own = table.of(rows)
        owners = (np.cumsum(rows) - 1)[table.owners[own]].astype(np.int32)
        return cls(
            np.arange(len(own), dtype=np.int32),
            owners,
            table.sizes[own],
            table.texts.truth[rows],
            weights[rows],
        )

    def with_marks(self, targets: Targets, marks: np.ndarray) -> "Bags":
        """Add each marked phrase with its text's answer, and the rest of that text as a default class's example."""
        bags = self
        for number, target in enumerate(targets):
            own = np.eye(len(targets), dtype=np.float32)[number]
            marked = np.flatnonzero(marks[:, number] > 0)
            bags = bags._with(marked, np.arange(len(marked)), self.truth[self.owners[marked]], own)
            if target.default is not None:
                rest = np.flatnonzero(marks[:, number] == 0)
                texts, owners = np.unique(self.owners[rest], return_inverse=True)
                bags = bags._with(rest, owners, np.tile(targets.defaults, (len(texts), 1, 1)), own)
        return bags

    def _with(
        self, phrases: np.ndarray, owners: np.ndarray, truth: np.ndarray, weights: np.ndarray
    ) -> "Bags":
        more = (
            phrases,
            owners + len(self.truth),
            self.sizes[phrases],
            truth,
            np.tile(weights, (len(truth), 1)),
        )
        return Bags(
            *(np.concatenate([old, new], dtype=old.dtype) for old, new in zip(self, more, strict=True))
        )

    def summing(self) -> scipy.sparse.csr_matrix:
        """Return `[B, phrases]`, which turns the phrases' features into those whose scores are the bags' sums."""
        shares = np.sqrt(self.sizes / np.bincount(self.owners, self.sizes)[self.owners], dtype=np.float32)
        return scipy.sparse.csr_matrix((shares, (self.owners, self.phrases)))


Losses = Callable[[np.ndarray, np.ndarray, Bags], list[np.ndarray]]
"""From phrases' scores `[P, T·C]` and bags' biases `[B, T·C]` to each bag's outputs and loss, and both gradients."""


def pooled_losses(targets: Targets) -> Losses:
    """Trace the loss that members and their weights are fitted by."""
    pooling, shape = Pooling(targets), [-1, *targets.real.shape]

    def losses(scores: tf.Tensor, bias: tf.Tensor, bags: Bags) -> list[tf.Tensor]:
        with tf.GradientTape() as tape:
            tape.watch([scores, bias])
            own = tf.reshape(tf.gather(scores, bags.phrases), shape)
            outputs = pooling.by_text(
                own, bags.sizes, bags.owners, tf.reshape(bias, shape), tf.shape(bias)[0]
            )
            each = tf.reduce_sum(bags.weights * targets.equations().loss(outputs, bags.truth), axis=1)
        return [outputs, each, *map(tf.convert_to_tensor, tape.gradient(each, [scores, bias]))]

    flat, whole = tf.TensorSpec([None, targets.outputs]), tf.TensorSpec([None], tf.int32)
    floats = (tf.TensorSpec([None, *rest]) for rest in ((), shape[1:], shape[1:2]))
    traced = tf.function(losses, input_signature=[flat, flat, Bags(whole, whole, *floats)], autograph=False)
    return lambda *arguments: [each.numpy() for each in traced(*arguments)]


def settings(targets: Targets, member: Features, texts: Texts) -> list[Setting]:
    """Return the settings that are worth their time. Ratios help most with tags, and need few classes."""
    guesses = [Setting(_GUESS_STRENGTH, by_guesses=True)] if member.is_encoder and texts.guessed.any() else []
    if not texts.judged.any():
        return guesses
    if not scipy.sparse.issparse(member.matrix):
        found = [Setting(2.0), Setting(20.0)]
    elif targets.are_tags:
        found = [Setting(1.0, by_ratio=True)]
    elif all(1 < target.size <= (12 if target.default else 5) for target in targets):
        found = [Setting(0.7), Setting(1.0, by_ratio=True)]
    else:
        found = [Setting(0.7)]
    if texts.marked.any():
        found.append(found[-1]._replace(by_marks=True))
    plain_classes = not targets.several and targets[0].labels and targets[0].default is None
    if member.is_encoder and plain_classes and texts.judged.sum() < FEW_A_CLASS * targets.width:
        found.append(Setting(0.0, by_prototypes=True))
    return found + guesses


def _ratios(summed: Any, truth: np.ndarray) -> np.ndarray:
    """Return how far each feature's rate differs between the classes, at most, in log units."""
    rates = truth.mean(axis=0) + 1e-9
    inside = (summed > 0).astype(np.float32).T @ truth
    outside = inside.sum(axis=1, keepdims=True) - inside
    return np.abs(np.log(inside / rates + 2) - np.log(outside / (1 - rates + 2e-9) + 2)).max(axis=1)


def _fit_peaks(
    targets: Targets, losses: Losses, features: Any, bags: Bags, scale: np.ndarray, strength: float
) -> Fit:
    """Fit all targets that have a default class at once. A peak is not linear, so no library has it."""
    peaks = targets.defaults.sum(axis=1) > 0
    columns = np.flatnonzero((targets.real - targets.defaults) * peaks[:, None])
    bags, scale = bags._replace(weights=bags.weights * peaks), scale[:, columns // targets.width]
    penalty = 1 / (strength * _PEAK_STRENGTH[scipy.sparse.issparse(features)])
    scores, bias = (np.zeros((len(each), targets.outputs), np.float32) for each in (bags.sizes, bags.truth))
    scores = scores[: features.shape[0]]
    # A constant feature of the others' size keeps the offset and the bias from dwarfing their steps.
    constant = 0.3

    def objective(flat: np.ndarray) -> tuple[float, np.ndarray]:
        numbers = flat.reshape(-1, len(columns)).astype(np.float32)
        scores[:, columns] = features @ (scale * numbers[:-2]) + constant * numbers[-2]
        bias[:, columns] = constant * numbers[-1] - 2
        _, each, by_score, by_bias = losses(scores, bias, bags)
        by_score, by_bias = by_score[:, columns], by_bias[:, columns]
        gradient = np.vstack(
            [scale * (features.T @ by_score), constant * by_score.sum(0), constant * by_bias.sum(0)]
        )
        numbers[-2:] *= 0.1
        total = each.sum(dtype=np.float64) + penalty / 2 * np.square(numbers).sum(dtype=np.float64)
        numbers[-2:] *= 0.1
        return total, (gradient + penalty * numbers).ravel().astype(np.float64)

    start = np.zeros((len(scale) + 2) * len(columns))
    options = {"maxiter": _PEAK_STEPS, "maxcor": 5, "ftol": 1e-4}
    best = scipy.optimize.minimize(objective, start, jac=True, method="L-BFGS-B", options=options).x
    found = np.zeros((len(scale) + 2, targets.outputs), np.float32)
    found[:, columns] = best.reshape(-1, len(columns)) * np.pad(
        scale, [(0, 2), (0, 0)], constant_values=constant
    )
    found[-1, columns] -= 2
    return Fit(found[:-2], found[-2], found[-1])


def fit_member(targets: Targets, losses: Losses, features: Any, bags: Bags, setting: Setting) -> Fit:
    """Return what some bags of phrases with these `features [P, size]` teach."""
    size, summed = features.shape[1], bags.summing() @ features
    scale, known = np.ones((size, len(targets)), np.float32), bags.weights > 0
    truths = [bags.truth[known[:, number], number, : target.size] for number, target in enumerate(targets)]
    for number in np.flatnonzero(known.any(axis=0) & setting.by_ratio).tolist():
        scale[:, number] = _ratios(summed[known[:, number]], truths[number])
    fit = Fit(*(np.zeros((*rows, targets.outputs), np.float32) for rows in ((size,), (), ())))
    if targets.defaults.any():
        fit = _fit_peaks(targets, losses, features, bags, scale, setting.strength)
    for number, target in enumerate(targets):
        if target.default is None and known[:, number].any():
            own, columns = summed[known[:, number]], slice(number * targets.width, None)
            if setting.by_ratio:
                own.data *= scale[own.indices, number]
            kernel = target.fit_linear(
                own, truths[number], setting.strength, bags.weights[known[:, number], number]
            )
            fit.kernel[:, columns][:, : target.size] = scale[:, [number]] * kernel[:-1]
            fit.bias[columns][: target.size] = kernel[-1]
    return fit
