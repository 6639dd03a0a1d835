"""The units that a rationale is made of, and what makes a selection of them fit to read.

`find_roles` gives each token a bit field. The other functions need nothing else, so they take any flat sequence
of texts, such as a flattened batch whose padding has the roles `PADDING`.
"""

from typing import NamedTuple

import tensorflow as tf

from tp_rationale.text import languages
from tp_rationale.text import typed_words as shape
from tp_rationale.text.flat import ahead, places, take
from tp_rationale.text.tokenizer import Tokens
from tp_rationale.text.typed_words import TypedWords, find_typed_words, listed, shaped

UNITS = ("token", "word", "phrase", "sentence")

OPENS_TEXT = 1
OPENS_UNIT = 2
IN_SCOPE = 4
"""The token continues the scope of a negation, so it is not shown without the token before it."""
FILLER = 8
"""The token's typed word is no evidence by itself: a function word, punctuation or a handle."""
IDLE = 16
"""Punctuation or a handle, with which a piece neither begins nor ends. Only word units have it."""
PADDING = OPENS_TEXT | OPENS_UNIT | FILLER | IDLE

_SCOPE, _WORD_IN_SCOPE, _CHARACTER_IN_SCOPE = 12, 4, 3  # three words, or four characters
_LONGEST_PHRASE, _LONGEST_SENTENCE = 20, 60  # in tokens, of which an unspaced script's count half


def _numbers(opens: tf.Tensor) -> tf.Tensor:
    return tf.cumsum(tf.cast(opens, tf.int32))


def _over(reduce: str, values: tf.Tensor, groups: tf.Tensor) -> tf.Tensor:
    """Give each token the `max`, `min`, `sum` or `mean` of `values` in its group."""
    reduced = getattr(tf.math, f"unsorted_segment_{reduce}")(values, groups, tf.size(groups) + 1)
    return take(reduced, groups)


def _any(flags: tf.Tensor, groups: tf.Tensor) -> tf.Tensor:
    return _over("max", tf.cast(flags, tf.int32), groups) > 0


def _last(flags: tf.Tensor) -> tf.Tensor:
    """Return for each token the index of the last flag before it, or -1."""
    found = tf.pad(places(flags), [[1, 0]], constant_values=-1)
    return take(found, tf.cumsum(tf.cast(flags, tf.int32), exclusive=True))


class _Words(NamedTuple):
    """What the typed word of each of `N` tokens is; all bool `[N]`."""

    sign: tf.Tensor  # one mark of punctuation
    emotion: tf.Tensor  # an emoji or an emoticon
    idle: tf.Tensor
    filler: tf.Tensor
    negation: tf.Tensor
    after_verb: tf.Tensor
    contrast: tf.Tensor


def _read_words(tokens: Tokens, typed: TypedWords, language: str) -> _Words:
    lists = (languages.fillers, languages.negations, languages.negations_after_verb, languages.contrasts)
    _, folded, ids = tokens.spelling
    filler, negation, after_verb, contrast = listed(folded, ids, *(words(language) for words in lists))
    if pairs := languages.false_negations(language):
        own = tokens.words
        (false,) = listed(*tf.unique(tf.strings.join([own, ahead(own, 1)])), pairs)
        false &= ~ahead(typed.spaced, 1)
        negation &= ~false & ~ahead(false, -1)
    word = _numbers(typed.opens)
    spelt = shaped(typed.shapes, shape.LETTERS + shape.UNSPACED)
    emoji = shaped(typed.shapes, shape.EMOJI)
    leads = typed.opens & ahead(~typed.opens, 1) & ~spelt  # the sign that a longer word begins with
    sign = typed.opens & ~spelt & ~emoji & ~leads
    idle = sign | _any(leads & shaped(typed.shapes, "@"), word)
    return _Words(
        sign=sign,
        emotion=emoji | _any(leads & shaped(typed.shapes, ":;=<>^("), word),
        idle=idle,
        filler=idle | ~_any((spelt & ~filler) | emoji | leads, word),
        negation=_any(negation, word) & ~idle,
        after_verb=_any(after_verb, word) & ~idle,
        contrast=contrast & typed.opens,
    )


def _leads_in(typed: TypedWords, words: _Words) -> tuple[tf.Tensor, tf.Tensor]:
    """Say which signs are opening brackets, and which are those or opening quotes."""
    quote = shaped(typed.shapes, "'\"" + shape.OPENING_QUOTE + shape.CLOSING_QUOTE)
    # Languages disagree on which quote opens, so the spaces decide where they can.
    spaced_after = ~ahead(~typed.spaced, 1)
    opening = tf.where(typed.spaced != spaced_after, typed.spaced, shaped(typed.shapes, shape.OPENING_QUOTE))
    bracket = words.sign & shaped(typed.shapes, "([{")
    return bracket, bracket | (words.sign & quote & opening)


