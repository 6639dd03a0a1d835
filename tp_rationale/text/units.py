"""The units that a rationale is made of, and what makes a selection of them fit to read.

`find_roles` gives each token a bit field. The other functions need nothing else, so they take any flat sequence
of texts, such as a flattened batch whose padding has the roles `PADDING`.
"""

import tensorflow as tf

from tp_rationale.text.flat import ahead, any_in, over, runs
from tp_rationale.text.phrases import LONGEST, find_phrases
from tp_rationale.text.syntax import find_syntax
from tp_rationale.text.tokenizer import Tokens

OPENS_TEXT = 1
OPENS_UNIT = 2
IN_SCOPE = 4
"""The token continues the scope of a negation, so it is not shown without the token before it."""
FILLER = 8
"""The token's typed word is no evidence by itself: a function word, punctuation or a handle."""
IDLE = 16
"""Punctuation or a handle, with which a piece of words neither begins nor ends."""
OPENS_WORD = 32
"""Within a phrase, the token opens what would be a word unit."""
OPENS_SENTENCE = 64
"""Known only where units are phrases or sentences."""
PADDING = OPENS_TEXT | OPENS_UNIT | FILLER | IDLE


def find_roles(
    tokens: Tokens, unit: str, language: str, longest: int | None = None, most: int | None = None
) -> tf.Tensor:
    """Return the int32 roles `[N]` of a batch's tokens. `longest` and `most` are those of `find_phrases`."""
    if unit == "token":
        return tf.where(tokens.opens_text, OPENS_TEXT | OPENS_UNIT, OPENS_UNIT)
    syntax = find_syntax(tokens, language)
    word = syntax.typed.opens & ~syntax.negated
    bits = {
        OPENS_TEXT: tokens.opens_text,
        OPENS_UNIT: word,
        IN_SCOPE: syntax.in_scope,
        FILLER: syntax.words.filler,
        IDLE: syntax.words.idle,
    }
    if unit in LONGEST:
        phrases, sentences = find_phrases(tokens, syntax, unit, longest, most)
        bits |= {OPENS_UNIT: phrases, OPENS_WORD: word, OPENS_SENTENCE: sentences}
    return tf.add_n([bit * tf.cast(flags, tf.int32) for bit, flags in bits.items()])


def has_role(roles: tf.Tensor, bit: int) -> tf.Tensor:
    """Say of each token whether it has a role."""
    return tf.bitwise.bitwise_and(roles, bit) > 0


def is_content(roles: tf.Tensor) -> tf.Tensor:
    """Say of each token whether a piece may rest on it."""
    return ~has_role(roles, FILLER)


def pool(scores: tf.Tensor, roles: tf.Tensor) -> tf.Tensor:
    """Give each token the mean of `scores [N]` over its unit."""
    return over("mean", scores, runs(has_role(roles, OPENS_UNIT)))


def complete(mask: tf.Tensor, roles: tf.Tensor) -> tf.Tensor:
    """Make a `mask [N]` of whole units fit to read. It may leave a text with nothing.

    A token in a negation's scope brings all that lies back to the negation. Then pieces lose their idle edges,
    and those of filler alone are dropped.
    """
    index = tf.range(tf.size(roles))
    chain = runs(has_role(roles, OPENS_UNIT) & ~has_role(roles, IN_SCOPE))
    mask = index <= over("max", tf.where(mask, index, -1), chain)
    piece = runs(~mask | ~ahead(mask, -1) | has_role(roles, OPENS_TEXT))
    solid = mask & ~has_role(roles, IDLE)
    first = over("min", tf.where(solid, index, tf.size(roles)), piece)
    last = over("max", tf.where(solid, index, -1), piece)
    return (first <= index) & (index <= last) & any_in(is_content(roles), piece)
