"""From the generator's logits to the rationale, by a rule that is calibrated to the budget on dev."""

import functools
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import tensorflow as tf

from tp_rationale.game.mask_cost import Budget
from tp_rationale.text.corpus import Corpus
from tp_rationale.text.flat import ahead
from tp_rationale.text.units import complete, is_content, pool

_ONE_PIECE, _FAR = 1e6, 1e3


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


def _whole(flags: tf.Tensor, roles: tf.Tensor) -> tf.Tensor:
    """Return the units that have a flagged word."""
    return pool(tf.cast(flags, tf.float32), roles) > 0


def _capped(wanted: tf.Tensor, scores: tf.Tensor, rows: tf.Tensor, roles: tf.Tensor, most: int) -> tf.Tensor:
    """Return for each text as many of its best `wanted` units as have at `most` words once completed."""
    texts, rank = tf.maximum(tf.reduce_max(rows), 0) + 1, _rank(scores, rows)

    def best(counts: tf.Tensor) -> tf.Tensor:
        return complete(wanted & ~_whole(rank >= tf.gather(counts, rows), roles), roles)

    def widen(step: tf.Tensor, counts: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        used = tf.math.unsorted_segment_sum(tf.cast(best(counts + step), tf.int32), rows, texts)
        return step // 2, tf.where(used <= most, counts + step, counts)

    start = [2 ** most.bit_length(), tf.zeros([texts], tf.int32)]
    return best(tf.while_loop(lambda step, _: step > 0, widen, start)[1])


def select(
    scores: tf.Tensor, rows: tf.Tensor, roles: tf.Tensor, rule: Rule, max_words: int | None
) -> tf.Tensor:
    """Return the flat mask `[N]` for flat `scores [N]` of the texts `rows [N]`. A unit's words score alike.

    A text always keeps its best unit or piece, so no rationale is empty.
    """
    texts = tf.maximum(tf.reduce_max(rows), 0) + 1
    merit = tf.where(_whole(is_content(roles), roles), scores, scores - _FAR)
    first = _whole(_is_best(merit, rows, texts), roles)
    wanted = (scores > rule.threshold) | first
    mask = complete(wanted, roles)
    if max_words:  # the cap is hard, so a text whose best unit is longer shows that unit's start
        mask = _capped(wanted, tf.where(first, scores + _FAR, scores), rows, roles, max_words)
        first &= _rank(tf.cast(first, tf.float32), rows) < max_words
    mask |= first & (tf.gather(tf.math.unsorted_segment_max(tf.cast(mask, tf.int32), rows, texts), rows) == 0)
    opens = opens_piece(mask, rows)
    piece = tf.cumsum(tf.cast(opens, tf.int32))
    gains = tf.math.unsorted_segment_sum(
        tf.where(mask, tf.nn.relu(scores - rule.threshold), 0.0), piece, tf.size(piece) + 1
    )
    gain = tf.gather(gains, piece)
    best = _is_best(tf.where(opens, gain, -np.inf), rows, texts)
    is_best = tf.gather(
        tf.math.unsorted_segment_sum(tf.cast(best, tf.int32), piece, tf.size(piece) + 1), piece
    )
    return mask & ((gain >= rule.piece_gain) | (is_best > 0))


@functools.cache
def _selector(max_words: int | None) -> Callable[..., tuple[tf.Tensor, tf.Tensor]]:
    def run(
        scores: tf.Tensor, rows: tf.Tensor, roles: tf.Tensor, rule: tf.Tensor
    ) -> tuple[tf.Tensor, tf.Tensor]:
        mask = select(scores, rows, roles, Rule(rule[0], rule[1]), max_words)
        return mask, tf.math.count_nonzero(opens_piece(mask, rows))

    signature = [tf.TensorSpec([None]), *[tf.TensorSpec([None], tf.int32)] * 2, tf.TensorSpec([2])]
    return tf.function(run, input_signature=signature, autograph=False)


def apply_rule(
    scores: np.ndarray, corpus: Corpus, rule: Rule, max_words: int | None
) -> tuple[np.ndarray, int]:
    """Return `select`'s mask for arrays, and its number of pieces."""
    mask, pieces = _selector(max_words)(
        scores, corpus.rows, corpus.roles.astype(np.int32), np.array(rule, np.float32)
    )
    return mask.numpy(), int(pieces)


def calibrate(scores: np.ndarray, corpus: Corpus, budget: Budget, headroom: float = 0.0) -> Rule:
    """Return the rule that spends the most of the budget on these texts without going over.

    The share `headroom` of the words is left unspent, since other texts will need a little more or less.
    """
    allowed = budget.words * len(corpus) if budget.words else (budget.fraction or 1.0) * len(scores)
    if allowed < len(scores):  # a budget that covers every word cannot be exceeded
        allowed *= 1 - headroom
    ladder = np.unique(scores)[::-1].astype(np.float64)
    # Halfway between two scores, a threshold survives the last digits of other hardware.
    ladder = np.concatenate([ladder[:1] + 1, (ladder[1:] + ladder[:-1]) / 2, ladder[-1:] - 1000])

    def spend(piece_gain: float) -> tuple[Rule, bool]:
        low, high = 0, len(ladder) - 1
        while high - low > low // 2000:
            middle = (low + high + 1) // 2
            mask, _ = apply_rule(scores, corpus, Rule(ladder[middle], piece_gain), budget.max_words)
            low, high = (middle, high) if mask.sum() <= allowed else (low, middle - 1)
        rule = Rule(float(np.float32(ladder[low])), float(piece_gain))
        pieces = apply_rule(scores, corpus, rule, budget.max_words)[1]
        return rule, not budget.pieces or pieces <= budget.pieces * len(corpus)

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
