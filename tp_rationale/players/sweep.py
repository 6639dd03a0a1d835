"""Both directions of an LSTM where no gradient is wanted. A text leaves the loop when it ends."""

import functools
from collections.abc import Callable

import tensorflow as tf

from tp_rationale.players.recurrence import advance, floats, loop, new_list, put


def _run(
    tables: list[tf.Tensor], ids: list[tf.Tensor], lengths: tf.Tensor, recurrent: tf.Tensor, state: tf.Tensor
) -> tf.Tensor:
    units, times = tf.shape(recurrent)[1], tf.range(tf.shape(ids[0])[1])
    lengths = tf.maximum(lengths, 1)
    descending, order = tf.math.top_k(lengths, tf.size(lengths))
    active = tf.searchsorted(-descending, -times)  # at each time, the first so many of `order`
    sizes = active[:, None] * [0, 1, 0] + [-1, 0, -1]
    backwards = tf.maximum(lengths[:, None] - 1 - times, 0)

    def by_time(rows: tf.Tensor) -> tf.Tensor:
        both = tf.stack([2 * rows, 2 * tf.gather(rows, backwards, batch_dims=1) + 1], axis=1)
        return tf.transpose(tf.gather(both, order), [2, 1, 0])

    ids, steps = [by_time(rows) for rows in ids], tf.maximum(tf.reduce_max(lengths), 1)
    pairs, flat = sizes[:, :2], tf.stack([-1, units])

    def step(time: tf.Tensor, hidden: tf.Tensor, cell: tf.Tensor, found: tf.Tensor) -> list[tf.Tensor]:
        size, start = tf.gather(sizes, time), tf.zeros(3, tf.int32)
        inputs = tf.raw_ops.BatchMatMulV2(x=tf.slice(hidden, start, size), y=recurrent)
        for table, rows in zip(tables, ids, strict=True):
            inputs += tf.gather(table, tf.slice(tf.gather(rows, time), [0, 0], tf.gather(pairs, time)))
        hidden, cell, *_ = advance(inputs, tf.slice(cell, start, size))
        return [time + 1, hidden, cell, put(found, time, tf.reshape(hidden, flat))]

    start = [0, *tf.unstack(tf.gather(state, order, axis=2), 2), new_list(steps)]
    found = tf.raw_ops.TensorListConcatV2(
        input_handle=loop(lambda time, *_: time < steps, step, start)[3],
        element_shape=flat,
        leading_dims=tf.zeros(0, tf.int64),
        element_dtype=tf.float32,
    )[0]

    firsts, rank = 2 * tf.cumsum(active, exclusive=True), tf.math.invert_permutation(order)[:, None]
    forwards = tf.gather(firsts, tf.minimum(times, lengths[:, None] - 1))
    return tf.gather(found, tf.stack([forwards + rank, tf.gather(firsts + active, backwards) + rank], axis=2))


@functools.cache
def sweep(sources: int) -> Callable[..., tf.Tensor]:
    """Return the loop for so many tables, which is traced once for all players.

    It takes `tables`, the rows `ids [B, L]` that the texts read, their `lengths`, and `recurrent` and `state` as
    `recurrence.recur` does. It gives the states `[B, L, 2, H]`, where padding repeats a text's last word.
    """
    whole = [tf.TensorSpec([None] * rank, tf.int32) for rank in (2, 1)]
    signature = [floats(2) * sources, whole[:1] * sources, whole[1], *floats(3, 4)]
    return tf.function(_run, input_signature=signature, autograph=False)
