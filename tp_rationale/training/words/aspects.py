"""Evidence from a teacher that tells correlated aspects apart.

A beer that tastes good is usually rated well for its palate too, so praise of the taste predicts the palate
without being about it. What the other answers do *not* foretell can only be read from the aspect's own words.
"""

from typing import NamedTuple

import numpy as np
import tensorflow as tf

from tp_rationale.errors import UsageError
from tp_rationale.game.batch import Batch, Controls
from tp_rationale.game.step import Report
from tp_rationale.players.aspect_teacher import AspectTeacher
from tp_rationale.targets import Targets
from tp_rationale.text.units import pool
from tp_rationale.text.words import Words
from tp_rationale.training.batches import TrainingSet, mean_one
from tp_rationale.training.cases import Cases, Texts
from tp_rationale.training.events import Row
from tp_rationale.training.loop import Phase, Run, play
from tp_rationale.training.words.saliency import Evidence, soft_mask, within_budget

_RATE, _SOFTNESS, _LEARNT = 3e-3, 0.7, 0.9
_EVENNESS, _EVEN_STEPS = 0.2, 800
"""At first a part of each sentence is shared out evenly, since an aspect that is given none could never learn."""
_PLAIN_WEIGHT = 0.5
"""The weight of the plain ratings in the teacher's loss, beside their residuals."""


def require_aspects(targets: Targets, texts: Texts) -> None:
    """Refuse data that has nothing to tell apart."""
    if len(targets) < 2 and texts.ratings.shape[1] < 2:
        raise UsageError(
            "evidence=aspects needs the answers of other aspects, and this data has none. "
            "Name several label columns, or leave evidence out."
        )


class FindingAspects(Phase):
    """The aspect teacher learns each answer, and above all the part of it that is the aspect's own."""

    shareable = True

    def __init__(self, run: Run, texts: Texts) -> None:
        aspects, dev = Aspects.of(run.targets, texts), texts.in_dev
        with run.replicas.strategy.scope():
            self.teacher = AspectTeacher(
                run.players.lexicon.size, aspects.owners, np.random.default_rng(run.config.seed)
            )
        training_set = TrainingSet(texts.part(dev=False).corpus, ratings=aspects.values[~dev])
        super().__init__(
            run, training_set, "aspects", run.config.aspect_steps, 2, _RATE, aspects=self.teacher
        )
        self.residuals = aspects._replace(values=aspects.values[~dev]).residual_map()
        self.held, self.held_ratings = texts.part(dev=True).corpus, aspects.values[dev]

    def losses(self, opinions: tf.Tensor, ratings: tf.Tensor) -> tf.Tensor:
        """Return each text's loss, to which a missing answer adds nothing."""
        known = ~tf.math.is_nan(ratings)
        errors = tf.where(known, tf.where(known, ratings, 0.0) - opinions, 0.0)
        residuals = tf.where(known, tf.matmul(errors, self.residuals), 0.0)
        return tf.reduce_mean(tf.square(residuals) + _PLAIN_WEIGHT * tf.square(errors), axis=1)

    def step(self, batch: Batch, controls: Controls, seed: tf.Tensor) -> Report:
        learner = self.learners["aspects"]
        evenness = _EVENNESS * tf.nn.relu(1 - controls.progress * self.steps / _EVEN_STEPS)
        with learner.tape() as tape:
            _, opinions = self.teacher(batch.words, seed=seed, evenness=evenness)
            loss = tf.reduce_sum(batch.shares * self.losses(opinions, batch.ratings))
        return {"loss": loss, "aspects_norm": learner.learn(tape, loss)}

    def check(self) -> Row:
        def losses(words: Words, ratings: tf.Tensor) -> tf.Tensor:
            return self.losses(self.teacher(words.compact())[1], ratings)

        batches = self.run.feeder.each_batch(
            "loss", self.teacher, losses, self.held, self.held_ratings.__getitem__
        )
        return {"merit": -float(np.concatenate([values for _, values in batches]).mean())}

    def scores(self, cases: Cases) -> np.ndarray:
        """Return for each word the log-odds that its sentence is about its case's aspect."""

        def log_odds(words: Words, which: tf.Tensor) -> tf.Tensor:
            topics = self.teacher(words.compact())[0]
            own = tf.one_hot(which, topics.shape[2])[:, None]
            odds = tf.reduce_sum(topics * own, axis=2) - tf.reduce_logsumexp(topics - 1e9 * own, axis=2)
            odds = tf.gather(odds, words.sentences, batch_dims=1)
            # Nearly every review speaks of each aspect somewhere, so its likeliest sentence is lifted.
            return odds - 0.5 * tf.reduce_max(tf.where(words.valid, odds, -1e9), axis=1, keepdims=True)

        scores = self.run.feeder.per_word("odds", self.teacher, log_odds, cases.corpus, cases.which)
        return pool(scores, cases.corpus.roles.astype(np.int32)).numpy()


