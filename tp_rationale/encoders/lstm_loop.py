"""Both directions of an LSTM in one loop: with its backward pass written out, or with none and no padding.

On a CPU this does about half the work of Keras's loop: the inputs arrive already projected, the two directions
share each op, and the backward pass keeps nothing that it does not need.
"""

import functools
from collections.abc import Callable

import tensorflow as tf

_Tensors = list[tf.Tensor]


def floats(*ranks: int) -> list[tf.TensorSpec]:
    """Return a signature of tensors with these ranks and any sizes."""
    return [tf.TensorSpec([None] * rank) for rank in ranks]


def new_list(size: tf.Tensor) -> tf.Tensor:
    """Return a list of tensors as one tensor, which functions can hand to each other."""
    return tf.raw_ops.TensorListReserve(element_shape=-1, num_elements=size, element_dtype=tf.float32)


def put(items: tf.Tensor, time: tf.Tensor, item: tf.Tensor) -> tf.Tensor:
    """Return a list with an item set."""
    return tf.raw_ops.TensorListSetItem(input_handle=items, index=time, item=item)


def _get(items: tf.Tensor, time: tf.Tensor) -> tf.Tensor:
    return tf.raw_ops.TensorListGetItem(
        input_handle=items, index=time, element_shape=-1, element_dtype=tf.float32
    )


def _stack(items: tf.Tensor) -> tf.Tensor:
    return tf.raw_ops.TensorListStack(input_handle=items, element_shape=-1, element_dtype=tf.float32)


def loop(condition: Callable, body: Callable, start: list) -> list:
    """Run a loop whose values may change their shapes."""
    return tf.while_loop(condition, body, start, [tf.TensorShape(None)] * len(start), parallel_iterations=1)


def advance(inputs: tf.Tensor, cell: tf.Tensor) -> _Tensors:
    """Return the next hidden state and cell from summed `inputs [2, B, 4H]`, then the gates and the cell's tanh."""
    gates = tf.sigmoid(inputs)
    enter, forget, candidate, emit = tf.split(gates, 4, axis=2)
    cell = forget * cell + enter * (2 * candidate - 1)
    squashed = tf.tanh(cell)
    return [emit * squashed, cell, gates, squashed]


@functools.cache
def _forward(sources: int) -> Callable[..., _Tensors]:
    """Return the loop, which is traced once for all players. It keeps four lists for `_backward`."""

    def run(tables: _Tensors, ids: _Tensors, recurrent: tf.Tensor, state: tf.Tensor) -> _Tensors:
        def step(time: tf.Tensor, hidden: tf.Tensor, cell: tf.Tensor, *lists: tf.Tensor) -> _Tensors:
            inputs = tf.raw_ops.BatchMatMulV2(x=hidden, y=recurrent)
            for table, rows in zip(tables, ids, strict=True):
                inputs += tf.gather(table, tf.gather(rows, time))
            new_hidden, new_cell, gates, squashed = advance(inputs, cell)
            items = zip(lists, (new_hidden, hidden, cell, gates, squashed), strict=True)
            return [time + 1, new_hidden, new_cell, *(put(each, time, item) for each, item in items)]

        steps = tf.shape(ids[0])[0]
        start = [0, *tf.unstack(state, 2), *(new_list(steps) for _ in range(5))]
        hidden, *kept = loop(lambda time, *_: time < steps, step, start)[3:]
        return [_stack(hidden), *kept]

    signature = [floats(2) * sources, [tf.TensorSpec([None] * 3, tf.int32)] * sources, *floats(3, 4)]
    return tf.function(run, input_signature=signature, autograph=False)


@tf.function(input_signature=[*floats(4, 3), [tf.TensorSpec([], tf.variant)] * 4], autograph=False)
def _backward(upstream: tf.Tensor, recurrent: tf.Tensor, kept: _Tensors) -> _Tensors:
    """Return the gradients of the summed inputs `[T, 2, B, 4H]`, of `recurrent` and of the first state."""
    steps, transposed = tf.shape(upstream)[0], tf.transpose(recurrent, [0, 2, 1])

    def step(
        time: tf.Tensor, d_hidden: tf.Tensor, d_cell: tf.Tensor, d_recurrent: tf.Tensor, out: tf.Tensor
    ) -> _Tensors:
        hidden, cell, gates, squashed = (_get(each, time) for each in kept)
        enter, forget, candidate, emit = tf.split(gates, 4, axis=2)
        d_hidden += tf.gather(upstream, time)
        d_cell += tf.raw_ops.TanhGrad(y=squashed, dy=d_hidden * emit)
        d_gates = [d_cell * (2 * candidate - 1), d_cell * cell, 2 * d_cell * enter, d_hidden * squashed]
        d_inputs = tf.raw_ops.SigmoidGrad(y=gates, dy=tf.concat(d_gates, axis=2))
        d_recurrent += tf.raw_ops.BatchMatMulV2(x=hidden, y=d_inputs, adj_x=True)
        d_hidden = tf.raw_ops.BatchMatMulV2(x=d_inputs, y=transposed)
        return [time - 1, d_hidden, d_cell * forget, d_recurrent, put(out, time, d_inputs)]

    zeros = tf.zeros(tf.shape(upstream)[1:])
    start = [steps - 1, zeros, zeros, tf.zeros_like(recurrent), new_list(steps)]
    _, d_hidden, d_cell, d_recurrent, out = loop(lambda time, *_: time >= 0, step, start)
    return [_stack(out), d_recurrent, tf.stack([d_hidden, d_cell])]


def recur(tables: list[tf.Tensor], ids: list[tf.Tensor], recurrent: tf.Tensor, state: tf.Tensor) -> tf.Tensor:
    """Return the hidden states `[T, 2, B, H]` of two LSTMs.

    Args:
        tables: `[rows, 4H]` projected inputs, to be added up. Gates are in Keras's order, and the
            candidate's columns are doubled, as one sigmoid serves all four: tanh(x) = 2σ(2x) − 1.
        ids: for each table `[T, 2, B]`, the row that each LSTM reads at each time.
        recurrent: `[2, H, 4H]`, with the candidate's columns doubled too.
        state: `[2, 2, B, H]`, the first hidden states and the first cells.
    """

    @tf.custom_gradient
    def run(recurrent: tf.Tensor, state: tf.Tensor, *tables: tf.Tensor) -> tuple[tf.Tensor, Callable]:
        fixed = tf.nest.map_structure(tf.stop_gradient, (list(tables), ids, recurrent, state))
        outputs, *kept = _forward(len(tables))(*fixed)

        def gradient(upstream: tf.Tensor) -> tuple[tf.Tensor, ...]:
            d_inputs, d_recurrent, d_state = _backward(tf.convert_to_tensor(upstream), fixed[2], kept)
            d_tables = [
                tf.math.unsorted_segment_sum(d_inputs, rows, tf.shape(table)[0])
                for table, rows in zip(tables, ids, strict=True)
            ]
            return tf.ensure_shape(d_recurrent, recurrent.shape), d_state, *d_tables

        return outputs, gradient

    return run(recurrent, state, *tables)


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
