"""Raw text to words with code-point offsets, in core TensorFlow ops.

The texts of a batch are laid end to end, and every rule is a comparison between a code point and its
neighbours. `Didn't` and `did n't` give the same two words.
"""

import functools
import string
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import tensorflow as tf

from tp_rationale.text import characters
from tp_rationale.text.characters import (
    APOSTROPHE,
    BLANK,
    DIGIT,
    FLAG,
    INVISIBLE,
    JOINER,
    LETTER,
    MARK,
    NOTHING,
    SPACE,
    STOPS,
    SYMBOL,
    folding_to,
    of_kind,
)
from tp_rationale.text.entity_tags import distances, find_tags
from tp_rationale.text.flat import ahead, around, covered, encode, over, places, ranges, rank, runs, take
from tp_rationale.text.markup import without_markup

MAX_BYTES = 4_000_000
"""The graph looks no further into one text."""
MAX_WORD_CHARACTERS = 100
"""A longer word keeps its offsets, and is looked up by its beginning."""
LETTERED = of_kind(LETTER, DIGIT)
"""The digits, and the letters of scripts that have spaces."""

_NEGATION = [*map(folding_to, "n't"), ~LETTERED]
_CLITICS = [
    [of_kind(APOSTROPHE), *map(folding_to, rest), ~LETTERED] for rest in (["smdt"], ["rv", "e"], "ll")
]
_NUMBER = [of_kind(DIGIT), folding_to(".,/"), of_kind(DIGIT)]
_RULES = [
    *((run, 1, True) for run in (_NEGATION, *_CLITICS, _NUMBER)),
    (_NUMBER, 2, True),
    *((run, 0, False) for run in (_NEGATION, *_CLITICS)),
    *(([same, same], 1, True) for same in (LETTERED, *map(folding_to, ".-'" + FLAG))),
]
"""A run of characters, a place in it, and whether a word goes on there. The first rule that fits decides."""
_BEHIND, _AHEAD = 2, 3
_LONG_NUMBER = 7
_UNSEEN = r"[\x{640}\x{200e}\x{200f}\x{202a}-\x{202e}\x{2060}\x{2066}-\x{2069}]"


class Spelling(NamedTuple):
    """`N` words, of which `V` differ as typed."""

    typed: tf.Tensor  # string [V]
    folded: tf.Tensor  # string [V]
    ids: tf.Tensor  # int32 [N]


class Tokens(NamedTuple):
    """The words of a batch, flat: `N` words of `B` texts."""

    spelling: Spelling
    spaced: tf.Tensor  # bool [N], whitespace or the text's start precedes it
    line_breaks: tf.Tensor  # int32 [N], how many lie between the word before and this one
    rows: tf.Tensor  # int32 [N], the text that each belongs to
    offsets: tf.Tensor  # int32 [N, 2]
    opens_text: tf.Tensor  # bool [N]
    opens_sentence: tf.Tensor  # bool [N]
    follows_tag: tf.Tensor  # bool [N], markup, an entity's tag or ignored text lies just before it
    distances: tf.Tensor  # int32 [N, 2], in words, to each entity; zeros without entities
    lengths: tf.Tensor  # int32 [B]
    truncated: tf.Tensor  # bool [B]
    bad_tags: tf.Tensor  # bool [B]

    @property
    def words(self) -> tf.Tensor:
        """String `[N]`, folded."""
        return take(self.spelling.folded, self.spelling.ids)

    @property
    def forms(self) -> tf.Tensor:
        """String `[N]`, as typed, with a leading space where `spaced`."""
        return tf.strings.join([tf.where(self.spaced, " ", ""), take(self.spelling.typed, self.spelling.ids)])


class Characters(NamedTuple):
    """The `P` code points of `B` texts, laid end to end. A tab is added to each text, and no rule looks past it."""

    splits: tf.Tensor  # int32 [B + 1], where each text begins
    points: tf.Tensor  # int32 [P], as typed
    spelt: tf.Tensor  # int32 [P], as read
    markup: tf.Tensor  # bool [P]
    sorts: tf.Tensor  # int32 [P], of `text.characters`
    ids: tf.Tensor  # int32 [P], into `folded`
    folded: tf.Tensor  # int32 [distinct points, FOLD_WIDTH]

    def rows(self, at: tf.Tensor) -> tf.Tensor:
        """Return the text that each of some places belongs to."""
        return rank(at + 1, self.splits) - 1

    def without(self, hidden: tf.Tensor) -> "Characters":
        """Return the same with some code points read as spaces."""
        return self._replace(sorts=tf.where(hidden, BLANK, self.sorts))


