"""The phases that train the networks."""

from collections.abc import Callable

import keras
import numpy as np
import tensorflow as tf

from tp_rationale.game.batch import Batch, Dials
from tp_rationale.game.budget import Budget, adapt_price
from tp_rationale.game.losses import imitation_loss
from tp_rationale.game.step import Game, Report, fit, generate
from tp_rationale.players.noise import fork
from tp_rationale.settings.config import Config
from tp_rationale.training import dev
from tp_rationale.training.cases import Cases, Texts
from tp_rationale.training.events import Row
from tp_rationale.training.loop import Phase, Run
from tp_rationale.training.material import Material, mean_one

_PRETRAINING_RATE = 5e-3


class Classifying(Phase):
    """A classifier learns from full texts, and is checked on `held`."""

    shareable = True

    def __init__(
        self,
        run: Run,
        material: Material,
        held: Texts,
        name: str,
        steps: int,
        rate: float,
        classifier: keras.Model,
    ) -> None:
        super().__init__(run, material, name, steps, 4, rate, classifier=classifier)
        self.held = held

    def step(self, batch: Batch, dials: Dials, seed: tf.Tensor) -> Report:
        loss, norm = fit(self.learners["classifier"], self.run.targets, batch.words, batch, seed)
        return {"loss": loss, "classifier_norm": norm}

    def check(self) -> Row:
        run, held = self.run, self.held
        outputs = run.feeder.predict(self.players["classifier"], held.corpus)
        weights = held.weights(run.targets, run.config.class_weighting)[held.known]
        merit = dev.merit(
            run.targets, outputs[held.known], held.truth[held.known], np.nonzero(held.known)[1], weights
        )
        return dev.measure(run.targets, held, outputs, "full_text_") | {"merit": merit}


class Pretraining(Phase):
    """The generator learns to copy the evidence mask, on the cases that have one."""

    shareable = True

    def __init__(self, run: Run, material: Material) -> None:
        steps = run.config.pretraining_steps
        super().__init__(
            run, material, "pretraining", steps, 1, _PRETRAINING_RATE, generator=run.team.generator
        )
        assert material.evidence is not None
        self.rows = np.flatnonzero(material.evidence[material.corpus.firsts] >= 0)

    def step(self, batch: Batch, dials: Dials, seed: tf.Tensor) -> Report:
        learner, words = self.learners["generator"], batch.words
        with learner.tape() as tape:
            logits = generate(learner, words, batch, seed)
            losses = imitation_loss(logits, batch.evidence, tf.cast(words.valid, tf.float32))
            loss = tf.reduce_sum(batch.shares * losses)
        return {"loss": loss, "generator_norm": learner.learn(tape, loss)}


def game_material(config: Config, cases: Cases, focus: np.ndarray | None = None) -> Material:
    """Return the training cases for the game. One whose answer is a default class has no evidence to reward."""
    guessed = cases.targets.apply(lambda target, own: target.soften(own, 0.5), cases.which, cases.full_text)
    targets = (cases.truth + config.distillation * (guessed - cases.truth)).astype(np.float32)
    present, weights = ~cases.targets.is_default(targets, cases.which), cases.weights(config.class_weighting)
    return Material(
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
        material: Material,
        budget: Budget,
        judge: Callable[[], Row] | None,
        name: str,
        **players: keras.Model,
    ) -> None:
        config = run.config
        super().__init__(
            run, material, name, config.game_steps, config.checks, config.predictor_rate, **players
        )
        self.game, self.judge = Game(config, run.targets, budget, **self.learners), judge

    def step(self, batch: Batch, dials: Dials, seed: tf.Tensor) -> Report:
        return self.game.step(batch, dials, seed)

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
    """Predicting players learn from fixed masks, which are the material's `evidence`."""

    def __init__(self, run: Run, material: Material, name: str, steps: int, **players: keras.Model) -> None:
        super().__init__(run, material, name, steps, 1, run.config.predictor_rate, **players)

    def step(self, batch: Batch, dials: Dials, seed: tf.Tensor) -> Report:
        assert batch.evidence is not None
        words, mask, report = batch.words, batch.evidence > 0.5, {}
        for branch, (name, learner) in enumerate(self.learners.items()):
            part = words.keep(~mask if name == "complement" else mask, self.run.config.packing)
            loss, report[f"{name}_norm"] = fit(learner, self.run.targets, part, batch, fork(seed, branch))
            report["complement_loss" if name == "complement" else "loss"] = loss
        return report
