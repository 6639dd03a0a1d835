"""Encoders that read a phrase's words without their context, and so take next to no time.

To add one, write a module here with `fit(texts, vectors, outputs) -> StaticEncoder`, and name it in the settings'
`MemberKind`. It is given the training texts, the vectors of their `types`, and the width of its member's kernel.
"""

from importlib import import_module
from typing import ClassVar, get_args

import keras
import numpy as np
import tensorflow as tf

from tp_rationale.settings.config import MemberKind
from tp_rationale.text.corpus import Corpus
from tp_rationale.text.words import Words

NAMES = [name for name in get_args(MemberKind) if name not in ("bilstm", "encoder")]


class StaticEncoder(keras.layers.Layer):
    """Gives a phrase `size` features of length 1, in which each of its words has a share."""

    title: ClassVar[str]
    sparse: ClassVar[bool] = False
    size: int

    def call(self, phrases: Words) -> tf.Tensor | tf.SparseTensor:
        """Return the features `[P, size]`. The entries of a sparse tensor add up where they share a place."""
        raise NotImplementedError

    def shares(self, phrases: Words, kernel: tf.Tensor) -> tf.Tensor:
        """Return `[P, L, outputs]`, whose sum over a phrase is its features times `kernel [size, outputs]`."""
        raise NotImplementedError


def fit(name: str, texts: Corpus, vectors: np.ndarray, outputs: int) -> StaticEncoder:
    """Return one of `NAMES`, made for some texts."""
    return import_module(f"{__name__}.{name}").fit(texts, vectors, outputs)
