"""The phases that train the networks."""

from collections.abc import Callable

import keras
import numpy as np
import tensorflow as tf

from tp_rationale.encoders.noise import fork
from tp_rationale.game.batch import Batch, Controls
from tp_rationale.game.mask_cost import Budget, adapt_price
from tp_rationale.game.policy import imitation_loss
from tp_rationale.game.step import Game, Report, fit, generate
from tp_rationale.players.weights import get_weights, set_weights
from tp_rationale.settings.config import Config
from tp_rationale.training import dev_scores
from tp_rationale.training.batches import TrainingSet, mean_one
from tp_rationale.training.cases import Cases, Texts
from tp_rationale.training.events import Row
from tp_rationale.training.loop import Phase, Run, play

_PRETRAINING_RATE = 5e-3


class Classifying(Phase):
    """A classifier learns from full texts, and is checked on any `held`."""

    shareable = True

    def __init__(
        self,
        run: Run,
        training_set: TrainingSet,
        held: Texts | None,
        name: str,
        steps: int,
        rate: float,
        classifier: keras.Model,
    ) -> None:
        super().__init__(
            run, training_set, name, steps, 1 if held is None else 4, rate, classifier=classifier
        )
        self.held = held

    def step(self, batch: Batch, controls: Controls, seed: tf.Tensor) -> Report:
        loss, norm = fit(self.learners["classifier"], self.run.targets, batch.words, batch, seed)
        return {"loss": loss, "classifier_norm": norm}

    def check(self) -> Row:
        run, held = self.run, self.held
        if held is None:
            return {}
        outputs = run.feeder.predict(self.players["classifier"], held.corpus)
        weights = held.weights(run.targets, run.config.class_weighting)[held.known]
        merit = dev_scores.merit(
            run.targets, outputs[held.known], held.truth[held.known], np.nonzero(held.known)[1], weights
        )
        return dev_scores.measure(run.targets, held, outputs, "full_text_") | {"merit": merit}


class Pretraining(Phase):
    """The generator learns to copy the evidence mask, on the cases that have one."""

    shareable = True

    def __init__(self, run: Run, training_set: TrainingSet) -> None:
        steps = run.config.pretraining_steps
        super().__init__(
            run, training_set, "pretraining", steps, 1, _PRETRAINING_RATE, generator=run.players.generator
        )
        assert training_set.evidence is not None
        self.rows = np.flatnonzero(training_set.evidence[training_set.corpus.firsts] >= 0)

    def step(self, batch: Batch, controls: Controls, seed: tf.Tensor) -> Report:
        learner, words = self.learners["generator"], batch.words
        with learner.tape() as tape:
            logits = generate(learner, words, batch, seed)
            losses = imitation_loss(logits, batch.evidence, tf.cast(words.valid, tf.float32))
            loss = tf.reduce_sum(batch.shares * losses)
        return {"loss": loss, "generator_norm": learner.learn(tape, loss)}


def game_set(config: Config, cases: Cases, focus: np.ndarray | None = None) -> TrainingSet:
    """Return the training cases for the game. One whose answer is a default class has no evidence to reward."""
    guessed = cases.targets.apply(lambda target, own: target.soften(own, 0.5), cases.which, cases.full_text)
    targets = (cases.truth + config.distillation * (guessed - cases.truth)).astype(np.float32)
    present, weights = ~cases.targets.is_default(targets, cases.which), cases.weights(config.class_weighting)
    return TrainingSet(
        cases.corpus,
        shares=mean_one(present),
        weights=weights,
        focus=mean_one(present * (weights if focus is None else focus)),
        which=cases.which.astype(np.int32),
        targets=targets,
        full_text=cases.full_text,
        guess=cases.guess * np.float32(config.introspective),
    )


