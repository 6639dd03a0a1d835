"""Training a network that reads whole texts."""

import keras

from tp_rationale.players.weights import get_weights, set_weights
from tp_rationale.training.cases import Texts
from tp_rationale.training.events import Row
from tp_rationale.training.loop import Run, play
from tp_rationale.training.material import Material
from tp_rationale.training.phases import Classifying

_IMPROVEMENT, _BESIDE_OTHERS = 0.004, 0.015
"""The gain in merit on dev, about 0.4 points of accuracy, for which another round is taken. Where other members will
make up part of what the network lacks, it must gain more."""


def train_network(run: Run, texts: Texts, network: keras.Model, name: str = "classifier") -> list[Row]:
    """Train for a round, and for another at half the rate as long as dev still improves. Keep the best weights."""
    config, train, held = run.config, texts.part(dev=False), texts.part(dev=True)
    weights = train.weights(run.targets, config.class_weighting)
    material = Material(train.corpus, weights=weights / weights.sum(axis=1).mean(), targets=train.truth)
    needed = _BESIDE_OTHERS if config.reads_phrases and len(config.members) > 1 else _IMPROVEMENT
    history: list[Row] = []
    for number in range(config.classifier_rounds):
        before, rate = get_weights(classifier=network), config.classifier_rate / 2**number
        title = f"{name}-{number + 1}" if number else name
        checks = play(Classifying(run, material, held, title, config.classifier_steps, rate, network))
        merits = [row["merit"] for row in checks]
        earlier = max([row["merit"] for row in history] or merits[: max(len(merits) - 2, 1)])
        history += checks
        if number and max(merits) < earlier:
            set_weights(before, classifier=network)
        if merits[-1] < max(earlier + needed, *merits):
            break
    return history