def _hangul_composed(points: tf.Tensor) -> tf.Tensor:
    """Join Korean letters into syllables, as a Mac's file names and some exports do not."""
    at = places((points >= 0x1100) & (points <= 0x1112))
    first, vowel, last = (take(tf.pad(points, [[0, 2]]), at + step) for step in range(3))
    vowel, last = vowel - 0x1161, tf.where((last > 0x11A7) & (last <= 0x11C2), last - 0x11A7, 0)
    whole, longer = places((vowel >= 0) & (vowel < 21)), places((vowel >= 0) & (vowel < 21) & (last > 0))
    syllables = take(0xAC00 + ((first - 0x1100) * 21 + vowel) * 28 + last, whole)
    merged = tf.concat([take(at, whole) + 1, take(at, longer) + 2], 0)
    values = tf.concat([syllables, tf.fill(tf.shape(merged), NOTHING)], 0)
    return tf.tensor_scatter_nd_update(points, tf.concat([take(at, whole), merged], 0)[:, None], values)


def _long_numbers_by_shape(points: tf.Tensor) -> tf.Tensor:
    """Read the digits of a card, a telephone or an account as zeros. A hash of them could be undone by trying all."""
    at = places((points >= ord("0")) & (points <= ord("9")))
    gap, between = at - ahead(at, -1), take(points, tf.maximum(at - 1, 0))
    parted = (between == ord(".")) | (between == ord("-")) | (between == ord(" "))
    long = over("sum", tf.ones_like(at), runs((gap > 2) | ((gap == 2) & ~parted))) >= _LONG_NUMBER
    at = take(at, places(long))
    return tf.tensor_scatter_nd_update(points, at[:, None], tf.fill(tf.shape(at), ord("0")))


def decode(texts: tf.Tensor) -> Characters:
    """Return the characters of `texts [B]`. What is not UTF-8 becomes a replacement character."""
    cut = tf.strings.join([tf.strings.substr(texts, 0, MAX_BYTES), "\t"])
    splits, points = tf.raw_ops.UnicodeDecode(
        input=cut, input_encoding="UTF-8", errors="replace", Tsplits=tf.int32
    )
    spelt, markup = without_markup(cut, splits, points)
    distinct, ids = tf.unique(spelt := _long_numbers_by_shape(_hangul_composed(spelt)))
    lasts, sorts, folded = characters.table()
    entry = rank(distinct, lasts)
    folded = take(folded, entry)
    folded = tf.where(folded == characters.ITSELF, tf.expand_dims(distinct, 1), folded)
    return Characters(splits, points, spelt, markup, take(take(sorts, entry), ids), ids, folded)


def _joins_previous(sorts: tf.Tensor) -> tf.Tensor:
    """Say of each character whether it continues a word. All rules are tried at once: each is one bit."""
    offsets, bits = range(-_BEHIND, _AHEAD + 1), [1 << number for number in reversed(range(len(_RULES)))]
    allowed = np.full((len(offsets), len(LETTERED)), sum(bits), np.int32)
    for bit, (run, place, _) in zip(bits, _RULES, strict=True):
        for row, fits in enumerate(run, _BEHIND - place):
            allowed[row, ~fits] -= bit
    by_neighbour = [around(take(row, sorts), by) for row, by in zip(allowed, offsets, strict=True)]
    fitting = functools.reduce(tf.bitwise.bitwise_and, by_neighbour)
    joining = tf.bitwise.bitwise_and(
        fitting, sum(bit for bit, rule in zip(bits, _RULES, strict=True) if rule[2])
    )
    return joining > fitting - joining


def find_words(text: Characters) -> tuple[tf.Tensor, tf.Tensor]:
    """Return the start and the end of each word among the code points."""
    before = around(text.sorts, -1)
    lone_mark = take(of_kind(MARK), text.sorts) & take(of_kind(SPACE), before)
    bases = places(take(~of_kind(MARK, INVISIBLE), text.sorts) | lone_mark)
    sorts = take(text.sorts, bases)
    symbol, solid = take(of_kind(SYMBOL), sorts), take(~of_kind(SPACE), sorts)
    glued = symbol & around(symbol, -1) & (take(before, bases) == characters.sort_of(JOINER))
    apart = ~(_joins_previous(sorts) | glued)
    return take(bases, places(solid & apart)), take(bases, places(around(solid, -1) & apart))


