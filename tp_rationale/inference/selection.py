"""From the generator's logits to the rationale, by a rule that is calibrated to the budget on dev."""

import functools
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import tensorflow as tf

from tp_rationale.game.budget import Budget
from tp_rationale.text.tokenizer import ahead

_ONE_PIECE = 1e6


class Rule(NamedTuple):
    """A word is selected above `threshold`; a piece is kept if its words exceed that by `piece_gain` in all."""

    threshold: float
    piece_gain: float


def _is_best(scores: tf.Tensor, groups: tf.Tensor, count: tf.Tensor) -> tf.Tensor:
    """Say of each score whether it is the first of its group's highest."""
    index = tf.range(tf.size(scores))
    highest = scores >= tf.gather(tf.math.unsorted_segment_max(scores, groups, count), groups)
    first = tf.math.unsorted_segment_min(tf.where(highest, index, tf.size(scores)), groups, count)
    return index == tf.gather(first, groups)


def _rank(scores: tf.Tensor, rows: tf.Tensor) -> tf.Tensor:
    """Return each score's rank in its text, from 0 for the highest."""
    order = tf.argsort(-scores, stable=True)
    order = tf.gather(order, tf.argsort(tf.gather(rows, order), stable=True))
    return tf.math.invert_permutation(order) - tf.searchsorted(rows, rows)


def opens_piece(mask: tf.Tensor, rows: tf.Tensor) -> tf.Tensor:
    """Say of each word of a flat `mask [N]` whether a piece starts there."""
    return mask & ~(ahead(mask, -1) & (rows == ahead(rows, -1)))


def select(scores: tf.Tensor, rows: tf.Tensor, rule: Rule, max_words: int | None) -> tf.Tensor:
    """Return the flat mask `[N]` for flat `scores [N]` of the texts `rows [N]`.

    A text always keeps its best word or piece, so no rationale is empty.
    """
    texts = tf.maximum(tf.reduce_max(rows), 0) + 1
    mask = (scores > rule.threshold) | _is_best(scores, rows, texts)
    if max_words:
        mask &= _rank(scores, rows) < max_words
    opens = opens_piece(mask, rows)
    piece = tf.cumsum(tf.cast(opens, tf.int32))
    gains = tf.math.unsorted_segment_sum(
        tf.where(mask, scores - rule.threshold, 0.0), piece, tf.size(piece) + 1
    )
    gain = tf.gather(gains, piece)
    best = _is_best(tf.where(opens, gain, -np.inf), rows, texts)
    is_best = tf.gather(
        tf.math.unsorted_segment_sum(tf.cast(best, tf.int32), piece, tf.size(piece) + 1), piece
    )
    return mask & ((gain >= rule.piece_gain) | (is_best > 0))


@functools.cache
def _selector(max_words: int | None) -> Callable[..., tuple[tf.Tensor, tf.Tensor]]:
    def run(scores: tf.Tensor, rows: tf.Tensor, rule: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        mask = select(scores, rows, Rule(rule[0], rule[1]), max_words)
        return mask, tf.math.count_nonzero(opens_piece(mask, rows))

    signature = [tf.TensorSpec([None]), tf.TensorSpec([None], tf.int32), tf.TensorSpec([2])]
    return tf.function(run, input_signature=signature, autograph=False)


def apply_rule(
    scores: np.ndarray, rows: np.ndarray, rule: Rule, max_words: int | None
) -> tuple[np.ndarray, int]:
    """Return `select`'s mask for arrays, and its number of pieces."""
    mask, pieces = _selector(max_words)(scores, rows, np.array(rule, np.float32))
    return mask.numpy(), int(pieces)


def calibrate(scores: np.ndarray, lengths: np.ndarray, budget: Budget, headroom: float = 0.0) -> Rule:
    """Return the rule that spends the most of the budget on these texts without going over.

    The share `headroom` of the words is left unspent, since other texts will need a little more or less.
    """
    rows = np.repeat(np.arange(len(lengths), dtype=np.int32), lengths)
    allowed = budget.words * len(lengths) if budget.words else (budget.fraction or 1.0) * len(scores)
    if allowed < len(scores):  # a budget that covers every word cannot be exceeded
        allowed *= 1 - headroom
    ladder = np.unique(scores)[::-1].astype(np.float64)
    # Halfway between two scores, a threshold survives the last digits of other hardware.
    ladder = np.concatenate([ladder[:1] + 1, (ladder[1:] + ladder[:-1]) / 2, ladder[-1:] - 1000])

    def spend(piece_gain: float) -> tuple[Rule, bool]:
        low, high = 0, len(ladder) - 1
        while high - low > low // 2000:
            middle = (low + high + 1) // 2
            mask, _ = apply_rule(scores, rows, Rule(ladder[middle], piece_gain), budget.max_words)
            low, high = (middle, high) if mask.sum() <= allowed else (low, middle - 1)
        rule = Rule(float(np.float32(ladder[low])), float(piece_gain))
        pieces = apply_rule(scores, rows, rule, budget.max_words)[1]
        return rule, not budget.pieces or pieces <= budget.pieces * len(lengths)

    rule, fits = spend(0.0)
    if fits:
        return rule
    low, high = 1e-3, _ONE_PIECE
    rule = spend(high)[0]
    for _ in range(8):
        middle = (low * high) ** 0.5
        tried, fits = spend(middle)
        rule, low, high = (tried, low, middle) if fits else (rule, middle, high)
    return rule
