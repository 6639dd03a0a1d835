"""Running single players over a whole corpus, for a training's checks."""

import functools
from collections.abc import Callable, Iterator
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from tp_rationale.players.phrase_players import Phrases
from tp_rationale.players.word_players import Networks, case_logits, has_transformer
from tp_rationale.text.corpus import Corpus
from tp_rationale.text.units import PADDING
from tp_rationale.text.words import Words

_BATCH_WORDS, _TRANSFORMER_WORDS, _BATCH_TEXTS = 8192, 2048, 256
_LOOK_UP_CHUNK = 20_000


def by_length(
    lengths: np.ndarray, rows: np.ndarray, most_texts: int, most_words: int
) -> Iterator[np.ndarray]:
    """Cut rows into batches of similar length, each within a number of words, padding included."""
    rows = rows[np.argsort(-lengths[rows], kind="stable")]
    start = 0
    while start < len(rows):
        size = min(max(most_words // max(int(lengths[rows[start]]), 1), 1), most_texts)
        yield rows[start : start + size]
        start += size


def loose_signature(arguments: tuple) -> tuple:
    """Return a signature for arguments like these, with any sizes, so that a function is traced once."""

    def spec(value: np.ndarray | tf.Tensor) -> tf.TensorSpec:
        return tf.TensorSpec([None] * len(value.shape), tf.as_dtype(value.dtype))

    def pin(value: Any) -> Any:
        if isinstance(value, Words):
            return Words(*map(spec, value))._replace(
                vectors=tf.TensorSpec([None, value.vectors.shape[1]]),
                distances=tf.TensorSpec([None, None, 2], tf.int32),
            )
        if isinstance(value, Phrases):
            open_axes = (2, 2, 1, 2, 1)
            shapes = (
                [None] * axes + list(each.shape[axes:]) for each, axes in zip(value, open_axes, strict=True)
            )
            return Phrases(
                *(tf.TensorSpec(shape, each.dtype) for shape, each in zip(shapes, value, strict=True))
            )
        if isinstance(value, tuple):
            return type(value)(*map(pin, value))
        return tf.type_spec_from_value(None) if value is None else spec(value)

    return tuple(map(pin, arguments))


class Feeder:
    """Feeds a corpus, and any that is taken from it, to a model's networks."""

    def __init__(self, networks: Networks, corpus: Corpus) -> None:
        self.networks = networks
        types = tf.constant(corpus.types)
        chunks = range(0, len(corpus.types), _LOOK_UP_CHUNK)
        self.vectors = tf.concat(
            [networks.lexicon(types[start : start + _LOOK_UP_CHUNK]) for start in chunks], axis=0
        )
        self._tables = {False: (self.vectors, types, types)}
        self._tables[True] = (
            *(tf.gather(each, corpus.form_types) for each in (self.vectors, types)),
            tf.constant(corpus.forms),
        )

    def words(self, corpus: Corpus, rows: np.ndarray, typed: bool = False) -> Words:
        """Return some texts as a batch. Words that were `typed` differently are told apart for a transformer."""
        typed = typed or self.networks.backbone is not None
        return Words(
            *self._tables[typed],
            ids=corpus.pad(corpus.form_ids if typed else corpus.ids, rows),
            lengths=corpus.lengths[rows],
            distances=corpus.pad(corpus.distances, rows).astype(np.int32),
            sentences=np.maximum(
                corpus.pad(corpus.opens_sentence, rows).cumsum(axis=1, dtype=np.int32) - 1, 0
            ),
            roles=corpus.pad(corpus.roles, rows, PADDING).astype(np.int32),
        )

    def predict(
        self,
        player: keras.Model,
        corpus: Corpus,
        mask: np.ndarray | None = None,
        which: np.ndarray | int | None = None,
    ) -> np.ndarray:
        """Return a predicting player's outputs on the words under a flat mask, or on all.

        They are `[texts, T, C]`, or `[texts, C]` for the target `which` of each text or of all.
        """
        chosen, targets = np.ones(len(corpus.ids), bool) if mask is None else mask, self.networks.targets
        masked = mask is not None

        def run(words: Words, mask: tf.Tensor) -> tf.Tensor:
            return targets.split(
                player(words.keep(mask, self.networks.config.packing) if masked else words.compact())
            )

        outputs = np.zeros((len(corpus), len(targets), targets.width), np.float32)
        for rows, values in self.each_batch(
            f"predict {masked}", player, run, corpus, functools.partial(corpus.pad, chosen)
        ):
            outputs[rows] = values.numpy()
        return outputs if which is None else outputs[np.arange(len(corpus)), which]

    def scores(
        self, generator: keras.Model, corpus: Corpus, guess: np.ndarray, which: np.ndarray
    ) -> np.ndarray:
        """Return a generator's flat logits for some cases."""

        def run(words: Words, guess: tf.Tensor, which: tf.Tensor) -> tf.Tensor:
            guess = tf.ensure_shape(guess, [None, self.networks.targets.outputs])
            return case_logits(generator(words.compact(), guess), words, which)

        return self.per_word("scores", generator, run, corpus, guess, which)

    def per_word(
        self, name: str, player: keras.Model, run: Callable, corpus: Corpus, *extras: np.ndarray
    ) -> np.ndarray:
        """Return the flat values of `run(words, *extras[rows]) -> [B, L]`."""
        flat = np.zeros(len(corpus.ids), np.float32)
        for rows, values in self.each_batch(
            name, player, run, corpus, *(each.__getitem__ for each in extras)
        ):
            index, valid = corpus.grid(rows)
            flat[index[valid]] = values.numpy()[valid]
        return flat

    def each_batch(
        self,
        name: str,
        player: keras.layers.Layer,
        run: Callable,
        corpus: Corpus,
        *extras: Callable[[np.ndarray], np.ndarray],
    ) -> Iterator[tuple[np.ndarray, Any]]:
        """Yield rows with `run(words, *extras(rows))`, which is traced once for each name and player."""
        typed = has_transformer(player)
        most_words = _TRANSFORMER_WORDS if typed else _BATCH_WORDS
        for rows in by_length(corpus.lengths, np.arange(len(corpus)), _BATCH_TEXTS, most_words):
            arguments = (self.words(corpus, rows, typed), *(extra(rows) for extra in extras))
            key = (name, id(player))
            if key not in self.networks.traced:
                self.networks.traced[key] = tf.function(
                    run, input_signature=loose_signature(arguments), autograph=False
                )
            yield rows, self.networks.traced[key](*arguments)
