"""The generator's losses beside its reward. Those of the predicting players belong to their targets."""

import tensorflow as tf

from tp_rationale.players.words import Words

_COMMON, _FEWEST, _TOLERATED_GAP = 0.25, 8, 0.1


def imitation_loss(logits: tf.Tensor, evidence: tf.Tensor, valid: tf.Tensor) -> tf.Tensor:
    """Return the mean cross-entropy `[B]` of `logits [B, L]` against a mask. Negative evidence is unknown."""
    known = valid * tf.cast(evidence >= 0, tf.float32)
    losses = tf.nn.sigmoid_cross_entropy_with_logits(tf.maximum(evidence, 0), logits) * known
    return tf.reduce_sum(losses, axis=-1) / tf.maximum(tf.reduce_sum(known, axis=-1), 1)


def marks_loss(logits: tf.Tensor, marks: tf.Tensor, coverage: tf.Tensor, valid: tf.Tensor) -> tf.Tensor:
    """Return the mean loss `[B]` of `logits [B, L]` against marks that hold the share `coverage [B]` of the evidence.

    A word is marked with the probability `coverage · σ(logit)` (Elkan and Noto 2008). So selecting an unmarked
    word costs at most `−log(1 − coverage)`, however sure the generator is.
    """
    unmarked = tf.math.log1p(-0.999 * coverage[:, None] * tf.sigmoid(logits))
    losses = (marks * tf.nn.softplus(-logits) - (1 - marks) * unmarked) * valid
    return tf.reduce_sum(losses, axis=-1) / tf.maximum(tf.reduce_sum(valid, axis=-1), 1)


def code_loss(chosen: tf.Tensor, words: Words, which: tf.Tensor, answers: tf.Tensor) -> tf.Tensor:
    """Return a loss `[B]` for selecting a common word at another rate under one answer than under all.

    `chosen [B, L]` are probabilities, and `answers [B]` the guesses for the targets `which [B]`. A word is
    common if it occurs a quarter as often as its target does in the batch.
    """
    at = tf.where(words.valid)
    chances, rows = tf.gather_nd(chosen, at), at[:, 0]

    def within(*keys: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        key = tf.add_n([tf.cast(part, tf.int64) * 2 ** (20 * place) for place, part in enumerate(keys)])
        _, group, counts = tf.unique_with_counts(key)
        means = tf.math.unsorted_segment_mean(chances, group, tf.size(counts))
        return tf.gather(means, group), tf.cast(tf.gather(counts, group), tf.float32)

    word = tf.gather(tf.unique(words.folded).idx, tf.gather_nd(words.ids, at))
    usual, count = within(word, tf.gather(which, rows))
    own, _ = within(word, tf.gather(which, rows), tf.gather(answers, rows))
    texts = tf.gather(tf.math.bincount(which, dtype=tf.float32), tf.gather(which, rows))
    common = tf.cast(count >= tf.maximum(_COMMON * texts, _FEWEST), tf.float32)
    # A word that a text repeats counts once, or long texts would pay for every comma.
    losses = (
        common * tf.minimum(texts / count, 1) * tf.square(tf.nn.relu(tf.abs(own - usual) - _TOLERATED_GAP))
    )
    return tf.math.unsorted_segment_sum(losses, rows, tf.size(which))
