"""Both directions of an LSTM in one loop, with its backward pass written out.

On a CPU this does about half the work of Keras's loop: the inputs arrive already projected, the two
directions share each op, and the backward pass keeps nothing that it does not need.
"""

from collections.abc import Callable
from typing import NamedTuple

import tensorflow as tf


class _Trace(NamedTuple):
    hidden: tf.TensorArray
    cells: tf.TensorArray
    gates: tf.TensorArray


def _forward(
    tables: list[tf.Tensor], ids: list[tf.Tensor], recurrent: tf.Tensor, state: tf.Tensor, keep: bool
) -> _Trace:
    steps = tf.shape(ids[0])[0]

    def step(time: tf.Tensor, hidden: tf.Tensor, cell: tf.Tensor, trace: _Trace) -> tuple:
        inputs = tf.matmul(hidden, recurrent)
        for table, rows in zip(tables, ids, strict=True):
            inputs += tf.gather(table, tf.gather(rows, time))
        gates = tf.sigmoid(inputs)
        enter, forget, candidate, emit = tf.split(gates, 4, axis=2)
        if keep:
            trace = _Trace(trace.hidden, trace.cells.write(time, cell), trace.gates.write(time, gates))
        cell = forget * cell + enter * (2 * candidate - 1)
        hidden = emit * tf.tanh(cell)
        return time + 1, hidden, cell, trace._replace(hidden=trace.hidden.write(time, hidden))

    trace = _Trace(
        *(tf.TensorArray(tf.float32, steps + extra, clear_after_read=False) for extra in (0, 1, 0))
    )
    _, _, cell, trace = _loop(lambda time, *_: time < steps, step, (0, state[0], state[1], trace))
    cells = trace.cells.write(steps, cell)
    cells.size()  # marks it as used, or an eager run logs an error
    return trace._replace(cells=cells)


def _loop(condition: Callable, body: Callable, start: tuple) -> tuple:
    loose = tf.nest.map_structure(
        lambda value: tf.TensorShape([None] * value.shape.rank if isinstance(value, tf.Tensor) else None),
        start,
    )
    return tf.while_loop(condition, body, start, (tf.TensorShape([]), *loose[1:]), parallel_iterations=1)


def _backward(
    upstream: tf.Tensor, recurrent: tf.Tensor, state: tf.Tensor, trace: _Trace, outputs: tf.Tensor
) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
    steps = tf.shape(upstream)[0]
    transposed = tf.transpose(recurrent, [0, 2, 1])

    def step(
        time: tf.Tensor, d_hidden: tf.Tensor, d_cell: tf.Tensor, d_recurrent: tf.Tensor, out: tf.TensorArray
    ) -> tuple:
        gates = trace.gates.read(time)
        enter, forget, candidate, emit = tf.split(gates, 4, axis=2)
        squashed = tf.tanh(trace.cells.read(time + 1))
        d_hidden += tf.gather(upstream, time)
        d_cell += tf.raw_ops.TanhGrad(y=squashed, dy=d_hidden * emit)
        d_gates = [
            d_cell * (2 * candidate - 1),
            d_cell * trace.cells.read(time),
            2 * d_cell * enter,
            d_hidden * squashed,
        ]
        d_inputs = tf.raw_ops.SigmoidGrad(y=gates, dy=tf.concat(d_gates, axis=2))
        d_recurrent += tf.matmul(tf.gather(previous, time), d_inputs, transpose_a=True)
        return (
            time - 1,
            tf.matmul(d_inputs, transposed),
            d_cell * forget,
            d_recurrent,
            out.write(time, d_inputs),
        )

    previous = tf.concat([state[:1], outputs[:-1]], axis=0)
    zeros = tf.zeros_like(state[0])
    start = (steps - 1, zeros, zeros, tf.zeros_like(recurrent), tf.TensorArray(tf.float32, steps))
    _, d_hidden, d_cell, d_recurrent, out = _loop(lambda time, *_: time >= 0, step, start)
    return out.stack(), d_recurrent, tf.stack([d_hidden, d_cell])


def recur(
    tables: list[tf.Tensor],
    ids: list[tf.Tensor],
    recurrent: tf.Tensor,
    state: tf.Tensor,
    differentiable: bool,
) -> tf.Tensor:
    """Return the hidden states `[T, 2, B, H]` of two LSTMs.

    Args:
        tables: `[rows, 4H]` projected inputs, to be added up. Gates are in Keras's order, and the
            candidate's columns are doubled, as one sigmoid serves all four: tanh(x) = 2σ(2x) − 1.
        ids: for each table `[T, 2, B]`, the row that each LSTM reads at each time.
        recurrent: `[2, H, 4H]`, with the candidate's columns doubled too.
        state: `[2, 2, B, H]`, the first hidden states and the first cells.
        differentiable: whether to keep what a gradient needs.
    """
    if not differentiable:
        return _forward(tables, ids, recurrent, state, keep=False).hidden.stack()

    @tf.custom_gradient
    def run(recurrent: tf.Tensor, state: tf.Tensor, *tables: tf.Tensor) -> tuple[tf.Tensor, Callable]:
        fixed = [tf.stop_gradient(table) for table in tables]
        trace = _forward(fixed, ids, tf.stop_gradient(recurrent), tf.stop_gradient(state), True)
        outputs = trace.hidden.stack()

        def gradient(upstream: tf.Tensor) -> tuple[tf.Tensor, ...]:
            d_inputs, d_recurrent, d_state = _backward(
                tf.convert_to_tensor(upstream), recurrent, state, trace, outputs
            )
            d_tables = [
                tf.math.unsorted_segment_sum(d_inputs, rows, tf.shape(table)[0])
                for table, rows in zip(tables, ids, strict=True)
            ]
            return d_recurrent, d_state, *d_tables

        return outputs, gradient

    return run(recurrent, state, *tables)
