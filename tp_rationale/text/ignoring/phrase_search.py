"""Finding a user's phrases among a text's words, with the same few ops for any number of them."""

import functools
from typing import NamedTuple

import numpy as np
import tensorflow as tf

from tp_rationale.text.characters import utf8
from tp_rationale.text.flat import ahead, encode, numbered, places, ranges, rank, take
from tp_rationale.text.tokenizer import LETTERED, Characters, Spelling, decode, find_words, spell
from tp_rationale.text.typed_words import listed

_FIRST_POINT = 0x10000
"""A run of words is compared as a string that has one code point for each word, counted from here."""


class Matches(NamedTuple):
    """`M` places where a phrase stands; all int32 `[M]`. They may overlap."""

    starts: tf.Tensor
    ends: tf.Tensor
    which: tf.Tensor  # into `distinct(phrases)`


@functools.cache
def words_of(phrases: tuple[str, ...]) -> list[tuple[str, ...]]:
    """Return the folded words of each phrase."""
    with tf.init_scope():
        text = decode(tf.constant(list(map(utf8, phrases))))
        starts, ends = find_words(text)
        spelling, firsts = spell(text, starts, ends), rank(text.splits, starts).numpy()
        words = take(spelling.folded, spelling.ids).numpy()
    return [tuple(word.decode() for word in own) for own in np.split(words, firsts[1:-1])]


def distinct(phrases: tuple[str, ...]) -> list[tuple[str, ...]]:
    """Return the phrases that differ to the tokenizer, as words."""
    return sorted(set(words_of(phrases)))


def _runs(words: Spelling, phrases: list[tuple[str, ...]]) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
    """Return the first word and the last of each run of `words` that is a phrase, and which one it is."""
    known = sorted({word for phrase in phrases for word in phrase})
    number = {word: place for place, word in enumerate(known)}
    lengths = sorted({len(phrase) for phrase in phrases})
    opens = np.zeros((len(known) + 1, len(lengths)), bool)
    for phrase in filter(None, phrases):
        opens[number[phrase[0]], lengths.index(len(phrase))] = True

    numbers = take(numbered(words.folded, known), words.ids)
    first, length = tf.unstack(tf.cast(tf.where(take(opens, numbers)), tf.int32), 2, axis=1)
    after = tf.minimum(first + take(lengths, length), tf.size(numbers))
    splits, tried = ranges(first, after)
    keys = encode(splits, take(numbers, tried) + _FIRST_POINT)
    which = numbered(keys, ["".join(chr(_FIRST_POINT + number[word]) for word in each) for each in phrases])
    found = places(which < len(phrases))
    return take(first, found), take(after, found) - 1, take(which, found)


def find_phrases(text: Characters, phrases: tuple[str, ...]) -> Matches:
    """Find whole words. `united` takes all of `@united`, `#united` and `United's`, and none of `united_fc`."""
    starts, ends = find_words(text)
    words = spell(text, starts, ends)
    first, last, which = _runs(words, distinct(phrases))

    sign, underscore, negation, possessive = listed(words.folded, words.ids, "@#", "_", ["n't"], ["'s"])
    lettered = take(LETTERED, take(text.sorts, starts))
    touches_next = ends == ahead(starts, 1)
    before_word, after_word = touches_next & ahead(lettered, 1), ahead(touches_next & lettered, -1)
    link = underscore & after_word & before_word
    goes_on = ahead(link, 1) | (touches_next & ahead(negation, 1))
    whole = ~take(ahead(link, -1), first) & ~take(goes_on, last)
    rows = text.rows(starts)
    kept = places(whole & (take(rows, first) == take(rows, last)))

    starts = tf.where(ahead(sign & touches_next & ~after_word, -1), ahead(starts, -1), starts)
    ends = tf.where(touches_next & ahead(possessive, 1), ahead(ends, 1), ends)
    return Matches(*(take(each, kept) for each in (take(starts, first), take(ends, last), which)))
