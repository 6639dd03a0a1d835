"""The tags that mark a relation's two entities."""

from typing import NamedTuple

import numpy as np
import tensorflow as tf

from tp_rationale.text.flat import places, rank, take

TAGS = ("<e1>", "</e1>", "<e2>", "</e2>")
_SPELT = np.array([list(tag.encode().ljust(5, b"\0")) for tag in TAGS], np.int32)


class Tags(NamedTuple):
    """`M` tags among some code points; all int32 `[M]`."""

    starts: tf.Tensor
    ends: tf.Tensor
    which: tf.Tensor  # into `TAGS`


def find_tags(points: tf.Tensor) -> Tags:
    """Return the tags among `points [P]`."""
    at, width = places(points == ord("<")), _SPELT.shape[1]
    following = take(tf.pad(points, [[0, width]]), tf.reshape(at, [-1, 1, 1]) + list(range(width)))
    spells = tf.reduce_all((following == _SPELT) | (_SPELT == 0), axis=2)
    found, which = tf.unstack(tf.cast(tf.where(spells), tf.int32), 2, axis=1)
    starts = take(at, found)
    return Tags(starts, starts + take(list(map(len, TAGS)), which), which)


def distances(
    tags: Tags, tag_rows: tf.Tensor, starts: tf.Tensor, rows: tf.Tensor, texts: tf.Tensor
) -> tuple[tf.Tensor, tf.Tensor]:
    """Return each word's distances `[N, 2]` to the entities, and which of the `texts` have bad tags `[B]`."""
    slots, size = tag_rows * len(TAGS) + tags.which, texts * len(TAGS)
    counts = tf.math.unsorted_segment_sum(tf.ones_like(slots), slots, size)
    next_words = tf.math.unsorted_segment_max(rank(tags.starts, starts), slots, size)
    opens, closes = tf.unstack(tf.reshape(next_words, [-1, 2, 2]), axis=2)
    good = tf.reduce_all(tf.reshape(counts == 1, [-1, len(TAGS)]), axis=1)
    good &= tf.reduce_all(opens < closes, axis=1) & (tf.reduce_min(closes, 1) <= tf.reduce_max(opens, 1))
    index = tf.expand_dims(tf.range(tf.size(starts)), 1)
    return tf.minimum(index - take(opens, rows), 0) + tf.maximum(index - take(closes, rows) + 1, 0), ~good
