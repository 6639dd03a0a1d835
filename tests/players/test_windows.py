"""An encoder with `lstm_window` against a plain one that is given each window as a text."""

import numpy as np
import tensorflow as tf
from players.building import make_players, make_words, random_ids

LENGTHS = [10, 4, 0, 5]
WINDOWS = [(0, 0, 4), (0, 4, 8), (0, 8, 10), (1, 0, 4), (3, 0, 3), (3, 3, 5)]
"""Each one's text, start and end."""


def test_windows_are_read_as_texts_of_their_own():
    plain, windowed, ids = make_players(), make_players(lstm_window=4), random_ids(4, 11)
    random = np.random.default_rng(0)
    gates, state = (tf.constant(random.uniform(size=size), tf.float32) for size in ((4, 11), (2, 2, 4, 4)))

    def together():
        words = make_words(windowed, ids, LENGTHS)
        states = windowed.classifier.encoder(words, gates=gates, state=state)
        return tf.boolean_mask(states, words.valid)

    def one_by_one():
        states = [
            plain.classifier.encoder(
                make_words(plain, ids[text, None, start:end]),
                gates=gates[text, None, start:end],
                state=state[:, :, text, None],
            )[0]
            for text, start, end in WINDOWS
        ]
        return tf.concat(states, axis=0)

    def with_gradients(read):
        with tf.GradientTape() as tape:
            tape.watch([gates, state])
            states = read()
        return [states, *map(tf.convert_to_tensor, tape.gradient(states, [gates, state]))]

    found = tf.function(with_gradients, autograph=False)(together)
    for ours, theirs in zip(found, with_gradients(one_by_one), strict=True):
        assert np.abs(theirs).max() > 0.01
        np.testing.assert_allclose(ours, theirs, atol=1e-5)
