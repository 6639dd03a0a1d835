"""HTML in a text. Tags, style sheets and quoted messages are never read, and entities are what they stand for."""

import html.entities

import tensorflow as tf

from tp_rationale.text.characters import NOTHING
from tp_rationale.text.flat import covered, encode, matched_by, numbered, over, places, ranges, rank, take
from tp_rationale.text.html_tags import BLOCK, ENCLOSED, ENTITY, INLINE, LINE_BREAK, QUOTE_CLOSES, QUOTE_OPENS

_PATTERNS = (BLOCK, INLINE, *ENCLOSED, LINE_BREAK, QUOTE_OPENS, QUOTE_CLOSES, ENTITY)
_NAMED = {"apos": ord("'"), **html.entities.name2codepoint}


def _quoted(splits: tf.Tensor, opens: tf.Tensor, closes: tf.Tensor) -> tf.Tensor:
    """Flag what lies in a quotation that is closed. `opens` and `closes` flag the first character of a tag."""
    at = places(opens | closes)
    rows, step = rank(at + 1, splits) - 1, tf.where(take(opens, at), 1, -1)
    rows = tf.unique(rows).idx
    depth = tf.cumsum(step) - take(tf.cumsum(step) - step, over("min", tf.range(tf.size(at)), rows))
    inside = places((depth > 0) & (at < over("max", tf.where(step < 0, at, -1), rows)))
    return covered(take(at, inside), take(at, inside + 1), tf.size(opens))


def _decoded(points: tf.Tensor, entities: tf.Tensor) -> tf.Tensor:
    """Put each entity's character in its first place, and nothing in the others."""
    starts, ends = (places(entities & (points == ord(sign))) for sign in "&;")
    splits, inside = ranges(starts + 1, ends)
    letters = take(points, inside)
    names = encode(splits, letters)
    value = take([*_NAMED.values(), 0], numbered(names, list(_NAMED)))
    owners = rank(tf.range(tf.size(inside)) + 1, splits) - 1
    lower = tf.bitwise.bitwise_or(letters, 32)
    digits = tf.where(lower < ord("a"), lower - ord("0"), lower - ord("a") + 10)
    base = take(tf.where(tf.strings.regex_full_match(names, "#[xX].*"), 16, 10), owners)
    terms = tf.where((digits >= 0) & (digits < base), digits * base ** (take(ends, owners) - 1 - inside), 0)
    number = tf.math.unsorted_segment_sum(terms, owners, tf.size(starts))
    value = tf.where(take(points, starts + 1) == ord("#"), number, value)
    known = places((value > 0) & ((value < 0xD800) | (value > 0xDFFF)))
    starts, ends = take(starts, known), take(ends, known)
    points = tf.where(covered(starts, ends + 1, tf.size(points)), NOTHING, points)
    return tf.tensor_scatter_nd_update(points, starts[:, None], take(value, known))


def without_markup(texts: tf.Tensor, splits: tf.Tensor, points: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """Return the code points of some `texts` with blanks and line breaks for their markup, and where that was."""

    def clean() -> tuple[tf.Tensor, tf.Tensor]:
        valid = encode(splits, points)
        marked = [tf.strings.regex_replace(valid, each, b"\xff\\0\xff") for each in _PATTERNS]
        found = tf.reshape(matched_by(tf.concat(marked, 0)), [len(_PATTERNS), -1])
        block, line, opens, closes, entities = (found[row] for row in (0, 5, 6, 7, 8))
        first = points == ord("<")
        hidden = tf.reduce_any(found[:5], axis=0) | _quoted(splits, opens & first, closes & first)
        blanks = tf.where(first & block, ord("\f"), tf.where(first & line, ord("\n"), ord(" ")))
        return tf.where(hidden, blanks, _decoded(points, entities & ~hidden)), hidden

    has_any = tf.reduce_any(tf.strings.regex_full_match(texts, r"(?s)\C*(?:<[a-zA-Z/!?]|&#?\w+;)\C*"))
    return tf.cond(has_any, clean, lambda: (points, tf.zeros_like(points, tf.bool)))
