"""The bidirectional LSTM that every player is built on."""

import keras
import numpy as np
import tensorflow as tf

from tp_rationale.players.noise import glorot
from tp_rationale.players.recurrence import recur
from tp_rationale.players.sweep import sweep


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
