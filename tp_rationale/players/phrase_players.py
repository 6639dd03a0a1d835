"""The generator and the two predictors of phrases: linear heads on what the members made of each phrase alone."""

from typing import NamedTuple

import keras
import tensorflow as tf

from tp_rationale.players.pooling import Pooling
from tp_rationale.targets import Targets
from tp_rationale.text.units import OPENS_UNIT

FOLDS = 4
SERVED = -1
"""The fold of a text that no head has learnt from."""
_SHARPNESS, _FAINTEST = 2.0, 1e-6


class Phrases(NamedTuple):
    """`B` texts of up to `L` phrases. It stands in for `Words` in the game."""

    features: tf.Tensor  # float32 [B, L, D]
    scores: tf.Tensor  # float32 [B, L, T, C], the members'
    bias: tf.Tensor  # float32 [B, T, C], the members' too
    sizes: tf.Tensor  # float32 [B, L], in words; 0 for padding and for what a mask hides
    folds: tf.Tensor  # int32 [B]

    @property
    def valid(self) -> tf.Tensor:
        """Bool `[B, L]`: which places have a phrase."""
        return self.sizes > 0

    @property
    def roles(self) -> tf.Tensor:
        """Every phrase is a unit, and none depends on another."""
        return tf.fill(tf.shape(self.sizes), OPENS_UNIT)

    def keep(self, mask: tf.Tensor, packed: bool = True) -> "Phrases":
        """Return only the phrases under the bool `mask [B, L]`. No player knows where a phrase stands."""
        return self._replace(sizes=tf.where(mask, self.sizes, 0.0))

    def compact(self) -> "Phrases":
        """There is no table to drop anything from."""
        return self

    def take(self, rows: tf.Tensor) -> "Phrases":
        """Return some of the texts, in any order and any number of times."""
        return Phrases(*(tf.gather(each, rows) for each in self))

    def repeat(self, times: int) -> "Phrases":
        """Return the batch `times` times over."""
        return self.take(tf.tile(tf.range(tf.size(self.folds)), [times]))


def another_fold(folds: tf.Tensor, seed: tf.Tensor) -> tf.Tensor:
    """Draw for each text a fold that is not its own."""
    return (folds + tf.random.stateless_uniform(tf.shape(folds), seed, 1, FOLDS, tf.int32)) % FOLDS


class FoldHeads(keras.layers.Layer):
    """A linear head for each fold of the rows, which learns from the other folds alone. All start at zero.

    A player that had learnt a row would know it by heart from any phrase, and its rewards would mean nothing.
    """

    def __init__(self, features: int, outputs: int) -> None:
        super().__init__()
        self.kernel = self.add_weight((features, FOLDS * outputs), "zeros", name="kernel")
        self.bias = self.add_weight((FOLDS * outputs,), "zeros", name="bias")
        self.outputs, self.built = outputs, True

    def call(self, phrases: Phrases, seed: tf.Tensor | None = None) -> tf.Tensor:
        """Return `[B, L, outputs]` by each text's own head, or to learn (with a `seed`) by another fold's.

        A text that is served gets the mean of the heads.
        """
        folds = phrases.folds if seed is None else another_fold(phrases.folds, seed)
        mix = tf.where(folds[:, None] == SERVED, 1 / FOLDS, tf.one_hot(folds, FOLDS))
        every = tf.tensordot(phrases.features, self.kernel.value, 1) + self.bias.value
        every = tf.reshape(every, [*tf.unstack(tf.shape(phrases.sizes), 2), FOLDS, self.outputs])
        return tf.reduce_sum(every * mix[:, None, :, None], axis=2)


class PhrasePredictor(keras.Model):
    """Answers from the phrases that it is given: the members' scores, with its own correction, pooled."""

    def __init__(self, targets: Targets, features: int, name: str) -> None:
        super().__init__(name=name)
        self.pooling, self.heads = Pooling(targets), FoldHeads(features, targets.outputs)
        self.built = True

    def scores(self, phrases: Phrases, seed: tf.Tensor | None = None) -> tf.Tensor:
        """Return each phrase's scores `[B, L, T, C]`."""
        shape = [*tf.unstack(tf.shape(phrases.sizes), 2), *self.pooling.eligible.shape]
        return phrases.scores + tf.reshape(self.heads(phrases, seed=seed), shape)

    def call(
        self, phrases: Phrases, seed: tf.Tensor | None = None, gates: tf.Tensor | None = None
    ) -> tf.Tensor:
        """Return `[B, T·C]`. `gates [B, L]` are a mask that has a gradient."""
        terms, sizes = self.pooling.terms(self.scores(phrases, seed), phrases.sizes), phrases.sizes
        if gates is not None:
            terms, sizes = terms * gates[..., None, None], sizes * gates
        words = tf.reduce_sum(sizes, axis=1)[:, None, None]
        outputs = self.pooling.outputs(tf.reduce_sum(terms, axis=1), words, phrases.bias)
        return tf.reshape(outputs, [-1, self.pooling.eligible.size])


class PhraseGenerator(keras.Model):
    """Ranks a phrase by the logarithm of its strength, with a learnt correction. It never sees the text's answer."""

    def __init__(self, targets: Targets, features: int) -> None:
        super().__init__(name="generator")
        self.pooling, self.heads = Pooling(targets), FoldHeads(features, len(targets))
        self.built = True

    def call(
        self, phrases: Phrases, guess: tf.Tensor | None = None, seed: tf.Tensor | None = None
    ) -> tf.Tensor:
        """Return logits `[B, L, T]`."""
        strength = self.pooling.strength(phrases.scores)
        return _SHARPNESS * (tf.math.log(tf.maximum(strength, _FAINTEST)) + self.heads(phrases, seed=seed))

    def shift(self, logit: float) -> None:
        """Add to every phrase's logit, which changes no rank."""
        self.heads.bias.assign(self.heads.bias.value + logit / _SHARPNESS)


class PhrasePlayers:
    """The three players."""

    def __init__(self, targets: Targets, features: int) -> None:
        self.generator = PhraseGenerator(targets, features)
        self.predictor = PhrasePredictor(targets, features, "predictor")
        self.complement = PhrasePredictor(targets, features, "complement")
        self.offsets = tf.Variable(targets.offsets, trainable=False)
        """`[T, C]`, as `Target.offsets`."""

    @property
    def by_name(self) -> dict[str, keras.Model]:
        """The players by name."""
        return {"generator": self.generator, "predictor": self.predictor, "complement": self.complement}
