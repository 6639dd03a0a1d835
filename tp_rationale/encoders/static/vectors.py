"""A phrase as the mean of its words' static vectors: far weaker than a transformer, and a hundred times as fast."""

import numpy as np
import tensorflow as tf

from tp_rationale.encoders.lexicon import frozen_weight
from tp_rationale.encoders.static import StaticEncoder
from tp_rationale.text.corpus import Corpus
from tp_rationale.text.words import Words


class MeanVector(StaticEncoder):
    """A phrase's features are the direction of its words from the `centre`."""

    title = "word vectors"

    def __init__(self, centre: np.ndarray) -> None:
        super().__init__()
        self.size, self.centre = len(centre), frozen_weight(self, "centre", centre)
        self.built = True

    def call(self, phrases: Words) -> tf.Tensor:
        return tf.math.l2_normalize(phrases.total(phrases.vectors - self.centre.value), axis=1)

    def shares(self, phrases: Words, kernel: tf.Tensor) -> tf.Tensor:
        centred = phrases.vectors - self.centre.value
        scale = phrases.sizes / tf.maximum(tf.norm(phrases.total(centred), axis=1, keepdims=True), 1e-6)
        return tf.gather(tf.matmul(centred, kernel), phrases.ids) * scale[..., None]


def fit(texts: Corpus, vectors: np.ndarray, outputs: int) -> MeanVector:
    """Centre on the texts' average word."""
    counts = np.bincount(texts.ids, minlength=len(texts.types))
    return MeanVector((counts @ vectors / counts.sum()).astype(np.float32))