def from_aspects(run: Run, texts: Texts, cases: Cases) -> Evidence:
    """Train the aspect teacher on `texts`, and return its mask for the cases."""
    phase = FindingAspects(run, texts)
    history = play(phase)
    constant = float(tf.reduce_mean(phase.losses(np.zeros_like(phase.held_ratings), phase.held_ratings)))
    if -max(row["merit"] for row in history) >= _LEARNT * constant:
        run.listener.notice(
            "Warning: The aspect teacher predicts the answers hardly better than their means, so the rationales "
            "may miss the aspect. Raise aspect_steps, or set evidence=gradient."
        )
    scores = run.checkpoints.stage("evidence", lambda: {"scores": phase.scores(cases)})["scores"]
    threshold = within_budget(run.config, cases, scores).rule.threshold
    return Evidence(soft_mask((scores - threshold) / _SOFTNESS), history=tuple(history))


class Aspects(NamedTuple):
    """Standardised columns. The first aspects are the targets, in their order."""

    values: np.ndarray  # [N, A], NaN where an answer is missing
    owners: np.ndarray  # [A], each column's aspect

    @classmethod
    def of(cls, targets: Targets, texts: Texts) -> "Aspects":
        """Return the data's own ratings if it has any, which say more than classes do, or else the targets."""
        if texts.ratings.shape[1]:
            ratings = texts.ratings - texts.ratings.mean(axis=0)
            return cls(ratings / (ratings.std(axis=0) + 1e-6), np.arange(ratings.shape[1]))
        blocks = []
        for number, target in enumerate(targets):
            known = texts.known[:, number]
            columns = target.contrast(
                texts.truth[known, number, : target.size] if known.any() else np.eye(target.size)
            )
            blocks.append(np.full((len(texts), columns.shape[1]), np.nan, np.float32))
            blocks[-1][known] = columns[: known.sum()]
        return cls(np.hstack(blocks), np.repeat(np.arange(len(blocks)), [block.shape[1] for block in blocks]))

    def covariance(self) -> np.ndarray:
        """Return `[A, A]`. A missing answer counts as the mean."""
        centred = np.nan_to_num(
            self.values - np.nansum(self.values, axis=0) / np.maximum((~np.isnan(self.values)).sum(axis=0), 1)
        )
        return centred.T @ centred / len(centred) + 1e-3 * np.eye(centred.shape[1])

    def residual_map(self) -> np.ndarray:
        """Return `[A, A]` that maps values to what a linear fit on the other aspects leaves, with variance 1."""
        covariance = self.covariance()
        found = np.zeros_like(covariance, np.float32)
        for column, owner in enumerate(self.owners):
            used = [column, *np.flatnonzero(self.owners != owner)]
            precision = np.linalg.inv(covariance[np.ix_(used, used)])
            found[used, column] = precision[0] / np.sqrt(precision[0, 0])
        return found


def surprises(cases: Cases) -> np.ndarray:
    """Return weights for the cases under which the other aspects no longer foretell a case's answer."""
    aspects, weights = Aspects.of(cases.targets, cases.texts), np.ones(len(cases))
    for number, (target, rows) in enumerate(cases.targets.each(cases.which)):
        if len(rows):
            others = np.nan_to_num(aspects.values[cases.owners[rows]][:, aspects.owners != number])
            weights[rows] = target.surprises(others, cases.truth[rows, : target.size])
    return mean_one(weights)
