"""A pretrained sentence encoder, which reads each phrase as its own tokenizer would."""

from typing import NamedTuple

import keras
import tensorflow as tf

from tp_rationale.encoders.lexicon import frozen_weight
from tp_rationale.encoders.subwords import LAST_KEY, hashed
from tp_rationale.encoders.transformer import Backbone, Transformer
from tp_rationale.files import Arrays, under
from tp_rationale.text.flat import places, positions, ranges, rank, runs, take
from tp_rationale.text.words import Words

_PIECES_AT_ONCE = 1024
_LONGEST_RUN = 600
"""In characters. More than fit the encoder's window, in any script."""


class Known(NamedTuple):
    """Phrases that were encoded before. Their words share their vectors evenly, so they have no key words."""

    keys: tf.Tensor  # int64 [K], sorted: each one `hashed` as it was typed
    vectors: tf.Tensor  # float16 [K, size], the direction of its mean state


class SentenceEncoder(keras.layers.Layer):
    """A phrase's features are the direction of its mean state, less `centre`, scaled to length 1 again.

    `arrays` has `centre`, the `prefix` that the model expects before a text, and a transformer's under `transformer.`.
    """

    def __init__(self, arrays: Arrays, tuned: bool = False) -> None:
        super().__init__()
        pretrained = under("transformer.", arrays)
        self.backbone = backbone = Backbone(pretrained)
        self.transformer = Transformer(backbone, pretrained, tuned=tuned, entities=False)
        self.size, self.depth = self.transformer.size, backbone.shape["layers"]
        self.centre = frozen_weight(self, "centre", arrays["centre"])
        prefix = str(arrays["prefix"])
        pieces = backbone.pieces.split(backbone.normalized(tf.constant([f" {prefix}"])))[0] if prefix else []
        self.opening = (backbone.opener, *map(int, pieces))
        self.built = True

    def pieces(self, words: Words) -> tuple[tf.Tensor, tf.Tensor]:
        """Return the flat word pieces of some phrases, and the `[phrase, place]` of the word that each lies in."""
        at = tf.cast(tf.where(words.valid), tf.int32)
        forms = tf.gather(words.forms, tf.gather_nd(words.ids, at))
        # A tokenizer splits at spaces first, so what lies between two is split as one.
        run = runs((at[:, 1] == 0) | (tf.strings.substr(forms, 0, 1) == " ")) - 1
        forms = tf.strings.strip(forms)
        typed = tf.strings.unsorted_segment_join(forms, run, run[-1] + 1)
        typed = tf.strings.substr(tf.strings.join([" ", typed]), 0, _LONGEST_RUN, unit="UTF8_CHAR")
        distinct, same = tf.unique(typed)
        pieces, owners = self.backbone.pieces.split(self.backbone.normalized(distinct))
        splits, chosen = ranges(rank(same, owners), rank(same + 1, owners))
        piece_run = rank(tf.range(tf.size(chosen)) + 1, splits) - 1
        # Key words need no more than this: the pieces of a run are taken to be equally long.
        lengths = tf.strings.length(forms, unit="UTF8_CHAR")
        ends, totals = tf.cumsum(lengths), tf.math.segment_sum(lengths, run)
        count, place = take(splits[1:] - splits[:-1], piece_run), positions(piece_run)[:, 1]
        middle = take(tf.cumsum(totals, exclusive=True), piece_run)
        middle += take(totals, piece_run) * (2 * place + 1) // (2 * count)
        return take(pieces, chosen), tf.gather(at, rank(middle + 1, ends))

    def call(self, words: Words, known: Known | None = None, at_once: bool = False) -> tf.Tensor:
        """Return `[P, L, size]`, whose sum over a phrase's words is its features. A gradient needs them `at_once`."""
        by_word = self._read(words, at_once) if known is None else self._read_new(words, known)
        return _of_unit_sum(by_word - words.evenly * self.centre.value)

    def _read_new(self, words: Words, known: Known) -> tf.Tensor:
        """Read the phrases that are not known, and always the first, which spares every op an empty batch."""
        keys = hashed(tf.strings.strip(tf.strings.reduce_join(tf.gather(words.forms, words.ids), axis=1)))
        stored = tf.concat([known.keys, [LAST_KEY]], axis=0)
        place, count = rank(keys, stored), tf.size(keys)
        found = (take(stored, place) == keys) & (tf.range(count) > 0)
        old, new = places(found), places(~found)
        vectors = tf.reshape(tf.gather(known.vectors, take(place, old)), [tf.size(old), 1, self.size])
        by_word = (
            tf.scatter_nd(old[:, None], tf.cast(vectors, tf.float32), [count, 1, self.size]) * words.evenly
        )
        return tf.tensor_scatter_nd_update(by_word, new[:, None], self._read(words.take(new), False))

    def _read(self, words: Words, at_once: bool) -> tf.Tensor:
        """Return each word's share in the direction of its phrase's mean state."""
        pieces, owners = self.pieces(words)
        before, count = len(self.opening), tf.size(words.lengths)
        slots = positions(owners[:, 0]) + [0, before]  # noqa: RUF005
        fits = slots[:, 1] < self.transformer.window - 1
        pieces, owners, slots = (tf.boolean_mask(each, fits) for each in (pieces, owners, slots))
        sizes = tf.math.unsorted_segment_sum(tf.ones_like(pieces), slots[:, 0], count) + before + 1
        width = tf.reduce_max(sizes)
        ids = tf.scatter_nd(slots, pieces, [count, width]) + tf.pad(self.opening, [[0, width - before]])
        ids = tf.where(tf.range(width) == sizes[:, None] - 1, self.backbone.closer, ids)
        states, firsts = (
            (self._states(ids, sizes), tf.cumsum(sizes, exclusive=True))
            if at_once
            else self._encode(ids, sizes)
        )
        own = tf.gather(states, take(firsts, slots[:, 0]) + slots[:, 1])
        by_word = tf.scatter_nd(owners, own, [count, tf.shape(words.ids)[1], self.size])
        # The states of the prefix and of the two marks belong to all words alike.
        marks = tf.concat([firsts[:, None] + tf.range(before), (firsts + sizes - 1)[:, None]], axis=1)
        return _of_unit_sum(
            by_word + words.evenly * tf.reduce_sum(tf.gather(states, marks), axis=1, keepdims=True)
        )

    def _states(self, ids: tf.Tensor, sizes: tf.Tensor) -> tf.Tensor:
        width = tf.shape(ids)[1]
        inputs, valid = self.backbone.embed(ids), tf.range(width) < sizes[:, None]
        states = self.transformer.encode(inputs + self.backbone.positions.value[:width], valid, None)
        return tf.gather_nd(states, tf.where(valid))

    def _encode(self, ids: tf.Tensor, sizes: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        """Return the flat states of `ids [P, T]`, and where each row's begin. Rows of like size go together."""
        sizes, order = tf.math.top_k(sizes, tf.size(sizes))

        def step(start: tf.Tensor, found: tf.TensorArray) -> tuple[tf.Tensor, tf.TensorArray]:
            width = sizes[start]
            end = start + tf.maximum(_PIECES_AT_ONCE // width, 1)
            states = self._states(tf.gather(ids, order[start:end])[:, :width], sizes[start:end])
            return end, found.write(found.size(), states)

        found = tf.TensorArray(tf.float32, 0, True, infer_shape=False, element_shape=[None, self.size])
        _, found = tf.while_loop(
            lambda start, _: start < tf.size(sizes), step, [0, found], parallel_iterations=1
        )
        return found.concat(), take(tf.cumsum(sizes, exclusive=True), tf.math.invert_permutation(order))


def _of_unit_sum(states: tf.Tensor) -> tf.Tensor:
    return states / (tf.norm(tf.reduce_sum(states, axis=1, keepdims=True), axis=2, keepdims=True) + 1e-9)
