"""Words to one state a word: frozen vectors or a transformer's outputs with any other inputs, then a BiLSTM."""

import keras
import numpy as np
import tensorflow as tf

from tp_rationale.encoders.bilstm import BiLSTM, Windows, each_place
from tp_rationale.encoders.noise import dropout, fork
from tp_rationale.encoders.transformer import Transformer
from tp_rationale.settings.config import Config
from tp_rationale.text.reading import Reading
from tp_rationale.text.words import MAX_DISTANCE, Words, distance_ids

_DISTANCE_SIZE = 24


class Input(keras.layers.Layer):
    """Adds `size` numbers to each word's input, and `pools` summaries of the states to a predictor's."""

    size: int
    pools: int

    def call(self, words: Words) -> tuple[tf.Tensor, tf.Tensor]:
        """Return a table `[rows, size]`, and each word's row `[B, L]`."""
        raise NotImplementedError

    def pool(self, states: tf.Tensor, words: Words, gates: tf.Tensor | None) -> list[tf.Tensor]:
        """Return the summaries `[B, H]` of `states [B, L, H]`."""
        raise NotImplementedError


class Entities(Input):
    """Each word's distances to a relation's two entities, and the entities' own states."""

    size, pools = 2 * _DISTANCE_SIZE, 2

    def __init__(self, random: np.random.Generator) -> None:
        super().__init__()
        spread = keras.initializers.RandomNormal(stddev=0.5, seed=int(random.integers(2**30)))
        self.distances = self.add_weight((2, 2 * MAX_DISTANCE + 1, _DISTANCE_SIZE), spread, name="distances")
        self.built = True

    def call(self, words: Words) -> tuple[tf.Tensor, tf.Tensor]:
        embeddings, rows = tf.pad(self.distances.value, [[0, 0], [1, 0], [0, 0]]), distance_ids(words)
        count = embeddings.shape[1]
        pairs, back = tf.unique(tf.reshape(rows[..., 0] * count + rows[..., 1], [-1]))
        halves = [tf.gather(embeddings[0], pairs // count), tf.gather(embeddings[1], pairs % count)]
        return tf.concat(halves, axis=1), tf.reshape(back, tf.shape(words.ids))

    def pool(self, states: tf.Tensor, words: Words, gates: tf.Tensor | None) -> list[tf.Tensor]:
        inside = tf.cast((words.distances == 0) & (words.ids > 0)[..., None], tf.float32)
        inside *= 1.0 if gates is None else gates[..., None]
        inside /= tf.maximum(tf.reduce_sum(inside, axis=1, keepdims=True), 1.0)
        return tf.unstack(tf.matmul(inside, states, transpose_a=True), 2, axis=1)


def extra_inputs(config: Config, random: np.random.Generator) -> dict[str, Input]:
    """Return new layers for the inputs that a config's texts have."""
    return {"entities": Entities(random)} if Reading.of(config).entities else {}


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
