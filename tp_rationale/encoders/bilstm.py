"""The bidirectional LSTM that word players are built on.

A step of its loop costs nearly as much for three rows as for thirty, so it reads a very long text in windows,
side by side.
"""

import keras
import numpy as np
import tensorflow as tf

from tp_rationale.encoders.lstm_loop import recur, sweep
from tp_rationale.encoders.noise import glorot


class Windows:
    """The fewest equal windows of at most `size` words for each text of a grid `[B, length]`.

    A text's windows depend on its own length alone, so its batch does not change its states.
    """

    def __init__(self, lengths: tf.Tensor, length: tf.Tensor, size: int) -> None:
        words = tf.maximum(lengths, 1)
        counts = (words + size - 1) // size
        widths, ends = (words + counts - 1) // counts, tf.cumsum(counts)
        windows, widest = tf.range(tf.reduce_sum(counts)), tf.reduce_max(tf.pad(widths, [[0, 1]]))
        self.owners = tf.searchsorted(ends, windows, side="right")
        """Each window's text."""
        width = tf.gather(widths, self.owners)
        starts = (windows - tf.gather(ends - counts, self.owners)) * width
        self.lengths = tf.minimum(tf.gather(lengths, self.owners) - starts, width)
        self._from = self.owners[:, None] * length + tf.minimum(
            starts[:, None] + tf.range(widest), length - 1
        )
        places, widths = tf.minimum(tf.range(length), words[:, None] - 1), widths[:, None]
        self._back = ((ends - counts)[:, None] + places // widths) * widest + places % widths

    def cut(self, grid: tf.Tensor) -> tf.Tensor:
        """Return `[windows, widest]` from `[B, length]`."""
        return tf.gather(tf.reshape(grid, [-1]), self._from)

    def join(self, states: tf.Tensor) -> tf.Tensor:
        """Return `[B, length, H]` from `[windows, widest, H]`."""
        return tf.gather(tf.reshape(states, [-1, states.shape[2]]), self._back)


def each_place(ids: tf.Tensor) -> tf.Tensor:
    """Return rows `[B, L]` for a table that has one row for every place."""
    return tf.reshape(tf.range(tf.size(ids)), tf.shape(ids))


class BiLSTM(keras.layers.Layer):
    """Two Keras LSTMs over inputs given as rows of a table.

    Padding comes last in both directions, so it never reaches a real word and no mask is needed,
    which also meets cuDNN's conditions. On a CPU, `recurrence.recur` runs the same weights faster.
    """

    def __init__(self, inputs: int, units: int, random: np.random.Generator) -> None:
        super().__init__()
        self.units = units
        self.on_gpu = bool(tf.config.get_visible_devices("GPU"))
        self.directions = [
            keras.layers.LSTM(
                units,
                return_sequences=True,
                kernel_initializer=glorot(random),
                recurrent_initializer=keras.initializers.Orthogonal(seed=int(random.integers(2**30))),
            )
            for _ in range(2)
        ]
        for direction in self.directions:
            direction.build((None, None, inputs))
        self.built = True

    def call(
        self,
        sources: list[tuple[tf.Tensor, tf.Tensor]],
        lengths: tf.Tensor,
        gates: tf.Tensor | None = None,
        state: tf.Tensor | None = None,
        differentiable: bool = False,
    ) -> tf.Tensor:
        """Return `[B, L, 2H]` states.

        Each source is a table `[V, D]` with the rows `[B, L]` to read from it; a word's input is its rows
        side by side, times its gate. `state [2, 2, B, H]` is each direction's first hidden state and cell.
        """
        if state is None:
            state = tf.zeros([2, 2, tf.size(lengths), self.units])

        def reverse(values: tf.Tensor) -> tf.Tensor:
            return tf.reverse_sequence(values, lengths, seq_axis=1, batch_axis=0)

        if self.on_gpu and differentiable:  # an export keeps the loop, which runs anywhere
            inputs = tf.concat([tf.gather(table, ids) for table, ids in sources], axis=2)
            inputs = inputs if gates is None else inputs * gates[..., None]
            forward = self.directions[0](inputs, initial_state=[state[0, 0], state[1, 0]])
            backward = self.directions[1](reverse(inputs), initial_state=[state[0, 1], state[1, 1]])
            return tf.concat([forward, reverse(backward)], axis=2)

        cells = [direction.cell for direction in self.directions]
        double = np.repeat(np.array([1, 1, 2, 1], np.float32), self.units)
        kernel = tf.concat([cell.kernel.value * double for cell in cells], axis=1)
        kernels = tf.split(kernel, [table.shape[1] for table, _ in sources])
        tables = [tf.matmul(table, part) for (table, _), part in zip(sources, kernels, strict=True)]
        ids = [rows for _, rows in sources]
        if gates is not None:  # inputs now differ from place to place
            parts = zip(tables, ids, strict=True)
            summed = tf.add_n([tf.gather(table, tf.reshape(rows, [-1])) for table, rows in parts])
            tables, ids = [summed * tf.reshape(gates, [-1, 1])], [each_place(ids[0])]
        tables[0] = tf.nn.bias_add(tables[0], tf.concat([cell.bias.value * double for cell in cells], axis=0))
        tables = [tf.reshape(table, [-1, 4 * self.units]) for table in tables]
        recurrent = tf.stack([cell.recurrent_kernel.value * double for cell in cells])
        texts, length = tf.shape(ids[0])[0], tf.shape(ids[0])[1]
        if not differentiable:
            states = sweep(len(tables))(tables, ids, lengths, recurrent, state)
            return tf.reshape(states, [texts, length, 2 * self.units])
        by_time = [tf.transpose(tf.stack([2 * rows, 2 * reverse(rows) + 1]), [2, 0, 1]) for rows in ids]
        hidden = recur(tables, by_time, recurrent, state)
        place = tf.range(length)[None] * 2 * texts + tf.range(texts)[:, None]
        aligned = tf.gather(
            tf.reshape(hidden, [-1, self.units]), tf.stack([place, reverse(place) + texts], axis=2)
        )
        return tf.reshape(aligned, [texts, length, 2 * self.units])
