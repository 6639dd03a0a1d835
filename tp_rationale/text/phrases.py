"""Cutting texts into phrases: stretches that a person would quote, and that make sense when read alone."""

import tensorflow as tf

from tp_rationale.text import typed_words as shape
from tp_rationale.text.flat import ahead, is_best, last_before, over, runs, take
from tp_rationale.text.syntax import Syntax
from tp_rationale.text.tokenizer import Tokens
from tp_rationale.text.typed_words import shaped

LONGEST = {"phrase": 30, "sentence": 70}
"""In tokens, of which an unspaced script's count half. A longer one is cut at its best joint."""
_MOST_TOKENS = 200
"""Only a run with no joint at all, such as an endless link, is cut here."""
_CLAUSE, _PAUSE, _BEFORE_FILLER, _INSIDE_NAME, _LEAVES_FILLER, _OFF_CENTRE = 5.0, 3.5, 2.0, -6.0, -12.0, -3.0
"""What a joint is worth."""


def _sides(counts: tf.Tensor, units: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """Return the sum of `counts` before each token in its unit, and that from the token on."""
    before = tf.cumsum(counts, exclusive=True)
    before -= over("min", before, units)
    return before, over("sum", counts, units) - before


def _apart(opens: tf.Tensor, joints: tf.Tensor, content: tf.Tensor) -> tf.Tensor:
    """Cut at `joints`, but let a part with no content join the next one, or at the end the one before."""
    behind = ahead(over("sum", content, runs(opens | joints)), -1)
    return opens | (joints & (behind > 0) & (_sides(content, runs(opens))[1] > 0))


def _between_clauses(
    opens: tf.Tensor, joints: tf.Tensor, content: tf.Tensor, allowed: tf.Tensor | bool = True
) -> tf.Tensor:
    """Cut at the `joints` that have two content words on either side. Others part the items of a list."""
    own = over("sum", content, runs(opens | joints))
    return opens | (joints & allowed & (ahead(own, -1) > 1) & (own > 1))


def _shortened(
    opens: tf.Tensor,
    allowed: tf.Tensor,
    worth: tf.Tensor,
    content: tf.Tensor,
    halves: tf.Tensor,
    longest: int,
) -> tf.Tensor:
    """Cut each unit of more than `longest` tokens at its best joint, until none is left that can be."""

    def cut(opens: tf.Tensor, _: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        units = runs(opens)
        (before, after), (left, right) = _sides(halves, units), _sides(content, units)
        wanted = allowed & ~opens & (before + after > 2 * longest)
        score = worth + tf.where(left * right > 0, 0.0, _LEAVES_FILLER)
        score += _OFF_CENTRE * tf.cast(tf.abs(before - after) / (before + after), tf.float32)
        cuts = wanted & is_best(tf.where(wanted, score, -1e9), units)
        return tf.ensure_shape(opens | cuts, [None]), tf.reduce_any(cuts)

    shapes = [tf.TensorShape([None]), tf.TensorShape([])]
    return tf.while_loop(lambda _, more: more, cut, [opens, True], shapes)[0]


def find_phrases(
    tokens: Tokens, syntax: Syntax, unit: str, longest: int | None = None, most: int | None = None
) -> tuple[tf.Tensor, tf.Tensor]:
    """Say of each token whether it opens a `phrase` or a `sentence` of at most `most` tokens, and a whole sentence."""
    typed, words, at = syntax.typed, syntax.words, syntax.opens
    # A number or an initial that stands alone is a clause's numbering.
    content = tf.cast(typed.opens & ~words.filler & ~shaped(typed.shapes, "03iJ"), tf.int32)
    proper = shaped(typed.shapes, "AJE03b")
    before = tf.maximum(last_before(~words.sign | tokens.opens_text), 0)
    in_name = proper & take(proper, before)  # or a date, or an address
    allowed = at.word & ~syntax.negated & ~syntax.in_scope
    # A line that was only wrapped ends in a small word, or goes on in lower case.
    line = at.line & ~shaped(typed.shapes, "aie") & ~in_name & ahead(words.sign | ~words.filler, -1)
    clause, pause = allowed & (at.clause | line), allowed & at.pause & ~in_name
    joining = allowed & words.conjunction

    # A line begins an item of a list after `:` or `; and`, and a sentence after a heading.
    parted = shaped(typed.shapes, ":;")
    numbering = (words.sign | shaped(typed.shapes, "03iJeE")) & ~shaped(typed.shapes, ".,;:)")
    item = numbering & (ahead(parted, -1) | (ahead(words.conjunction, -1) & ahead(parted, -2)))
    headed = shaped(typed.shapes, "A") & words.filler & ahead(~words.filler, -1)
    sentences = at.sentence | (at.line & (item | headed))
    sentences = _apart(tokens.opens_text | (tokens.line_breaks > 1), sentences, content)
    # People leave out full stops: `thanks a lot We had fun`. A pause after more than a heading may be one too.
    stops = ahead(shaped(typed.shapes, ":;,"), -1) & (_sides(content, runs(sentences))[0] > 3)
    unmarked = shaped(typed.shapes, "A") & words.filler & (ahead(shaped(typed.shapes, "a"), -1) | stops)
    unmarked &= typed.spaced
    opens = _apart(sentences, unmarked & at.word & ahead(shaped(typed.shapes, "aI"), 1), content)
    if unit == "phrase":
        opens = _apart(opens, clause, content)
        spoken = tf.cast(typed.opens & ~words.idle, tf.int32)
        # `She said:` is a statement of its own, where `Smell:` only says what the next one is about.
        lead_in = pause & ahead(shaped(typed.shapes, ":"), -1) & (_sides(spoken, runs(opens))[0] > 1)
        opens = _apart(opens, lead_in, content)
        bracketed = shaped(typed.shapes, "([{") | ahead(shaped(typed.shapes, ")]}"), -1)
        opens = _between_clauses(opens, pause & ~bracketed, content)
        # `and the soup was cold` is a clause, where `and cold soup` and `and the cold soup` are not.
        to_end = _sides(spoken, runs(opens))[1]
        opens = _between_clauses(opens, joining & ahead(words.filler, 1), content, to_end > 4)

    worth = tf.where(words.filler & ahead(~words.filler, -1), _BEFORE_FILLER, 0.0)
    worth = tf.where(
        clause, _CLAUSE, tf.where(pause | joining, _PAUSE, tf.where(in_name, _INSIDE_NAME, worth))
    )
    halves = tf.where(shaped(typed.shapes, shape.UNSPACED), 1, 2)
    most = min(most or _MOST_TOKENS, _MOST_TOKENS)
    opens = _shortened(opens, allowed, worth, content, halves, min(longest or LONGEST[unit], most))
    return _sides(tf.ones_like(halves), runs(opens))[0] % most == 0, sentences
