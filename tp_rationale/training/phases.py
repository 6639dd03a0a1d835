"""The phases that train the four players."""

import keras
import numpy as np
import tensorflow as tf

from tp_rationale.game.batch import Batch, Dials
from tp_rationale.game.budget import adapt_price
from tp_rationale.game.losses import guess, imitation_loss
from tp_rationale.game.step import Game, Report, fit
from tp_rationale.players.noise import fork
from tp_rationale.players.words import keep
from tp_rationale.training import dev
from tp_rationale.training.events import Row
from tp_rationale.training.loop import Phase, Run

_PRETRAINING_RATE = 5e-3


class Classifying(Phase):
    """A classifier learns from full texts."""

    shareable = True

    def __init__(self, run: Run, name: str, steps: int, classifier: keras.Model) -> None:
        super().__init__(run, name, steps, 4, run.config.classifier_rate, classifier=classifier)

    def step(self, batch: Batch, dials: Dials, seed: tf.Tensor) -> Report:
        loss, norm = fit(self.learners["classifier"], batch.words.compact(), batch, seed)
        return {"loss": loss, "classifier_norm": norm}

    def check(self) -> Row:
        run = self.run
        outputs = run.reader.predict(self.players["classifier"], run.dev.corpus)
        return dev.measure(run, outputs, "full_text_") | {"merit": dev.merit(run, outputs, run.dev.weights)}


class Pretraining(Phase):
    """The generator learns to copy the evidence mask, on the rows that have one."""

    shareable = True

    def __init__(self, run: Run) -> None:
        generator = run.reader.team.generator
        super().__init__(
            run, "pretraining", run.config.pretraining_steps, 1, _PRETRAINING_RATE, generator=generator
        )
        self.rows = np.flatnonzero(run.train.evidence[run.train.corpus.firsts] >= 0)

    def step(self, batch: Batch, dials: Dials, seed: tf.Tensor) -> Report:
        learner, words = self.learners["generator"], batch.words.compact()
        with learner.tape() as tape:
            logits = learner.player(words, guess(batch.full_text), seed=seed)
            losses = imitation_loss(logits, batch.evidence, tf.cast(words.valid, tf.float32))
            loss = tf.reduce_sum(batch.shares * losses)
        return {"loss": loss, "generator_norm": learner.learn(tape, loss)}


class Playing(Phase):
    """The game, with the prices of words and pieces adapted between its steps."""

    def __init__(self, run: Run) -> None:
        config, team = run.config, run.reader.team
        players = {"generator": team.generator, "predictor": team.predictor, "complement": team.complement}
        super().__init__(run, "game", config.game_steps, config.checks, config.predictor_rate, **players)
        self.game = Game(config, run.budget, **self.learners)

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
        budget, notes = self.run.budget, self.notes
        adapt_price(notes, "word_price", report["excess_words"] / budget.mean_words, lowest=-2.0)
        if budget.pieces:
            adapt_price(notes, "piece_price", report["pieces"] / budget.pieces - 0.97, lowest=0.0)
        baseline = notes.get("baseline", report["reward"])
        notes |= {"baseline": baseline + 0.05 * (report["reward"] - baseline), "share": report["share"]}

    def check(self) -> Row:
        prices = {name: self.notes.get(name, 0.0) for name in ("word_price", "piece_price")}
        return dev.score_players(self.run, dev.select_on_dev(self.run)) | prices


class Reading(Phase):
    """Predicting players learn from fixed masks, which are in `run.train.evidence`."""

    def __init__(self, run: Run, name: str, steps: int, rows: np.ndarray, **players: keras.Model) -> None:
        super().__init__(run, name, steps, 1, run.config.predictor_rate, **players)
        self.rows = rows

    def step(self, batch: Batch, dials: Dials, seed: tf.Tensor) -> Report:
        words, mask, report = batch.words.compact(), batch.evidence > 0.5, {}
        for branch, (name, learner) in enumerate(self.learners.items()):
            part = keep(words, ~mask if name == "complement" else mask, self.run.config.packing)
            loss, report[f"{name}_norm"] = fit(learner, part, batch, fork(seed, branch))
            report["complement_loss" if name == "complement" else "loss"] = loss
        return report
