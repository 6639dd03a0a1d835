"""Words to frozen vectors, inside the graph."""

import keras
import numpy as np
import tensorflow as tf

from tp_rationale.encoders.subwords import WordPieces, WordTable, unpack_strings
from tp_rationale.files import Arrays
from tp_rationale.text.flat import places

HALF_LENGTH = 4.0
"""The length of each half of a vector: the pretrained one and the corpus's."""


def frozen_weight(layer: keras.layers.Layer, name: str, values: np.ndarray) -> keras.Variable:
    """Give a layer a weight that holds `values` and is not trained."""
    weight = layer.add_weight(
        name=name,
        shape=values.shape,
        dtype=values.dtype.name,
        initializer="zeros",
        trainable=False,
        autocast=False,
    )
    weight.assign(values)
    return weight


def mean_piece(vectors: tf.Tensor, pieces: tf.Tensor) -> tf.Tensor:
    """Average `vectors [pieces, D]` over each row of `pieces [N, P]`. A row of -1 gives zeros."""
    found = tf.where(pieces >= 0)
    rows = tf.cast(tf.gather(vectors, tf.gather_nd(pieces, found)), tf.float32)
    return tf.math.unsorted_segment_mean(rows, found[:, 0], tf.shape(pieces)[0])


class Lexicon(keras.layers.Layer):
    """Gives a training word its stored vector, and builds any other word's from its pieces.

    `arrays` come from `vectors.build_vectors`.
    """

    def __init__(self, arrays: Arrays) -> None:
        super().__init__(name="lexicon")
        self.size = arrays["vectors"].shape[1]
        self.words = WordTable(arrays["keys"])
        self.vectors = frozen_weight(self, "vectors", arrays["vectors"])
        self.pieces = None
        if "pieces" in arrays:
            self.pieces = WordPieces(unpack_strings(arrays["pieces"]), bool(arrays["strip_accents"]))
            self.piece_vectors = frozen_weight(self, "piece_vectors", arrays["piece_vectors"])
            self.to_corpus_half = frozen_weight(self, "to_corpus_half", arrays["to_corpus_half"])
        self.built = True

    def call(self, words: tf.Tensor) -> tf.Tensor:
        """Return `[N, size]` vectors for `words [N]`. The blank's is zero."""
        ids = self.words.lookup(words)
        vectors = tf.cast(tf.gather(self.vectors.value, tf.maximum(ids, 0)), tf.float32)
        if self.pieces is None:
            return vectors
        unseen = places(ids < 0)
        pretrained = mean_piece(self.piece_vectors.value, self.pieces(tf.gather(words, unseen)))
        pretrained = HALF_LENGTH * tf.math.l2_normalize(pretrained, axis=1)
        built = tf.concat([pretrained, tf.matmul(pretrained, self.to_corpus_half.value)], axis=1)
        return tf.tensor_scatter_nd_update(vectors, unseen[:, None], built)
