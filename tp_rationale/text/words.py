"""A batch of texts as the players read it, and the part of it that a mask leaves."""

from typing import NamedTuple

import tensorflow as tf

from tp_rationale.text.flat import ahead, positions, runs
from tp_rationale.text.units import OPENS_UNIT, has_role

MAX_DISTANCE = 12
"""Entities further away than this many words all look equally far."""
_TABLES = ("vectors", "folded", "forms")


class Words(NamedTuple):
    """`B` texts of up to `L` words, `V` of them distinct. Id 0 is the blank, and the padding.

    Holding each distinct word once lets an encoder project it once, however often it occurs.
    """

    vectors: tf.Tensor  # float32 [V, D]
    folded: tf.Tensor  # string [V]
    forms: tf.Tensor  # string [V], as typed. Without a transformer to read them they are the folded words
    ids: tf.Tensor  # int32 [B, L]
    lengths: tf.Tensor  # int32 [B]
    distances: tf.Tensor  # int32 [B, L, 2], to each entity
    sentences: tf.Tensor  # int32 [B, L], numbered from 0 in each text
    roles: tf.Tensor  # int32 [B, L], of `text.units`

    @property
    def valid(self) -> tf.Tensor:
        """Bool `[B, L]`: which places are not padding."""
        return tf.range(tf.shape(self.ids)[1])[None] < self.lengths[:, None]

    @property
    def sizes(self) -> tf.Tensor:
        """Float `[B, L]`: the words that each place costs in a budget."""
        return tf.cast(self.valid, tf.float32)

    @property
    def evenly(self) -> tf.Tensor:
        """`[B, L, 1]`: equal shares for each text's words."""
        return (self.sizes / tf.cast(self.lengths, tf.float32)[:, None])[..., None]

    def total(self, table: tf.Tensor) -> tf.Tensor:
        """Return the sum `[B, D]` of the rows of `table [V, D]` that each text's words have."""
        at = tf.where(self.valid)
        return tf.sparse.segment_sum(table, tf.gather_nd(self.ids, at), at[:, 0])

    def keep(self, mask: tf.Tensor, packed: bool = True) -> "Words":
        """Return only the words under the bool `mask [B, L]`. Nothing of any other word remains.

        Packed, the pieces follow each other with one blank between them, which hides where they stood.
        Otherwise each other word becomes a blank in its place, as in the paper.
        """
        mask &= self.valid
        ids = tf.where(mask, self.ids, 0)
        distances = tf.where(mask[..., None], self.distances, 0)

        def kept(ids: tf.Tensor, lengths: tf.Tensor, distances: tf.Tensor) -> Words:
            nothing = tf.zeros_like(ids)  # sentences and units would tell of the other words
            return self._replace(
                ids=ids, lengths=lengths, distances=distances, sentences=nothing, roles=nothing
            ).compact()

        if not packed:
            return kept(ids, self.lengths, distances)
        more_to_come = tf.cumsum(tf.cast(mask, tf.int32), axis=1, reverse=True) > 0
        slots = mask | (tf.pad(mask, [[0, 0], [1, 0]])[:, :-1] & more_to_come)
        filled = tf.cumsum(tf.cast(slots, tf.int32), axis=1)
        lengths = filled[:, -1]
        source = tf.cast(tf.where(slots), tf.int32)
        target = tf.stack([source[:, 0], tf.gather_nd(filled, source) - 1], axis=1)
        shape = [tf.size(lengths), tf.maximum(tf.reduce_max(lengths), 1)]
        ids = tf.scatter_nd(target, tf.gather_nd(ids, source), shape)
        distances = tf.scatter_nd(target, tf.gather_nd(distances, source), [*shape, 2])
        return kept(ids, lengths, distances)

    def compact(self) -> "Words":
        """Drop the words that no text of the batch has."""
        used, back = tf.unique(tf.pad(tf.reshape(self.ids, [-1]), [[1, 0]]))
        tables = {name: tf.gather(getattr(self, name), used) for name in _TABLES}
        return self._replace(**tables, ids=tf.reshape(back[1:], tf.shape(self.ids)))

    def take(self, rows: tf.Tensor) -> "Words":
        """Return some of the texts, in any order and any number of times."""
        return self._replace(
            **{name: tf.gather(getattr(self, name), rows) for name in self._fields[len(_TABLES) :]}
        )

    def repeat(self, times: int) -> "Words":
        """Return the batch `times` times over."""
        return self.take(tf.tile(tf.range(tf.size(self.lengths)), [times]))


def phrases_of(words: Words, mask: tf.Tensor | None = None) -> tuple[Words, tf.Tensor, tf.Tensor]:
    """Return each unit of some texts as a text of its own, with only the words under a `mask [B, L]`.

    With it come the `[text, place]` of each of those words, and its `[phrase, place]`.
    """
    units = tf.reshape(runs(tf.reshape(has_role(words.roles, OPENS_UNIT), [-1])), tf.shape(words.ids))
    source = tf.cast(tf.where(words.valid if mask is None else words.valid & mask), tf.int32)
    units = tf.gather_nd(units, source)
    target = positions(runs(units != ahead(units, -1)) - 1)
    shape = tf.reduce_max(target, axis=0) + 1
    ids = tf.scatter_nd(target, tf.gather_nd(words.ids, source), shape)
    nothing = tf.zeros_like(ids)
    phrases = words._replace(
        ids=ids,
        lengths=tf.math.segment_sum(tf.ones_like(units), target[:, 0]),
        distances=tf.stack([nothing, nothing], axis=2),
        sentences=nothing,
        roles=nothing,
    )
    return phrases, source, target


def sentence_means(values: tf.Tensor, words: Words) -> tf.Tensor:
    """Replace each of `values [B, L, ...]` with the mean over its sentence."""
    texts, length = tf.shape(values)[0], tf.shape(values)[1]
    sentence = tf.where(words.valid, words.sentences + tf.range(texts)[:, None] * length, texts * length)
    return tf.gather(tf.math.unsorted_segment_mean(values, sentence, texts * length + 1), sentence)


def distance_ids(words: Words) -> tf.Tensor:
    """Return `[B, L, 2]` rows of a table of distances. A blank has row 0."""
    clipped = tf.clip_by_value(words.distances, -MAX_DISTANCE, MAX_DISTANCE)
    return tf.where(words.ids[..., None] > 0, clipped + MAX_DISTANCE + 1, 0)