def spell(text: Characters, starts: tf.Tensor, ends: tf.Tensor) -> Spelling:
    """Return some words as typed and folded."""
    ends = tf.minimum(ends, starts + MAX_WORD_CHARACTERS)
    splits, inside = ranges(starts, ends)
    typed, ids = tf.unique(encode(splits, take(text.spelt, inside)))
    last = (tf.math.unsorted_segment_max(each, ids, tf.size(typed)) for each in (starts, ends))
    splits, inside = ranges(*last)
    parts = tf.reshape(take(text.folded, take(text.ids, inside)), [-1])
    used = places(parts > 0)
    folded = encode(rank(splits * characters.FOLD_WIDTH, used), take(parts, used))
    typed = tf.strings.regex_replace(typed, _UNSEEN, "")
    return Spelling(typed, tf.where(folded == "''", '"', folded), ids)  # pre-split text has `` and ''


def _count_before(counts: tf.Tensor, starts: tf.Tensor) -> tf.Tensor:
    """Sum `counts` of the code points from each word's start back to the start of the word before."""
    so_far = take(tf.cumsum(tf.cast(counts, tf.int32)), starts)
    return so_far - ahead(so_far, -1)


def _line_breaks(sorts: tf.Tensor) -> tf.Tensor:
    counts = (folding_to("\n\r\v\x85\u2028") + 2 * folding_to("\f\u2029")).astype(np.int32)
    same = (sorts == characters.sort_of("\r")) & (around(sorts, 1) == characters.sort_of("\n"))
    return take(counts, sorts) - tf.cast(same, tf.int32)


def _opens_sentence(first: tf.Tensor, size: tf.Tensor, opens_text: tf.Tensor) -> tf.Tensor:
    """A sentence opens after a full stop, and at a heading such as `Smell:` or `S -`."""
    stop, after = take(folding_to(STOPS), first), around(tf.where(opens_text, BLANK, first), 1)
    initial = (size == 1) & take(folding_to(string.ascii_lowercase), first)
    heading = take(folding_to(":"), after) | (take(folding_to("-"), after) & initial)
    return opens_text | (around(stop, -1) & ~stop) | heading


def tokenize(
    texts: tf.Tensor,
    max_length: int | tf.Tensor,
    entities: bool = False,
    hide: Callable[[Characters], tf.Tensor] | None = None,
) -> Tokens:
    """Split `texts [B]` into at most `max_length` words each.

    With `entities`, the tags are not words, and a text whose tags are bad gives no words. The code points that
    `hide` flags are read as if they had been deleted, except that the two sides of a gap never become one word.
    """
    text = decode(texts)
    whitespace, passed_over = take(of_kind(SPACE), text.sorts), text.markup
    if entities:
        tags = find_tags(text.points)
        in_tags = covered(tags.starts, tags.ends, tf.size(text.points))
        text, passed_over = text.without(in_tags), passed_over | in_tags
    if hide:
        hidden = hide(text)
        whitespace &= ~hidden
        passed_over |= hidden & take(~of_kind(SPACE, INVISIBLE), text.sorts)
        text = text.without(hidden)

    starts, ends = find_words(text)
    rows, first = text.rows(starts), take(text.sorts, starts)
    first_words = rank(text.splits, starts)
    lengths = first_words[1:] - first_words[:-1]
    position = tf.range(tf.size(starts)) - take(first_words, rows)
    opens_text = position == 0
    opens_sentence = _opens_sentence(first, ends - starts, opens_text)

    read, bad_tags = tf.minimum(lengths, max_length), tf.zeros_like(lengths, tf.bool)
    if entities:
        to_entities, bad_tags = distances(tags, text.rows(tags.starts), starts, rows, tf.size(texts))
        bad_tags &= lengths > 0
        read = tf.where(bad_tags, 0, read)
    kept = places(position < take(read, rows))
    follows_tag = _count_before(passed_over, starts) > 0
    starts, ends, rows, opens_text = (take(each, kept) for each in (starts, ends, rows, opens_text))

    spaced = opens_text | (_count_before(whitespace, starts) > 0)
    if hide:
        lettered = take(LETTERED, take(first, kept))
        spaced |= lettered & around(lettered, -1) & (_count_before(hidden, starts) > 0)
    bounds = tf.stack([starts, ends], axis=1)
    return Tokens(
        spelling=spell(text, starts, ends),
        spaced=spaced,
        line_breaks=tf.where(opens_text, 0, _count_before(_line_breaks(text.sorts), starts)),
        rows=rows,
        offsets=bounds - tf.expand_dims(take(text.splits, rows), 1),
        opens_text=opens_text,
        opens_sentence=take(opens_sentence, kept),
        follows_tag=take(follows_tag, kept),
        distances=take(to_entities, kept) if entities else tf.zeros_like(bounds),
        lengths=read,
        truncated=(lengths > max_length) | (tf.strings.length(texts) > MAX_BYTES),
        bad_tags=bad_tags,
    )
