"""Using the other aspects' ratings against evidence that is merely correlated with the label.

A beer that tastes good is usually rated well for its palate too, so praise of the taste predicts the palate
without being about it. What the other ratings do *not* foretell can only be read from the aspect's own words.
"""

from dataclasses import replace

import numpy as np
import tensorflow as tf
from sklearn.linear_model import LogisticRegression

from tp_rationale.errors import UsageError
from tp_rationale.game.batch import Batch, Dials
from tp_rationale.game.step import Report
from tp_rationale.players.aspects import AspectTeacher
from tp_rationale.players.words import Words
from tp_rationale.text.corpus import Corpus
from tp_rationale.training.events import Row
from tp_rationale.training.loop import Phase, Run, play

_RATE = 3e-3
_MOST_FOCUS = 5.0
_ATTEMPTS, _LEARNT = 3, 0.9
_PLAIN_WEIGHT = 0.5
"""The weight of the plain ratings in the teacher's loss, beside their residuals."""


def prepare_ratings(run: Run) -> None:
    """Standardise the ratings, and weigh rewards so that the other ratings no longer foretell the label."""
    train = run.train
    if train.ratings.shape[1] < 2:
        raise UsageError(
            "evidence=aspects needs ratings of other aspects, and this data has none. Set evidence=gradient."
        )
    mean, spread = train.ratings.mean(axis=0), train.ratings.std(axis=0) + 1e-6
    for rows in (train, run.dev):
        rows.ratings = (rows.ratings - mean) / spread
    if run.task.labels:
        others = LogisticRegression().fit(train.ratings[:, 1:], train.truth.argmax(axis=1))
        for rows in (train, run.dev):
            foretold = (others.predict_proba(rows.ratings[:, 1:]) * rows.truth).sum(axis=1)
            focus = rows.weights / np.maximum(foretold, 1 / _MOST_FOCUS)
            rows.focus = (focus / focus.mean()).astype(np.float32)


def residual_map(ratings: np.ndarray) -> np.ndarray:
    """Return `[A, A]` that maps ratings to what a linear fit on the others leaves of each, with variance 1."""
    precision = np.linalg.inv(np.cov(ratings.T) + 1e-3 * np.eye(ratings.shape[1]))
    return (precision / np.sqrt(np.diag(precision))).astype(np.float32)


class FindingAspects(Phase):
    """The aspect teacher learns each rating, and above all the part of it that is the aspect's own."""

    shareable = True

    def __init__(self, run: Run, attempt: int = 0) -> None:
        random = np.random.default_rng([run.config.seed, attempt] if attempt else run.config.seed)
        with run.replicas.strategy.scope():
            self.teacher = AspectTeacher(run.reader.team.lexicon.size, run.train.ratings.shape[1], random)
        super().__init__(run, "aspects", run.config.aspect_steps, 2, _RATE, aspects=self.teacher)
        self.residuals = residual_map(run.train.ratings)

    def _losses(self, opinions: tf.Tensor, ratings: tf.Tensor) -> tf.Tensor:
        errors = ratings - opinions
        return tf.reduce_mean(
            tf.square(tf.matmul(errors, self.residuals)) + _PLAIN_WEIGHT * tf.square(errors), axis=1
        )

    def step(self, batch: Batch, dials: Dials, seed: tf.Tensor) -> Report:
        learner = self.learners["aspects"]
        with learner.tape() as tape:
            _, opinions = self.teacher(batch.words.compact(), seed=seed)
            loss = tf.reduce_sum(batch.shares * self._losses(opinions, batch.ratings))
        return {"loss": loss, "aspects_norm": learner.learn(tape, loss)}

    def check(self) -> Row:
        dev = self.run.dev

        def losses(words: Words, ratings: tf.Tensor) -> tf.Tensor:
            return self._losses(self.teacher(words.compact())[1], ratings)

        batches = self.run.reader.each_batch(
            "loss", self.teacher, losses, dev.corpus, dev.ratings.__getitem__
        )
        return {"merit": -float(np.concatenate([values for _, values in batches]).mean())}

    def has_learnt(self) -> bool:
        """Say whether its last check on dev was clearly better than giving every review the mean ratings."""
        ratings = self.run.dev.ratings
        constant = float(tf.reduce_mean(self._losses(np.zeros_like(ratings), ratings)))
        return -self.run.history[-1]["merit"] < _LEARNT * constant

    def scores(self, corpus: Corpus) -> np.ndarray:
        """Return for each word the log-odds that its sentence is about the task's aspect."""

        def log_odds(words: Words, _: tf.Tensor) -> tf.Tensor:
            topics = self.teacher(words.compact())[0]
            odds = tf.gather(
                topics[..., 0] - tf.reduce_logsumexp(topics[..., 1:], axis=2), words.sentences, batch_dims=1
            )
            # Nearly every review speaks of each aspect somewhere, so its likeliest sentence is lifted.
            return odds - 0.5 * tf.reduce_max(tf.where(words.valid, odds, -1e9), axis=1, keepdims=True)

        return self.run.reader.per_word("odds", self.teacher, log_odds, corpus, corpus.lengths)


def teach_aspects(run: Run) -> FindingAspects:
    """Train the aspect teacher, from another start if it learns nothing.

    Some starts give every sentence to "none of them", and from there no gradient leads back.
    """
    tried = run
    for attempt in range(_ATTEMPTS):
        if attempt:
            run.listener.notice("The aspect teacher learnt nothing from its start. Trying another.")
            tried = replace(run, checkpoints=run.checkpoints.branch(f"attempt-{attempt}"))
        phase = FindingAspects(tried, attempt)
        play(phase)
        if phase.has_learnt():
            return phase
    run.listener.notice(
        "Warning: The aspect teacher predicts the ratings hardly better than their means, so the rationales "
        "may miss the aspect. Raise aspect_steps, or set evidence=gradient."
    )
    return phase
