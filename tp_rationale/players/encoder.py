"""Words to one state a word: frozen vectors or a transformer's outputs, then a BiLSTM."""

import keras
import numpy as np
import tensorflow as tf

from tp_rationale.players.bilstm import BiLSTM, each_place
from tp_rationale.players.inputs import extra_inputs
from tp_rationale.players.noise import dropout, fork
from tp_rationale.players.transformer import Transformer
from tp_rationale.players.windows import Windows
from tp_rationale.players.words import Words
from tp_rationale.settings.config import Config

_TRANSFORMER_SCALE = 0.5


class Encoder(keras.layers.Layer):
    """The part that all players have alike. They share its form, never its trained weights."""

    def __init__(
        self, config: Config, vector_size: int, transformer: Transformer | None, random: np.random.Generator
    ) -> None:
        super().__init__()
        self.inputs = extra_inputs(config, random)
        self.transformer = transformer
        self.dropout_rate, self.word_dropout = config.dropout, config.word_dropout
        self.size, self.window = 2 * config.units, config.lstm_window
        inputs = (transformer.size if transformer else vector_size) + sum(
            each.size for each in self.inputs.values()
        )
        self.bilstm = BiLSTM(inputs, config.units, random)
        self.built = True

    def call(
        self,
        words: Words,
        seed: tf.Tensor | None = None,
        gates: tf.Tensor | None = None,
        state: tf.Tensor | None = None,
    ) -> tf.Tensor:
        """Return states `[B, L, size]`.

        A `seed` means training. `gates [B, L]` scale each word's input, for gradients with respect to
        a mask. `state` is the BiLSTM's first.
        """
        ids = words.ids
        if self.transformer:
            states = self.transformer(words, seed=fork(seed, 1), gates=gates)
            table, ids = _TRANSFORMER_SCALE * tf.reshape(states, [-1, self.transformer.size]), each_place(ids)
        else:
            table = words.vectors
            if seed is not None and self.word_dropout:
                ids = tf.where(
                    tf.random.stateless_uniform(tf.shape(ids), fork(seed, 2)) < self.word_dropout, 0, ids
                )
        sources = [(dropout(table, self.dropout_rate, fork(seed, 3)), ids)]
        sources += [each(words) for each in self.inputs.values()]
        differentiable = seed is not None or gates is not None
        if not self.window:
            return self.bilstm(
                sources, words.lengths, gates=gates, state=state, differentiable=differentiable
            )
        windows = Windows(words.lengths, tf.shape(ids)[1], self.window)
        states = self.bilstm(
            [(table, windows.cut(rows)) for table, rows in sources],
            windows.lengths,
            gates=None if gates is None else windows.cut(gates),
            state=None if state is None else tf.gather(state, windows.owners, axis=2),
            differentiable=differentiable,
        )
        return windows.join(states)
