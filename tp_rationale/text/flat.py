"""Ops on flat sequences, each in few nodes: every node is traced, stored, loaded and optimised at each start."""

from collections.abc import Sequence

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


def runs(opens: tf.Tensor) -> tf.Tensor:
    """Number the runs that begin where `opens [N]` is true, from 1."""
    return tf.cumsum(tf.cast(opens, tf.int32))


def over(reduce: str, values: tf.Tensor, groups: tf.Tensor) -> tf.Tensor:
    """Give each place the `max`, `min`, `sum` or `mean` of `values` in its group. Groups are numbered up to `N`."""
    reduced = getattr(tf.math, f"unsorted_segment_{reduce}")(values, groups, tf.size(groups) + 1)
    return take(reduced, groups)


def any_in(flags: tf.Tensor, groups: tf.Tensor) -> tf.Tensor:
    """Say of each place whether its group has a flag."""
    return over("max", tf.cast(flags, tf.int32), groups) > 0


def is_best(scores: tf.Tensor, groups: tf.Tensor) -> tf.Tensor:
    """Say of each score whether it is the first of its group's highest."""
    index, size = tf.range(tf.size(scores)), tf.size(scores)
    return index == over("min", tf.where(scores >= over("max", scores, groups), index, size), groups)


def last_before(flags: tf.Tensor) -> tf.Tensor:
    """Return for each place the index of the last flag before it, or -1."""
    found = tf.pad(places(flags), [[1, 0]], constant_values=-1)
    return take(found, tf.cumsum(tf.cast(flags, tf.int32), exclusive=True))


def positions(rows: tf.Tensor) -> tf.Tensor:
    """Return the `[row, place in it]` of each item of some sorted `rows [N]`."""
    return tf.stack([rows, tf.range(tf.size(rows)) - rank(rows, rows)], axis=1)


def numbered(words: tf.Tensor, known: Sequence[str]) -> tf.Tensor:
    """Return the index of each of `words [N]` among some distinct ones, or their count if it is not there."""
    numbers = tf.unique(tf.concat([tf.constant(known, tf.string), words], 0)).idx[len(known) :]
    return tf.minimum(numbers, len(known))


def matched_by(marked: tf.Tensor) -> tf.Tensor:
    """Say of each code point of some strings, laid end to end, whether it lies between two bytes 0xFF.

    No UTF-8 text has that byte, so a regular expression's replacement can mark its matches with it.
    """
    bytes_ = tf.cast(tf.io.decode_raw(tf.strings.reduce_join(marked), tf.uint8), tf.int32)
    marker = bytes_ == 0xFF
    return take(runs(marker), places(~marker & (bytes_ // 64 != 2))) % 2 == 1
