"""Evidence from the classifier: the words at which the gradient of its margin is largest."""

import numpy as np
import scipy.ndimage
import tensorflow as tf

from tp_rationale.players.words import Words
from tp_rationale.text.units import pool
from tp_rationale.training.cases import Cases
from tp_rationale.training.evidence.source import Evidence, within_budget
from tp_rationale.training.loop import Run
from tp_rationale.training.material import sample_rows

_ROWS, _WORDS = 8000, 600_000


def _scores(run: Run, cases: Cases) -> np.ndarray:
    """Return how much each word moves the classifier's margin, relative to the other words of its text."""
    targets, corpus, classifier = run.targets, cases.corpus, run.team.classifier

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
