"""Stateless randomness: the same seed gives the same noise, so a resumed run equals an unbroken one."""

import keras
import numpy as np
import tensorflow as tf


def fork(seed: tf.Tensor | None, branch: int) -> tf.Tensor | None:
    """Derive another int32 `[2]` seed. None, which means "not training", stays None."""
    return None if seed is None else tf.random.stateless_uniform([2], seed + branch, 0, 2**30, tf.int32)


def dropout(values: tf.Tensor, rate: float, seed: tf.Tensor | None) -> tf.Tensor:
    """Apply dropout if there is a seed."""
    return values if seed is None or not rate else tf.nn.experimental.stateless_dropout(values, rate, seed)


def glorot(random: np.random.Generator) -> keras.initializers.Initializer:
    """Return a kernel initializer that takes its seed from `random`."""
    return keras.initializers.GlorotUniform(int(random.integers(2**30)))


def dense(inputs: int, outputs: int, random: np.random.Generator) -> keras.layers.Dense:
    """Return a built, seeded dense layer."""
    layer = keras.layers.Dense(outputs, kernel_initializer=glorot(random))
    layer.build((None, inputs))
    return layer
