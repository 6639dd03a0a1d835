"""The mask that the generator is pre-trained to copy. It comes from labels alone, never from people's spans."""

import keras
import numpy as np
import scipy.ndimage
import tensorflow as tf

from tp_rationale.game.losses import guess, is_regression
from tp_rationale.inference.selection import apply_rule, calibrate
from tp_rationale.players.words import Words
from tp_rationale.text.corpus import Corpus
from tp_rationale.training.loop import Run
from tp_rationale.training.material import phase_seed

_CALIBRATION_WORDS = 200_000


def sample_rows(run: Run, purpose: str, count: int) -> np.ndarray:
    """Return up to `count` training rows, drawn by the seed."""
    order = np.random.default_rng(phase_seed(run.config, purpose)).permutation(len(run.train.corpus))
    return np.sort(order[:count])


def spread(corpus: Corpus, rows: np.ndarray, values: np.ndarray, elsewhere: float) -> np.ndarray:
    """Return a flat array for the whole corpus that holds `values` on the words of the sorted `rows`."""
    flat = np.full(len(corpus.ids), elsewhere, np.float32)
    flat[np.isin(corpus.rows, rows)] = values
    return flat


def gradient_scores(run: Run, classifier: keras.Model, corpus: Corpus) -> np.ndarray:
    """Return how much each word moves the classifier's margin, relative to the other words of its text."""

    def saliency(words: Words, _: tf.Tensor) -> tf.Tensor:
        gates = tf.ones(tf.shape(words.ids))
        with tf.GradientTape(watch_accessed_variables=False) as tape:
            tape.watch(gates)
            outputs = classifier(words.compact(), gates=gates)
            if not is_regression(outputs):
                best = guess(outputs)
                outputs = tf.reduce_sum(outputs * best, axis=1) - tf.reduce_logsumexp(
                    outputs - 1e9 * best, axis=1
                )
        return tf.abs(tape.gradient(outputs, gates))

    raw = run.reader.per_word("saliency", classifier, saliency, corpus, corpus.lengths)
    window = np.hanning(2 * run.config.evidence_window + 3)[1:-1] ** 2
    smooth = [
        scipy.ndimage.convolve1d(values, window, mode="reflect") + values
        for values in corpus.per_text(np.sqrt(raw))
    ]
    return np.concatenate([values / (values.mean() + 1e-9) for values in smooth]).astype(np.float32)


def evidence_mask(run: Run, corpus: Corpus, scores: np.ndarray, softness: float) -> np.ndarray:
    """Return flat targets in 0..1 that spend the budget on the highest scores."""
    texts = max(int(np.searchsorted(corpus.firsts, _CALIBRATION_WORDS)), 1)
    lengths = corpus.lengths[:texts]
    rule = calibrate(scores[: lengths.sum()], lengths, run.budget)
    if softness:
        return 1 / (1 + np.exp(np.clip((rule.threshold - scores) / softness, -30, 30)))
    return 0.02 + 0.96 * apply_rule(scores, corpus.rows, rule, run.budget.max_words)[0]