class Playing(Phase):
    """The game, with the prices of words and pieces adapted between its steps. `judge` scores it on dev."""

    def __init__(
        self,
        run: Run,
        training_set: TrainingSet,
        budget: Budget,
        judge: Callable[[], Row] | None,
        name: str,
        **players: keras.Model,
    ) -> None:
        config = run.config
        super().__init__(
            run, training_set, name, config.game_steps, config.checks, config.predictor_rate, **players
        )
        self.game, self.judge = Game(config, run.targets, budget, **self.learners), judge

    def step(self, batch: Batch, controls: Controls, seed: tf.Tensor) -> Report:
        return self.game.step(batch, controls, seed)

    def rates(self, progress: float) -> dict[str, float]:
        config = self.run.config
        scale = min(0.1 + progress / 0.05, 1.0, 0.1 + 1.8 * (1 - progress)) if config.rate_decay else 1.0
        slower = max(self.notes.get("share", 1.0), 0.05) if config.decoupled_rates else 1.0
        return {
            "generator": scale * config.generator_rate,
            "predictor": scale * config.predictor_rate * slower,
            "complement": scale * config.complement_rate,
        }

    def observe(self, report: dict[str, float]) -> None:
        budget, notes = self.game.budget, self.notes
        adapt_price(notes, "word_price", report["excess_words"] / budget.mean_words, lowest=-2.0)
        if budget.pieces:
            adapt_price(notes, "piece_price", report["pieces"] / budget.pieces - 0.97, lowest=0.0)
        baseline = notes.get("baseline", report["reward"])
        notes |= {"baseline": baseline + 0.05 * (report["reward"] - baseline), "share": report["share"]}

    def check(self) -> Row:
        prices = {name: self.notes.get(name, 0.0) for name in ("word_price", "piece_price")}
        return (self.judge() if self.judge else {}) | prices


class Settling(Phase):
    """Predicting players learn from fixed masks, which are the training set's `evidence`."""

    def __init__(
        self, run: Run, training_set: TrainingSet, name: str, steps: int, **players: keras.Model
    ) -> None:
        super().__init__(run, training_set, name, steps, 1, run.config.predictor_rate, **players)

    def step(self, batch: Batch, controls: Controls, seed: tf.Tensor) -> Report:
        assert batch.evidence is not None
        words, mask, report = batch.words, batch.evidence > 0.5, {}
        for branch, (name, learner) in enumerate(self.learners.items()):
            part = words.keep(~mask if name == "complement" else mask, self.run.config.packing)
            loss, report[f"{name}_norm"] = fit(learner, self.run.targets, part, batch, fork(seed, branch))
            report["complement_loss" if name == "complement" else "loss"] = loss
        return report


_IMPROVEMENT, _BESIDE_OTHERS = 0.004, 0.015
"""The gain in merit on dev, about 0.4 points of accuracy, for which another round is taken. Where other members will
make up part of what the network lacks, it must gain more."""


def train_network(run: Run, texts: Texts, network: keras.Model, name: str = "classifier") -> list[Row]:
    """Train for a round, and for another at half the rate as long as dev still improves. Keep the best weights."""
    config, train, held = run.config, texts.part(dev=False), texts.part(dev=True)
    weights = train.weights(run.targets, config.class_weighting)
    training_set = TrainingSet(
        train.corpus, weights=weights / weights.sum(axis=1).mean(), targets=train.truth
    )
    needed = _BESIDE_OTHERS if config.reads_phrases and len(config.members) > 1 else _IMPROVEMENT
    history: list[Row] = []
    for number in range(config.classifier_rounds):
        before, rate = get_weights(classifier=network), config.classifier_rate / 2**number
        title = f"{name}-{number + 1}" if number else name
        checks = play(Classifying(run, training_set, held, title, config.classifier_steps, rate, network))
        merits = [row["merit"] for row in checks]
        earlier = max([row["merit"] for row in history] or merits[: max(len(merits) - 2, 1)])
        history += checks
        if number and max(merits) < earlier:
            set_weights(before, classifier=network)
        if merits[-1] < max(earlier + needed, *merits):
            break
    return history
