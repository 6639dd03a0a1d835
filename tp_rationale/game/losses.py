"""Losses of the predicting players. `outputs` and `targets` are `[..., C]`; one column means regression."""

import tensorflow as tf


def is_regression(values: tf.Tensor) -> bool:
    """Say whether outputs or targets are a rating, since a classification has at least two columns."""
    return bool(values.shape[-1] == 1)


def prediction_loss(outputs: tf.Tensor, targets: tf.Tensor) -> tf.Tensor:
    """Return `[...]` cross-entropies against a distribution, or squared errors."""
    if is_regression(outputs):
        return tf.square(outputs - targets)[..., 0]
    return -tf.reduce_sum(targets * tf.nn.log_softmax(outputs), axis=-1)


def correctness(outputs: tf.Tensor, targets: tf.Tensor) -> tf.Tensor:
    """Return 1.0 for the right class, or for a rating within half a standard deviation."""
    if is_regression(outputs):
        return tf.cast(tf.abs(outputs - targets)[..., 0] < 0.5, tf.float32)
    return tf.cast(tf.argmax(outputs, axis=-1) == tf.argmax(targets, axis=-1), tf.float32)


def divergence(reference: tf.Tensor, outputs: tf.Tensor) -> tf.Tensor:
    """Return KL(reference ‖ outputs) between two sets of logits, or the squared difference of ratings."""
    if is_regression(outputs):
        return prediction_loss(outputs, reference)
    expected = tf.nn.softmax(reference)
    return prediction_loss(outputs, expected) - prediction_loss(reference, expected)


def guess(outputs: tf.Tensor) -> tf.Tensor:
    """Return the classifier's guess `[B, C]`: its best class, one-hot, or its rating."""
    return outputs if is_regression(outputs) else tf.one_hot(tf.argmax(outputs, axis=-1), outputs.shape[-1])


def imitation_loss(logits: tf.Tensor, evidence: tf.Tensor, valid: tf.Tensor) -> tf.Tensor:
    """Return the mean cross-entropy `[B]` of `logits [B, L]` against a mask. Negative evidence is unknown."""
    known = valid * tf.cast(evidence >= 0, tf.float32)
    losses = tf.nn.sigmoid_cross_entropy_with_logits(tf.maximum(evidence, 0), logits) * known
    return tf.reduce_sum(losses, axis=-1) / tf.maximum(tf.reduce_sum(known, axis=-1), 1)
