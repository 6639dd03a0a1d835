"""The fused loop against Keras's own LSTM, which reads one unpadded text at a time."""

import numpy as np
import pytest
import tensorflow as tf

from tp_rationale.encoders.bilstm import BiLSTM

UNITS, LENGTHS = 3, [2, 5, 1]


def reference(layer, sources, gates, state):
    inputs = tf.concat([tf.gather(table, ids) for table, ids in sources], axis=2)
    inputs = inputs if gates is None else inputs * gates[..., None]
    state = tf.zeros([2, 2, len(LENGTHS), UNITS]) if state is None else state
    rows = []
    for text, length in enumerate(LENGTHS):
        own, first = inputs[text : text + 1, :length], state[:, :, text : text + 1]
        forward = layer.directions[0](own, initial_state=[first[0, 0], first[1, 0]])
        backward = layer.directions[1](own[:, ::-1], initial_state=[first[0, 1], first[1, 1]])
        rows.append(tf.concat([forward, backward[:, ::-1]], axis=2)[0])
    return tf.concat(rows, axis=0)


@pytest.mark.parametrize("path", ["eager", "traced", "gpu"])
@pytest.mark.parametrize("everything", [False, True], ids=["one table", "two tables, gates and a state"])
def test_values_and_gradients_equal_keras(path, everything):
    random = np.random.default_rng(0)

    def variable(*shape):
        return tf.Variable(random.normal(size=shape).astype(np.float32))

    tables = [variable(4, 3), variable(6, 2)] if everything else [variable(4, 5)]
    ids = [tf.constant(random.integers(0, 4, (3, 5)), tf.int32) for _ in tables]
    gates, state = (variable(3, 5), variable(2, 2, 3, UNITS)) if everything else (None, None)
    layer = BiLSTM(5, UNITS, random)
    layer.on_gpu = path == "gpu"  # the ops that a GPU is given, which a CPU can run too
    for weight in layer.weights:
        weight.assign(0.6 * random.normal(size=weight.shape))
    watched = [weight.value for weight in layer.weights] + tables + [gates, state] * everything
    upstream = variable(sum(LENGTHS), 2 * UNITS)

    def fused(layer, sources, gates, state, differentiable=True):
        states = layer(sources, tf.constant(LENGTHS), gates=gates, state=state, differentiable=differentiable)
        return tf.boolean_mask(states, tf.sequence_mask(LENGTHS))

    def inputs():
        extras = [None if each is None else each.value() for each in (gates, state)]
        return layer, [(table.value(), rows) for table, rows in zip(tables, ids, strict=True)], *extras

    def with_gradients(function):
        with tf.GradientTape() as tape:
            states = function(*inputs())
            loss = tf.reduce_sum(states * upstream)
        return [states, *map(tf.convert_to_tensor, tape.gradient(loss, watched))]

    expected = with_gradients(reference)
    found = (tf.function(with_gradients, autograph=False) if path == "traced" else with_gradients)(fused)
    for ours, theirs in zip(found, expected, strict=True):
        assert np.abs(theirs).max() > 0.01
        np.testing.assert_allclose(ours, theirs, atol=2e-5)
    np.testing.assert_allclose(fused(*inputs(), differentiable=False), expected[0], atol=2e-5)


@pytest.mark.parametrize("lengths", [[], [0], [0, 3, 3, 1]])
def test_without_a_gradient_empty_texts_and_batches_are_read_as_with_one(lengths):
    random = np.random.default_rng(0)
    layer, table = BiLSTM(5, UNITS, random), tf.constant(random.normal(size=(4, 5)), tf.float32)
    ids = tf.constant(random.integers(0, 4, (len(lengths), 4)), tf.int32)
    lengths = np.array(lengths, np.int32)
    swept, kept = (layer([(table, ids)], lengths, differentiable=each).numpy() for each in (False, True))
    valid = np.arange(4) < lengths[:, None]
    assert swept.shape == kept.shape and np.isfinite(swept).all()
    np.testing.assert_allclose(swept[valid], kept[valid], atol=1e-6)
