"""The mask that a generator of words starts from: where the gradient of the classifier's margin is largest."""

from typing import NamedTuple

import numpy as np
import scipy.ndimage
import tensorflow as tf

from tp_rationale.settings.config import Config
from tp_rationale.text.units import pool
from tp_rationale.text.words import Words
from tp_rationale.training.batches import sample_rows
from tp_rationale.training.cases import Cases
from tp_rationale.training.events import Row
from tp_rationale.training.loop import Run
from tp_rationale.training.words.word_budget import Selection, select

_CALIBRATION_WORDS = 200_000


class Evidence(NamedTuple):
    """For the flat words of the training cases."""

    mask: np.ndarray
    """In 0..1, and negative where the source has no opinion."""
    history: tuple[Row, ...] = ()


def within_budget(config: Config, cases: Cases, scores: np.ndarray) -> Selection:
    """Spend the budget on the highest scores."""
    return select(config, cases, scores, 0.0, _CALIBRATION_WORDS)


def soft_mask(logits: np.ndarray) -> np.ndarray:
    """Return the probabilities of logits."""
    return (1 / (1 + np.exp(np.clip(-logits, -30, 30)))).astype(np.float32)


_ROWS, _WORDS = 8000, 600_000


def _scores(run: Run, cases: Cases) -> np.ndarray:
    """Return how much each word moves the classifier's margin, relative to the other words of its text."""
    targets, corpus, classifier = run.targets, cases.corpus, run.players.classifier

    def saliency(words: Words, which: tf.Tensor) -> tf.Tensor:
        gates = tf.ones(tf.shape(words.ids))
        with tf.GradientTape(watch_accessed_variables=False) as tape:
            tape.watch(gates)
            outputs = targets.pick(classifier(words.compact(), gates=gates), which)
        return tf.abs(tape.gradient(outputs, gates, targets.equations(which).direction(outputs)))

    raw = run.feeder.per_word("saliency", classifier, saliency, corpus, cases.which)
    window = np.hanning(2 * run.config.evidence_window + 3)[1:-1] ** 2
    smooth = [
        scipy.ndimage.convolve1d(values, window, mode="reflect") + values
        for values in corpus.per_text(np.sqrt(raw))
    ]
    relative = np.concatenate([values / (values.mean() + 1e-9) for values in smooth]).astype(np.float32)
    return pool(relative, corpus.roles.astype(np.int32)).numpy()


def from_gradient(run: Run, cases: Cases) -> Evidence:
    """Return a mask for a sample of the cases."""
    rows = sample_rows(run.config, "evidence", cases.corpus.lengths, _ROWS, _WORDS)
    sample = cases.take(rows)
    scores = run.checkpoints.stage("evidence", lambda: {"scores": _scores(run, sample)})["scores"]
    mask = np.full(len(cases.corpus.ids), -1, np.float32)
    mask[cases.corpus.places(rows)] = 0.02 + 0.96 * within_budget(run.config, sample, scores).mask
    return Evidence(mask)
