"""`quality: best`: a sentence encoder learns through its phrases' scores.

It starts from the head that fits it frozen, so that its first gradients undo nothing (Kumar et al. 2022). Each fold
of the held-out texts is read by a copy that has not learnt from them.
"""

from dataclasses import dataclass

import numpy as np

from tp_rationale.inference.feeder import Feeder
from tp_rationale.players.ensemble import TunedEncoder
from tp_rationale.players.weights import get_weights, set_weights
from tp_rationale.text.words import Words
from tp_rationale.training.batches import TrainingSet
from tp_rationale.training.loop import Run, play
from tp_rationale.training.phases import Classifying
from tp_rationale.training.phrases.features import Features, PhraseTexts, each_phrase
from tp_rationale.training.phrases.linear_fit import Bags, Setting, fit_member, pooled_losses
from tp_rationale.training.phrases.stacking import Scores

_HEAD = Setting(4.0)


@dataclass(frozen=True)
class _AsTyped(TrainingSet):
    def units(self, feeder: Feeder, rows: np.ndarray) -> Words:
        return feeder.words(self.corpus, rows, typed=True)


def fine_tune(
    run: Run, table: PhraseTexts, frozen: Features, folds: np.ndarray, name: str
) -> tuple[TunedEncoder, Scores]:
    """Return the network to serve, and the scores of the texts whose fold is not negative."""
    targets, texts, held = run.targets, table.texts, folds >= 0
    losses, weights = pooled_losses(targets), texts.weights(targets, run.config.class_weighting)
    with run.replicas.strategy.scope():
        network = TunedEncoder(frozen.tunable(), targets)
    pretrained = get_weights(network=network)
    phrases = table.of(held)
    numbers = np.unique(folds[held]).tolist()

    def learn(rows: np.ndarray, title: str) -> None:
        read = rows & frozen.read
        head = fit_member(targets, losses, frozen.of(table.of(read)), Bags.of(table, read, weights), _HEAD)
        set_weights(pretrained, network=network)
        network.start_from(*head)
        own = texts.take(np.flatnonzero(rows))
        training_set = _AsTyped(
            own.corpus, weights=weights[rows] / weights[rows].sum(axis=1).mean(), targets=own.truth
        )
        steps = round(run.config.classifier_steps * rows.mean())
        play(Classifying(run, training_set, None, title, steps, run.config.classifier_rate, network))

    found = Scores(*(np.zeros((size, targets.outputs), np.float32) for size in (len(phrases), held.sum())))
    for fold in numbers:
        learn(folds != fold, f"{name}-{fold + 1}")
        own = folds[table.owners[phrases]] == fold
        found.phrases[own] = each_phrase(
            run, "members", network, network.scores, table.corpus.take(phrases[own])
        )
        found.bias[folds[held] == fold] = network.bias.numpy().ravel()
    if len(numbers) > 1:
        learn(np.ones_like(held), name)
    return network, found
