"""The generator learns to copy people's marks, which may be incomplete."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import tensorflow as tf

from tp_rationale.game.batch import Batch, Dials
from tp_rationale.game.losses import marks_loss
from tp_rationale.game.step import Report, generate
from tp_rationale.settings.config import Config
from tp_rationale.training.cases import Cases
from tp_rationale.training.events import Row
from tp_rationale.training.loop import Phase, Run
from tp_rationale.training.material import Material, batch_order, mean_one

_RATE, _MOST_TEXTS, _MOST_WORDS = 5e-3, 32, 6000


def _in_small_batches(config: Config) -> Config:
    """Every word is a lesson, so more steps gain more than larger ones."""
    sizes = {"batch_size": _MOST_TEXTS, "batch_words": _MOST_WORDS}
    return config.model_copy(update={name: min(getattr(config, name), most) for name, most in sizes.items()})


def batches_an_epoch(config: Config, cases: Cases, phase: str = "marks") -> int:
    """Return after how many steps of a phase every case has been seen."""
    order = batch_order(cases.corpus.lengths, np.arange(len(cases)), _in_small_batches(config), phase)
    steps, seen = 0, 0
    while seen < len(cases):
        steps, seen = steps + 1, seen + len(next(order))
    return steps


def lesson(run: Run, cases: Cases, mask: np.ndarray, coverage: np.ndarray) -> Material:
    """Return the material for a flat `mask`, which holds the share `coverage [P]` of each case's evidence."""
    return Material(
        cases.corpus,
        shares=mean_one(np.sqrt(cases.corpus.lengths)),
        which=cases.which.astype(np.int32),
        guess=cases.guess * np.float32(run.config.introspective),
        evidence=mask.astype(np.float32),
        coverage=coverage.astype(np.float32),
    )


class Copying(Phase):
    """The generator learns a `lesson`. `judge` scores it on dev."""

    def __init__(
        self, run: Run, material: Material, name: str, steps: int, judge: Callable[[], Row] | None = None
    ) -> None:
        run = replace(run, config=_in_small_batches(run.config))
        super().__init__(run, material, name, steps, 2 if judge else 1, _RATE, generator=run.team.generator)
        self.judge = judge

    def step(self, batch: Batch, dials: Dials, seed: tf.Tensor) -> Report:
        learner, words = self.learners["generator"], batch.words
        with learner.tape() as tape:
            logits = generate(learner, words, batch, seed)
            losses = marks_loss(logits, batch.evidence, batch.coverage, tf.cast(words.valid, tf.float32))
            loss = tf.reduce_sum(batch.shares * losses)
        return {"loss": loss, "generator_norm": learner.learn(tape, loss)}

    def check(self) -> Row:
        return self.judge() if self.judge else {}
