"""Ops on flat sequences, each in few nodes: every node is traced, stored, loaded and optimised at each start."""

import numpy as np
import tensorflow as tf


def take(values: tf.Tensor | np.ndarray, at: tf.Tensor) -> tf.Tensor:
    """Return `values[at]`."""
    return tf.raw_ops.Gather(params=values, indices=at)


def ahead(values: tf.Tensor, by: int) -> tf.Tensor:
    """Return for each place the value `by` places later (earlier if negative), or zero past an end."""
    padded = tf.pad(values, [[max(-by, 0), max(by, 0)]])
    return tf.slice(padded, [max(by, 0)], tf.raw_ops.Shape(input=values))


def around(values: tf.Tensor, by: int) -> tf.Tensor:
    """Like `ahead`, but the last place is followed by the first."""
    return tf.roll(values, -by, 0)


def places(flags: tf.Tensor) -> tf.Tensor:
    """Return the int32 indices at which `flags [N]` is true."""
    return tf.cast(tf.squeeze(tf.where(flags), 1), tf.int32)


def rank(values: tf.Tensor, among: tf.Tensor | np.ndarray) -> tf.Tensor:
    """Count for each of `values [N]` those that are smaller `among` some sorted ones."""
    counts = tf.raw_ops.LowerBound(sorted_inputs=tf.expand_dims(among, 0), values=tf.expand_dims(values, 0))
    return tf.squeeze(counts, 0)


def ranges(starts: tf.Tensor, ends: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """Return where each of some half-open ranges begins `[N + 1]` when they are laid end to end, and their items."""
    return tf.raw_ops.RaggedRange(starts=starts, limits=ends, deltas=1, Tsplits=tf.int32)


def covered(starts: tf.Tensor, ends: tf.Tensor, size: tf.Tensor) -> tf.Tensor:
    """Say of each of `size` places whether it lies in one of some half-open ranges."""
    _, inside = ranges(starts, ends)
    return tf.math.unsorted_segment_sum(tf.ones_like(inside), inside, size) > 0


def encode(splits: tf.Tensor, points: tf.Tensor) -> tf.Tensor:
    """Return the strings whose code points begin at `splits`."""
    return tf.raw_ops.UnicodeEncode(input_values=points, input_splits=splits, output_encoding="UTF-8")
