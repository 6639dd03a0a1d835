"""The generator's policy over masks: an independent Bernoulli for each unit.

`K` masks are drawn for each of `B` texts of up to `L` words. `valid [B, L]` is 1.0 on words, 0.0 on padding.
"""

import tensorflow as tf
import tensorflow_probability as tfp

from tp_rationale.text.units import OPENS_UNIT, complete, has_role
from tp_rationale.text.words import Words


def explore(logits: tf.Tensor, exploration: float) -> tf.Tensor:
    """Return `(1 − ε)·σ(logits) + ε/2`, so that no word's verdict is ever certain."""
    exploration = max(exploration, 1e-6)
    return (1 - exploration) * tf.sigmoid(logits) + exploration / 2


def sample_masks(probabilities: tf.Tensor, valid: tf.Tensor, count: int, seed: tf.Tensor) -> tf.Tensor:
    """Draw float masks `[K, B, L]`."""
    return tfp.distributions.Bernoulli(probs=probabilities, dtype=tf.float32).sample(count, seed=seed) * valid


def unit_openers(roles: tf.Tensor) -> tf.Tensor:
    """Return 1.0 on the words `[B, L]` that open a unit. Their draws stand for their units'."""
    return tf.cast(has_role(roles, OPENS_UNIT), tf.float32)


def as_shown(drawn: tf.Tensor, roles: tf.Tensor) -> tf.Tensor:
    """Return the masks `[K, B, L]` that draws lead to: whole units, completed as the served ones are."""
    roles = tf.tile(tf.reshape(roles, [-1]), tf.shape(drawn)[:1])
    opens = has_role(roles, OPENS_UNIT)
    verdicts = tf.gather(tf.reshape(drawn, [-1]), tf.where(opens)[:, 0])
    whole = tf.gather(verdicts, tf.cumsum(tf.cast(opens, tf.int32)) - 1) > 0
    return tf.reshape(tf.cast(complete(whole, roles), tf.float32), tf.shape(drawn))


def log_probability(probabilities: tf.Tensor, masks: tf.Tensor, valid: tf.Tensor) -> tf.Tensor:
    """Return the log-probability `[K, B]` of each whole mask."""
    return tf.reduce_sum(tfp.distributions.Bernoulli(probs=probabilities).log_prob(masks) * valid, axis=-1)


def mean_entropy(logits: tf.Tensor, valid: tf.Tensor) -> tf.Tensor:
    """Return the entropy `[B]` of a word's verdict, averaged over each text."""
    entropies = tfp.distributions.Bernoulli(logits=logits).entropy() * valid
    return tf.reduce_sum(entropies, axis=-1) / tf.maximum(tf.reduce_sum(valid, axis=-1), 1)


def others_mean(rewards: tf.Tensor) -> tf.Tensor:
    """Return for each of `rewards [K, B]` the mean of the text's other masks: a baseline with no bias."""
    others = tf.cast(tf.shape(rewards)[0] - 1, tf.float32)
    return (tf.reduce_sum(rewards, axis=0, keepdims=True) - rewards) / others


def reinforce_loss(log_probabilities: tf.Tensor, advantages: tf.Tensor) -> tf.Tensor:
    """Return a loss `[B]` whose gradient estimates that of minus the expected reward."""
    return -tf.reduce_mean(tf.stop_gradient(advantages) * log_probabilities, axis=0)


def straight_through(masks: tf.Tensor, probabilities: tf.Tensor) -> tf.Tensor:
    """Return the masks, with the gradient of their probabilities."""
    return masks + (probabilities - tf.stop_gradient(probabilities))


_COMMON, _FEWEST, _TOLERATED_GAP = 0.25, 8, 0.1


def imitation_loss(logits: tf.Tensor, evidence: tf.Tensor, valid: tf.Tensor) -> tf.Tensor:
    """Return the mean cross-entropy `[B]` of `logits [B, L]` against a mask. Negative evidence is unknown."""
    known = valid * tf.cast(evidence >= 0, tf.float32)
    losses = tf.nn.sigmoid_cross_entropy_with_logits(tf.maximum(evidence, 0), logits) * known
    return tf.reduce_sum(losses, axis=-1) / tf.maximum(tf.reduce_sum(known, axis=-1), 1)


def marks_loss(logits: tf.Tensor, marks: tf.Tensor, coverage: tf.Tensor, valid: tf.Tensor) -> tf.Tensor:
    """Return the mean loss `[B]` of `logits [B, L]` against marks that hold the share `coverage [B]` of the evidence.

    A word is marked with the probability `coverage · σ(logit)` (Elkan and Noto 2008). So selecting an unmarked
    word costs at most `−log(1 − coverage)`, however sure the generator is.
    """
    unmarked = tf.math.log1p(-0.999 * coverage[:, None] * tf.sigmoid(logits))
    losses = (marks * tf.nn.softplus(-logits) - (1 - marks) * unmarked) * valid
    return tf.reduce_sum(losses, axis=-1) / tf.maximum(tf.reduce_sum(valid, axis=-1), 1)


def code_loss(chosen: tf.Tensor, words: Words, which: tf.Tensor, answers: tf.Tensor) -> tf.Tensor:
    """Return a loss `[B]` for selecting a common word at another rate under one answer than under all.

    `chosen [B, L]` are probabilities, and `answers [B]` the guesses for the targets `which [B]`. A word is
    common if it occurs a quarter as often as its target does in the batch.
    """
    at = tf.where(words.valid)
    chances, rows = tf.gather_nd(chosen, at), at[:, 0]

    def within(*keys: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        key = tf.add_n([tf.cast(part, tf.int64) * 2 ** (20 * place) for place, part in enumerate(keys)])
        _, group, counts = tf.unique_with_counts(key)
        means = tf.math.unsorted_segment_mean(chances, group, tf.size(counts))
        return tf.gather(means, group), tf.cast(tf.gather(counts, group), tf.float32)

    word = tf.gather(tf.unique(words.folded).idx, tf.gather_nd(words.ids, at))
    usual, count = within(word, tf.gather(which, rows))
    own, _ = within(word, tf.gather(which, rows), tf.gather(answers, rows))
    texts = tf.gather(tf.math.bincount(which, dtype=tf.float32), tf.gather(which, rows))
    common = tf.cast(count >= tf.maximum(_COMMON * texts, _FEWEST), tf.float32)
    # A word that a text repeats counts once, or long texts would pay for every comma.
    losses = (
        common * tf.minimum(texts / count, 1) * tf.square(tf.nn.relu(tf.abs(own - usual) - _TOLERATED_GAP))
    )
    return tf.math.unsorted_segment_sum(losses, rows, tf.size(which))
