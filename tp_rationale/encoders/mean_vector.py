"""A phrase as the mean of its words' static vectors: far weaker than a transformer, and a hundred times as fast."""

import keras
import numpy as np
import tensorflow as tf

from tp_rationale.encoders.lexicon import frozen_weight
from tp_rationale.text.words import Words


class MeanVector(keras.layers.Layer):
    """A phrase's features are the direction of its words from the average word. `counts` weigh the `vectors`."""

    def __init__(self, vectors: np.ndarray, counts: np.ndarray) -> None:
        super().__init__()
        self.size = vectors.shape[1]
        self.centre = frozen_weight(self, "centre", (counts @ vectors / counts.sum()).astype(np.float32))
        self.built = True

    def _sums(self, phrases: Words) -> tuple[tf.Tensor, tf.Tensor]:
        at, centred = tf.where(phrases.valid), phrases.vectors - self.centre.value
        return tf.sparse.segment_sum(centred, tf.gather_nd(phrases.ids, at), at[:, 0]), centred

    def of_phrases(self, phrases: Words) -> tf.Tensor:
        """Return the features `[P, size]`."""
        return tf.math.l2_normalize(self._sums(phrases.compact())[0], axis=1)

    def times(self, phrases: Words, kernel: tf.Tensor) -> tf.Tensor:
        """Return each word's share `[P, L, outputs]` of the features times `kernel`."""
        sums, centred = self._sums(phrases)
        scale = phrases.sizes / tf.maximum(tf.norm(sums, axis=1, keepdims=True), 1e-6)
        return tf.gather(tf.matmul(centred, kernel), phrases.ids) * scale[..., None]
