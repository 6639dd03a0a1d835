"""Very long texts cut into windows, which a BiLSTM reads side by side.

A step of its loop costs nearly as much for three rows as for thirty, and a batch has room for few long texts.
"""

import tensorflow as tf


class Windows:
    """The fewest equal windows of at most `size` words for each text of a grid `[B, length]`.

    A text's windows depend on its own length alone, so its batch does not change its states.
    """

    def __init__(self, lengths: tf.Tensor, length: tf.Tensor, size: int) -> None:
        words = tf.maximum(lengths, 1)
        counts = (words + size - 1) // size
        widths, ends = (words + counts - 1) // counts, tf.cumsum(counts)
        windows, widest = tf.range(tf.reduce_sum(counts)), tf.reduce_max(tf.pad(widths, [[0, 1]]))
        self.owners = tf.searchsorted(ends, windows, side="right")
        """Each window's text."""
        width = tf.gather(widths, self.owners)
        starts = (windows - tf.gather(ends - counts, self.owners)) * width
        self.lengths = tf.minimum(tf.gather(lengths, self.owners) - starts, width)
        self._from = self.owners[:, None] * length + tf.minimum(
            starts[:, None] + tf.range(widest), length - 1
        )
        places, widths = tf.minimum(tf.range(length), words[:, None] - 1), widths[:, None]
        self._back = ((ends - counts)[:, None] + places // widths) * widest + places % widths

    def cut(self, grid: tf.Tensor) -> tf.Tensor:
        """Return `[windows, widest]` from `[B, length]`."""
        return tf.gather(tf.reshape(grid, [-1]), self._from)

    def join(self, states: tf.Tensor) -> tf.Tensor:
        """Return `[B, length, H]` from `[windows, widest, H]`."""
        return tf.gather(tf.reshape(states, [-1, states.shape[2]]), self._back)