def _clauses(
    tokens: Tokens, typed: TypedWords, words: _Words, opens_text: tf.Tensor
) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
    """Return where sentences open, where clauses do, and where a long one may be cut."""
    bracket, leads_in = _leads_in(typed, words)
    trails = (words.sign & ~leads_in) | words.emotion
    last_solid, last_word = _last(~trails), _last(~words.idle)

    def after(ends: tf.Tensor) -> tf.Tensor:
        return ~trails & (_last(words.sign & ends) > last_solid)

    def worded(opens: tf.Tensor) -> tf.Tensor:
        """Let signs that would be a unit by themselves join what follows."""
        return opens & typed.opens & (last_word >= _last(opens | opens_text))

    ellipsis = after(shaped(typed.shapes, shape.ELLIPSIS))
    stop = after(shaped(typed.shapes, ".!?" + shape.STOP))
    sentences = worded(stop | (ellipsis & shaped(typed.shapes, shape.CAPITALISED)))
    sentences |= opens_text | (tokens.line_breaks > 1)
    thai = shaped(typed.shapes, shape.THAI_LIKE)
    pause = after(shaped(typed.shapes, ",;:-|)]}" + shape.DASH + shape.PAUSE))
    opening = bracket | words.contrast | (thai & ahead(thai, -1) & typed.spaced)
    clauses = sentences | worded(sentences | ellipsis | pause | opening | (tokens.line_breaks > 0))
    return sentences, clauses, typed.opens & ~trails & ~ahead(leads_in, -1)


def _cut(opens: tf.Tensor, allowed: tf.Tensor, typed: TypedWords, longest: int) -> tf.Tensor:
    """Cut each unit of more than `longest` tokens into about equal parts, at `allowed` tokens."""
    unit = _numbers(opens)
    halves = tf.where(shaped(typed.shapes, shape.UNSPACED), 1, 2)
    size, before = _over("sum", halves, unit), tf.cumsum(halves, exclusive=True)
    parts = (size - 1) // (2 * longest) + 1
    part = (before - _over("min", before, unit)) // ((size - 1) // parts + 1)
    return opens | (allowed & (part > take(part, tf.maximum(_last(allowed | opens), 0))))


def _in_scope(typed: TypedWords, words: _Words, sentences: tf.Tensor) -> tf.Tensor:
    cost = tf.where(shaped(typed.shapes, shape.UNSPACED), _CHARACTER_IN_SCOPE, _WORD_IN_SCOPE)
    cost *= tf.cast(typed.opens & ~words.idle & ~words.emotion, tf.int32)
    spent = tf.cumsum(cost)
    before_word = _over("min", spent - cost, _numbers(typed.opens))
    negation = _last(words.negation)
    near = before_word - take(spent, tf.maximum(negation, 0)) < _SCOPE
    return near & ~sentences & (negation >= _last(sentences))


def find_roles(tokens: Tokens, unit: str, language: str) -> tf.Tensor:
    """Return the int32 roles `[N]` of a batch's tokens, for one of `UNITS` and a code of `find_language`."""
    opens_text = tokens.opens_text
    if unit == "token":
        return tf.where(opens_text, OPENS_TEXT | OPENS_UNIT, OPENS_UNIT)
    typed = find_typed_words(tokens, language)
    words = _read_words(tokens, typed, language)
    sentences, clauses, may_cut = _clauses(tokens, typed, words, opens_text)
    negated = (ahead(words.negation, -1) & ~words.idle) | (words.after_verb & ahead(~words.idle, -1))
    if unit == "word":
        opens = typed.opens & (clauses | ~negated)
    else:
        opens = _cut(clauses, may_cut & ~negated, typed, _LONGEST_PHRASE)
        if unit == "sentence":
            opens = _cut(sentences, opens, typed, _LONGEST_SENTENCE)
    bits = {
        OPENS_TEXT: opens_text,
        OPENS_UNIT: opens,
        IN_SCOPE: _in_scope(typed, words, sentences),
        FILLER: words.filler,
    } | ({IDLE: words.idle} if unit == "word" else {})
    return tf.add_n([bit * tf.cast(flags, tf.int32) for bit, flags in bits.items()])


def has_role(roles: tf.Tensor, bit: int) -> tf.Tensor:
    """Say of each token whether it has a role."""
    return tf.bitwise.bitwise_and(roles, bit) > 0


def is_content(roles: tf.Tensor) -> tf.Tensor:
    """Say of each token whether a piece may rest on it."""
    return ~has_role(roles, FILLER)


def pool(scores: tf.Tensor, roles: tf.Tensor) -> tf.Tensor:
    """Give each token the mean of `scores [N]` over its unit."""
    return _over("mean", scores, _numbers(has_role(roles, OPENS_UNIT)))


def complete(mask: tf.Tensor, roles: tf.Tensor) -> tf.Tensor:
    """Make a `mask [N]` of whole units fit to read. It may leave a text with nothing.

    A token in a negation's scope brings all that lies back to the negation. Then pieces lose their idle edges,
    and those of filler alone are dropped.
    """
    index = tf.range(tf.size(roles))
    chain = _numbers(has_role(roles, OPENS_UNIT) & ~has_role(roles, IN_SCOPE))
    mask = index <= _over("max", tf.where(mask, index, -1), chain)
    piece = _numbers(~mask | ~ahead(mask, -1) | has_role(roles, OPENS_TEXT))
    solid = mask & ~has_role(roles, IDLE)
    first = _over("min", tf.where(solid, index, tf.size(roles)), piece)
    last = _over("max", tf.where(solid, index, -1), piece)
    return (first <= index) & (index <= last) & _any(is_content(roles), piece)
