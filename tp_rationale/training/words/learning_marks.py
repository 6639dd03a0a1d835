"""A generator of words learns to copy people's marks, which may be incomplete."""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np
import tensorflow as tf

from tp_rationale.game.batch import Batch, Controls
from tp_rationale.game.policy import marks_loss
from tp_rationale.game.step import Report, generate
from tp_rationale.settings.config import Config
from tp_rationale.training.batches import TrainingSet, batch_order, mean_one
from tp_rationale.training.cases import Cases, PredictedTexts
from tp_rationale.training.events import Row
from tp_rationale.training.loop import Phase, Run, play
from tp_rationale.training.words.saliency import soft_mask
from tp_rationale.training.words.word_budget import select, word_scores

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


def lesson(run: Run, cases: Cases, mask: np.ndarray, coverage: np.ndarray) -> TrainingSet:
    """Return the training set for a flat `mask`, which holds the share `coverage [P]` of each case's evidence."""
    return TrainingSet(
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
        self,
        run: Run,
        training_set: TrainingSet,
        name: str,
        steps: int,
        judge: Callable[[], Row] | None = None,
    ) -> None:
        run = replace(run, config=_in_small_batches(run.config))
        super().__init__(
            run, training_set, name, steps, 2 if judge else 1, _RATE, generator=run.players.generator
        )
        self.judge = judge

    def step(self, batch: Batch, controls: Controls, seed: tf.Tensor) -> Report:
        learner, words = self.learners["generator"], batch.words
        with learner.tape() as tape:
            logits = generate(learner, words, batch, seed)
            losses = marks_loss(logits, batch.evidence, batch.coverage, tf.cast(words.valid, tf.float32))
            loss = tf.reduce_sum(batch.shares * losses)
        return {"loss": loss, "generator_norm": learner.learn(tape, loss)}

    def check(self) -> Row:
        return self.judge() if self.judge else {}


_COVERAGE = (0.3, 0.9)
"""The least and the most of a text's evidence that its marks are taken to cover."""
_SURE = 4.0
_EPOCHS, _LEAST_STEPS, _MOST_LEARNT_WORDS = 2, 40, 1_500_000
_ENOUGH = 100
"""Fewer marked cases cannot judge the generator, nor keep it from learning them by heart."""


def _marked_cases(run: Run, texts: PredictedTexts) -> Cases:
    """Return the cases that have marks. Those speak for the given answer, so it stands in for the guess."""
    classes = np.array([bool(target.labels) for target in run.targets])[:, None]
    lifted = np.where(texts.truth > 0, texts.full_text.max(axis=2, keepdims=True) + _SURE, texts.full_text)
    outputs = np.where(texts.marked[..., None], np.where(classes, lifted, texts.truth), texts.full_text)
    return Cases(run.targets, replace(texts, full_text=outputs.astype(np.float32)), *np.nonzero(texts.marked))


def _coverage(run: Run, cases: Cases) -> np.ndarray:
    """Return how much of each case's evidence is marked, going by how much of its budget the marks fill."""
    config, corpus = run.config, cases.corpus
    room = np.minimum(config.words or (config.fraction or 1) * corpus.lengths, corpus.lengths)
    return np.clip(np.bincount(corpus.rows, cases.marks) / room, *_COVERAGE)


def _judge(run: Run, cases: Cases) -> Row:
    mask, marks = select(run.config, cases, word_scores(run, cases), 0.0).mask, cases.marks > 0
    f1 = float(2 * (mask & marks).sum() / (mask.sum() + marks.sum()))
    return {"token_f1": f1, "merit": f1}


def learn_marks(run: Run, texts: PredictedTexts) -> list[Row]:
    """Teach the generator every marked case. Those of dev choose among its checks instead, if they are enough."""
    every = _marked_cases(run, texts)
    in_dev = texts.in_dev[every.owners]
    in_dev &= min(in_dev.sum(), (~in_dev).sum()) >= _ENOUGH
    marked, held = (every.take(np.flatnonzero(rows)) for rows in (~in_dev, in_dev))

    # Unmarked cases fill a small set up. They hold the generator to what it would have chosen.
    others = Cases.of(run.config, run.targets, every.texts)
    others = others.take(np.flatnonzero(others.asked & ~others.own(texts.marked)))
    filling = np.random.default_rng(run.config.seed).permutation(len(others))[: max(_ENOUGH - len(marked), 0)]
    cases = replace(
        marked,
        owners=np.append(marked.owners, others.owners[filling]),
        which=np.append(marked.which, others.which[filling]),
    )
    mask, coverage = cases.marks, np.ones(len(cases))
    coverage[: len(marked)] = _coverage(run, marked)
    if len(filling):
        mask = np.where(mask < 0, soft_mask(word_scores(run, cases)), mask)

    epochs = np.clip(_MOST_LEARNT_WORDS / len(mask), 1, _EPOCHS)
    steps = max(math.ceil(epochs * batches_an_epoch(run.config, cases)), _LEAST_STEPS)
    judge = (lambda: _judge(run, held)) if len(held) else None
    return play(Copying(run, lesson(run, cases, mask, coverage), "marks", steps, judge))
