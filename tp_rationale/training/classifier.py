"""Training the network that reads whole texts, after its teacher if it has one."""

from typing import NamedTuple

import keras
import numpy as np
import tensorflow as tf

from tp_rationale.arrays import Arrays
from tp_rationale.players.members.committee import NETWORK
from tp_rationale.players.weights import get_weights, set_weights
from tp_rationale.players.words import Words
from tp_rationale.targets import Targets
from tp_rationale.training.cases import Texts
from tp_rationale.training.events import Row
from tp_rationale.training.loop import Run, play
from tp_rationale.training.material import Material
from tp_rationale.training.phases import Classifying

_IMPROVEMENT, _BESIDE_OTHERS = 0.004, 0.015
"""The gain in merit on dev, about 0.4 points of accuracy, for which another round is taken. Where other members will
make up part of what the network lacks, it must gain more."""
_TEACHER_STRENGTH = 20.0


class Classified(NamedTuple):
    """What the classifier's phases give to the later ones."""

    outputs: np.ndarray  # [N, T, C], for the training and the dev texts
    taught: np.ndarray  # [N, T, C], their truth, mixed with any teacher's soft labels
    strongest: keras.Model
    history: list[Row]


def softened(targets: Targets, outputs: np.ndarray, temperature: float = 1.0) -> np.ndarray:
    """Return `outputs [N, T, C]` in the form of truth."""
    which = np.tile(np.arange(len(targets)), len(outputs))
    flat = outputs.reshape(-1, targets.width)
    return targets.apply(lambda target, own: target.soften(own, temperature), which, flat).reshape(
        outputs.shape
    )


def _frozen_teacher(run: Run, train: Texts) -> np.ndarray:
    """Encode each training text once with the frozen transformer, and return a linear model's outputs on that."""
    transformer = run.team.frozen_transformer

    def pool(words: Words) -> tf.Tensor:
        return tf.math.l2_normalize(tf.reduce_sum(transformer(words.compact()), axis=1), axis=1)

    features, outputs = np.zeros((len(train), transformer.size), np.float32), np.zeros_like(train.truth)
    for rows, values in run.feeder.each_batch("pool", transformer, pool, train.corpus):
        features[rows] = values
    for number, target in enumerate(run.targets):
        known = train.known[:, number]
        kernel = target.fit_linear(
            features[known], train.truth[known, number, : target.size], _TEACHER_STRENGTH
        )
        outputs[:, number, : target.size] = features @ kernel[:-1] + kernel[-1]
    return outputs


def _take_rounds(run: Run, material: Material, held: Texts) -> list[Row]:
    """Train for another round, at half the rate, for as long as dev still improves. Keep the best weights."""
    config, classifier = run.config, run.team.classifier
    history: list[Row] = []
    needed = _IMPROVEMENT if config.members == (NETWORK,) else _BESIDE_OTHERS
    for number in range(config.classifier_rounds):
        before, rate = get_weights(classifier=classifier), config.classifier_rate / 2**number
        name = f"classifier-{number + 1}" if number else "classifier"
        checks = play(Classifying(run, material, held, name, config.classifier_steps, rate, classifier))
        merits = [row["merit"] for row in checks]
        earlier = max([row["merit"] for row in history] or merits[: max(len(merits) - 2, 1)])
        history += checks
        if number and max(merits) < earlier:
            set_weights(before, classifier=classifier)
        if merits[-1] < max(earlier + needed, *merits):
            break
    return history


def train_classifier(run: Run, texts: Texts) -> Classified:
    """Train on the training texts, with checks on dev."""
    config, team = run.config, run.team
    train, held = texts.part(dev=False), texts.part(dev=True)
    weights = train.weights(run.targets, config.class_weighting)
    weights /= weights.sum(axis=1).mean()
    strongest, history, taught = team.classifier, [], texts.truth.copy()
    if config.teacher == "tuned":
        with run.replicas.strategy.scope():
            strongest = team.teacher or team.new_predictor("teacher", "transformer")
        material = Material(train.corpus, weights=weights, targets=train.truth)
        history = play(
            Classifying(
                run, material, held, "teacher", config.teacher_steps, config.classifier_rate, strongest
            )
        )

    def teach() -> Arrays:
        tuned = config.teacher == "tuned"
        outputs = run.feeder.predict(strongest, train.corpus) if tuned else _frozen_teacher(run, train)
        return {"soft_labels": softened(run.targets, outputs)}

    if config.teacher != "none" and config.teacher_weight:
        soft = run.checkpoints.stage("soft_labels", teach)["soft_labels"].reshape(train.truth.shape)
        taught[~texts.in_dev] += config.teacher_weight * (soft - train.truth)
    history += _take_rounds(run, Material(train.corpus, weights=weights, targets=taught[~texts.in_dev]), held)

    def read_all() -> Arrays:
        return {
            "train": run.feeder.predict(team.full_text, train.corpus),
            "dev": run.feeder.predict(team.full_text, held.corpus),
        }

    outputs = run.checkpoints.stage("full_text", read_all)
    return Classified(
        np.concatenate([outputs["train"], outputs["dev"]]).reshape(taught.shape), taught, strongest, history
    )
