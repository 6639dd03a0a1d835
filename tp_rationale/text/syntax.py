"""What can be told of a text's syntax from its punctuation and its small words."""

from typing import NamedTuple

import tensorflow as tf

from tp_rationale.text import languages
from tp_rationale.text import typed_words as shape
from tp_rationale.text.flat import ahead, any_in, last_before, over, runs, take
from tp_rationale.text.tokenizer import Tokens
from tp_rationale.text.typed_words import TypedWords, find_typed_words, listed, shaped

_SCOPE, _WORD_IN_SCOPE, _CHARACTER_IN_SCOPE = 12, 4, 3  # three words, or four characters
_BEFORE_NUMBERS = ("art", "arts", "sec", "secs", "no", "ch", "ref", "reg", "par")


class WordClasses(NamedTuple):
    """What the typed word of each of `N` tokens is; all bool `[N]`."""

    sign: tf.Tensor  # one mark of punctuation
    emotion: tf.Tensor  # an emoji or an emoticon
    idle: tf.Tensor  # punctuation or a handle
    filler: tf.Tensor  # that, or a function word
    negation: tf.Tensor
    after_verb: tf.Tensor
    contrast: tf.Tensor
    conjunction: tf.Tensor


class Boundaries(NamedTuple):
    """What may begin at each of `N` tokens; all bool `[N]`."""

    sentence: tf.Tensor
    clause: tf.Tensor  # after a semicolon, a dash or an ellipsis, or at `but`
    pause: tf.Tensor  # after a comma or a colon, or at a bracket
    line: tf.Tensor
    word: tf.Tensor  # with the quotes and brackets that open before it


class Syntax(NamedTuple):
    """Of the `N` tokens of a batch."""

    typed: TypedWords
    words: WordClasses
    opens: Boundaries
    negated: tf.Tensor  # bool [N], it is a negation's own word, or a negation that follows its verb
    in_scope: tf.Tensor  # bool [N], a negation governs it


def _classes(tokens: Tokens, typed: TypedWords, language: str) -> WordClasses:
    lists = (
        languages.fillers,
        languages.negations,
        languages.negations_after_verb,
        languages.contrasts,
        languages.conjunctions,
    )
    _, folded, ids = tokens.spelling
    filler, negation, after_verb, contrast, conjunction = listed(
        folded, ids, *(words(language) for words in lists)
    )
    if pairs := languages.false_negations(language):
        own = tokens.words
        (false,) = listed(*tf.unique(tf.strings.join([own, ahead(own, 1)])), pairs)
        false &= ~ahead(typed.spaced, 1)
        negation &= ~false & ~ahead(false, -1)
    word = runs(typed.opens)
    spelt = shaped(typed.shapes, shape.LETTERS + shape.UNSPACED)
    emoji = shaped(typed.shapes, shape.EMOJI)
    leads = typed.opens & ahead(~typed.opens, 1) & ~spelt  # the sign that a longer word begins with
    sign = typed.opens & ~spelt & ~emoji & ~leads
    idle = sign | any_in(leads & shaped(typed.shapes, "@"), word)
    return WordClasses(
        sign=sign,
        emotion=emoji | any_in(leads & shaped(typed.shapes, ":;=<>^("), word),
        idle=idle,
        filler=idle | ~any_in((spelt & ~filler) | emoji | leads, word),
        negation=any_in(negation, word) & ~idle,
        after_verb=any_in(after_verb, word) & ~idle,
        contrast=contrast & typed.opens,
        conjunction=conjunction & typed.opens,
    )


def _leads_in(typed: TypedWords, words: WordClasses) -> tuple[tf.Tensor, tf.Tensor]:
    """Say which signs are opening brackets, and which are those or opening quotes."""
    quote = shaped(typed.shapes, "'\"" + shape.OPENING_QUOTE + shape.CLOSING_QUOTE)
    # Languages disagree on which quote opens, so the spaces decide where they can.
    spaced_after = ~ahead(~typed.spaced, 1)
    opening = tf.where(typed.spaced != spaced_after, typed.spaced, shaped(typed.shapes, shape.OPENING_QUOTE))
    bracket = words.sign & shaped(typed.shapes, "([{")
    return bracket, bracket | (words.sign & quote & opening)


def _boundaries(tokens: Tokens, typed: TypedWords, words: WordClasses) -> Boundaries:
    bracket, leads_in = _leads_in(typed, words)
    trails = (words.sign & ~leads_in) | words.emotion
    first = over("min", tf.range(tf.size(tokens.rows)), runs(tokens.opens_text))
    last_solid, last_word = tf.maximum(last_before(~trails), first - 1), last_before(~words.idle)

    def after(signs: str) -> tf.Tensor:
        return ~trails & (last_before(words.sign & shaped(typed.shapes, signs)) > last_solid)

    (cited,) = listed(*tokens.spelling[1:], _BEFORE_NUMBERS)
    cited &= shaped(typed.shapes, "A") & ~ahead(typed.spaced, 1)
    ellipsis, thai = after(shape.ELLIPSIS), shaped(typed.shapes, shape.THAI_LIKE)
    stop = after(".!?" + shape.STOP) | (ellipsis & shaped(typed.shapes, shape.CAPITALISED))
    stop &= ~(shaped(typed.shapes, "03") & ahead(cited, -2) & (tokens.line_breaks == 0))  # `Art. 4`, `No. 7`
    stop &= typed.opens & (last_word >= last_before(stop | tokens.opens_text))  # signs alone are no sentence
    clause = ellipsis | after(";-|" + shape.DASH) | words.contrast | (thai & ahead(thai, -1) & typed.spaced)
    return Boundaries(
        sentence=stop | tokens.opens_text | (tokens.line_breaks > 1),
        clause=clause & typed.opens,
        pause=(after(",:)]}" + shape.PAUSE) | bracket) & typed.opens,
        line=tokens.line_breaks > 0,
        word=typed.opens & ~trails & ~ahead(leads_in, -1),
    )


def _in_scope(typed: TypedWords, words: WordClasses, sentences: tf.Tensor) -> tf.Tensor:
    cost = tf.where(shaped(typed.shapes, shape.UNSPACED), _CHARACTER_IN_SCOPE, _WORD_IN_SCOPE)
    cost *= tf.cast(typed.opens & ~words.idle & ~words.emotion, tf.int32)
    spent = tf.cumsum(cost)
    before_word = over("min", spent - cost, runs(typed.opens))
    negation = last_before(words.negation)
    near = before_word - take(spent, tf.maximum(negation, 0)) < _SCOPE
    return near & ~sentences & (negation >= last_before(sentences))


def find_syntax(tokens: Tokens, language: str) -> Syntax:
    """Read a batch's tokens in the language of a code of `find_language`."""
    typed = find_typed_words(tokens, language)
    words = _classes(tokens, typed, language)
    opens = _boundaries(tokens, typed, words)
    negated = (ahead(words.negation, -1) & ~words.idle) | (words.after_verb & ahead(~words.idle, -1))
    negated &= ~(opens.sentence | opens.clause | opens.pause | opens.line)
    return Syntax(typed, words, opens, negated, _in_scope(typed, words, opens.sentence))
