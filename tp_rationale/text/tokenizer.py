"""Raw text to words with code-point offsets, in core TensorFlow ops.

The texts of a batch are laid end to end, and every rule is a comparison between a code point and its
neighbours. `Didn't` and `did n't` give the same two words.
"""

from collections.abc import Callable
from typing import NamedTuple

import tensorflow as tf

from tp_rationale.text import characters
from tp_rationale.text.characters import ALONE, APOSTROPHE, DIGIT, INVISIBLE, LETTER, MARK, SPACE, SYMBOL

MAX_BYTES = 4_000_000
"""The graph looks no further into one text."""
MAX_WORD_CHARACTERS = 100
"""A longer word keeps its offsets, and is looked up by its beginning."""
TAGS = ("<e1>", "</e1>", "<e2>", "</e2>")
_JOINER = 0x200D


class Tokens(NamedTuple):
    """The words of a batch, flat: `N` words of `B` texts."""

    words: tf.Tensor  # string [N], folded
    forms: tf.Tensor  # string [N], as typed, with a leading space after whitespace or at a text's start
    line_breaks: tf.Tensor  # int32 [N], how many lie between the word before and this one
    rows: tf.Tensor  # int32 [N], the text that each belongs to
    offsets: tf.Tensor  # int32 [N, 2]
    opens_sentence: tf.Tensor  # bool [N]
    follows_tag: (
        tf.Tensor
    )  # bool [N], an entity's tag or ignored text lies between the word before and this one
    distances: tf.Tensor  # int32 [N, 2], in words, to each entity; zeros without entities
    lengths: tf.Tensor  # int32 [B]
    truncated: tf.Tensor  # bool [B]
    bad_tags: tf.Tensor  # bool [B]


class Characters(NamedTuple):
    """The `P` code points of `B` texts, laid end to end. A space is added to each text."""

    splits: tf.Tensor  # int32 [B + 1], where each text begins
    points: tf.Tensor  # int32 [P]
    kind: tf.Tensor  # int32 [P], of `text.characters`
    folded: tf.Tensor  # int32 [P, FOLD_WIDTH]

    def rows(self, at: tf.Tensor) -> tf.Tensor:
        """Return the text that each of some places belongs to."""
        return tf.searchsorted(self.splits, at, side="right") - 1


def ahead(values: tf.Tensor, by: int) -> tf.Tensor:
    """Return for each place the value `by` places later (earlier if negative), or zero past an end."""
    padded = tf.pad(values, [[max(-by, 0), max(by, 0)]])
    return padded[by:] if by >= 0 else padded[:by]


def places(flags: tf.Tensor) -> tf.Tensor:
    """Return the int32 indices at which `flags [N]` is true."""
    return tf.cast(tf.where(flags)[:, 0], tf.int32)


def is_lettered(kind: tf.Tensor) -> tf.Tensor:
    """Say of each kind whether it is a digit, or a letter of a script that has spaces."""
    return (kind == LETTER) | (kind == DIGIT)


def _among(points: tf.Tensor, options: str) -> tf.Tensor:
    found = points == ord(options[0])
    for option in options[1:]:
        found |= points == ord(option)
    return found


def _spells(points: tf.Tensor, text: str) -> tf.Tensor:
    found = points == ord(text[0])
    for by, character in enumerate(text[1:], 1):
        found &= ahead(points, by) == ord(character)
    return found


def _look_up(points: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """Return each code point's kind `[N]` and its folded form `[N, FOLD_WIDTH]`."""
    distinct, back = tf.unique(points)
    firsts, kinds = characters.kind_ranges()
    kind = tf.gather(kinds, tf.searchsorted(firsts, distinct, side="right") - 1)
    changed, results = characters.fold_table()
    entry = tf.minimum(tf.searchsorted(changed, distinct), len(changed) - 1)
    itself = tf.pad(distinct[:, None], [[0, 0], [0, characters.FOLD_WIDTH - 1]])
    folded = tf.where((tf.gather(changed, entry) == distinct)[:, None], tf.gather(results, entry), itself)
    return tf.gather(kind, back), tf.gather(folded, back)


def decode(texts: tf.Tensor) -> Characters:
    """Return the characters of `texts [B]`. What is not UTF-8 becomes a replacement character."""
    cut = tf.strings.join([tf.strings.substr(texts, 0, MAX_BYTES), " "])
    splits, points = tf.raw_ops.UnicodeDecode(
        input=cut, input_encoding="UTF-8", errors="replace", Tsplits=tf.int32
    )
    return Characters(splits, points, *_look_up(points))


def _joins_previous(points: tf.Tensor, kind: tf.Tensor) -> tf.Tensor:
    """Say of each character (marks left out, `points` folded) whether it continues a word."""
    digit, apostrophe = kind == DIGIT, kind == APOSTROPHE
    wordlike = is_lettered(kind)
    after = ahead(points, 1)
    ends_after_one, ends_after_two = ~ahead(wordlike, 2), ~ahead(wordlike, 3)
    negation = _spells(points, "n't") & ends_after_two
    clitic = apostrophe & (
        (_among(after, "smdt") & ends_after_one)
        | ((_spells(after, "re") | _spells(after, "ve") | _spells(after, "ll")) & ends_after_two)
    )
    in_number = _among(points, ".,/") & ahead(digit, -1) & ahead(digit, 1)
    repeats = _among(points, ".-'") & (points == ahead(points, -1)) & ~clitic
    flag = (points >= 0x1F1E6) & (points <= 0x1F1FF)
    return (
        (wordlike & ahead(wordlike, -1) & ~negation)
        | ahead(negation, -1)
        | ahead(clitic, -1)
        | in_number
        | ahead(in_number, -1)
        | repeats
        | (flag & ahead(flag, -1))
    )


def find_words(text: Characters) -> tuple[tf.Tensor, tf.Tensor]:
    """Return the start and the end of each word among the code points."""
    _, points, kind, folded = text
    attaches = (kind == MARK) | (kind == INVISIBLE)
    bases = places(~attaches | ((kind == MARK) & (ahead(kind, -1) == SPACE)))
    base_kind = tf.gather(kind, bases)
    base_kind = tf.where(base_kind == MARK, ALONE, base_kind)
    joins = _joins_previous(tf.gather(folded[:, 0], bases), base_kind)
    symbol = base_kind == SYMBOL
    joins |= symbol & ahead(symbol, -1) & (tf.gather(ahead(points, -1), bases) == _JOINER)
    solid = base_kind != SPACE
    # Every text ends in a space, so a word's last character always has a next one.
    ends = tf.gather(bases, places(solid & ~ahead(joins, 1)) + 1)
    return tf.gather(bases, places(solid & ~joins)), ends


def within(starts: tf.Tensor, ends: tf.Tensor) -> tf.RaggedTensor:
    """Return the places of the code points by which each word is looked up."""
    return tf.ragged.range(starts, tf.minimum(ends, starts + MAX_WORD_CHARACTERS), row_splits_dtype=tf.int32)


def spell(inside: tf.RaggedTensor, text: Characters) -> tf.Tensor:
    """Return words in their folded form."""
    parts = tf.gather(text.folded, inside.values)
    used = (parts > 0) & (tf.gather(text.kind, inside.values) != INVISIBLE)[:, None]
    before = tf.pad(tf.cumsum(tf.reduce_sum(tf.cast(used, tf.int32), axis=1)), [[1, 0]])
    words = tf.raw_ops.UnicodeEncode(
        input_values=tf.gather_nd(parts, tf.where(used)),
        input_splits=tf.gather(before, inside.row_splits),
        output_encoding="UTF-8",
    )
    return tf.where(words == "''", '"', words)  # pre-split text writes a quote as `` or ''


def _as_typed(inside: tf.RaggedTensor, points: tf.Tensor, spaced: tf.Tensor) -> tf.Tensor:
    typed = tf.raw_ops.UnicodeEncode(
        input_values=tf.gather(points, inside.values), input_splits=inside.row_splits, output_encoding="UTF-8"
    )
    return tf.strings.join([tf.where(spaced, " ", ""), typed])


def _count_before(counts: tf.Tensor, starts: tf.Tensor) -> tf.Tensor:
    """Sum `counts` of the code points from each word's start back to the start of the word before."""
    so_far = tf.gather(tf.cumsum(tf.cast(counts, tf.int32)), starts)
    return so_far - ahead(so_far, -1)


def _line_breaks(points: tf.Tensor) -> tf.Tensor:
    breaks = _among(points, "\n\v\x85\u2028") | ((points == ord("\r")) & (ahead(points, 1) != ord("\n")))
    return tf.where(_among(points, "\f\u2029"), 2, tf.cast(breaks, tf.int32))


def _opens_sentence(first: tf.Tensor, size: tf.Tensor, position: tf.Tensor) -> tf.Tensor:
    """A sentence opens after a full stop, and at a heading such as `Smell:` or `S -`."""
    stop, after = _among(first, ".!?。؟।"), ahead(first, 1)
    heading = (after == ord(":")) | ((after == ord("-")) & (size == 1) & (first >= 97) & (first <= 122))
    last = ahead(position, 1) == 0
    return (position == 0) | (ahead(stop, -1) & ~stop) | (heading & ~last)


def _entities(
    tags: list[tf.Tensor], point_rows: tf.Tensor, starts: tf.Tensor, rows: tf.Tensor, texts: tf.Tensor
) -> tuple[tf.Tensor, tf.Tensor]:
    """Return each word's distances `[N, 2]` to the entities, and which texts' tags are bad `[B]`."""
    good = tf.ones([texts], tf.bool)
    next_words = []
    for tag in tags:
        at = places(tag)
        tag_rows = tf.gather(point_rows, at)
        good &= tf.math.unsorted_segment_sum(tf.ones_like(at), tag_rows, texts) == 1
        next_words.append(tf.searchsorted(starts, tf.math.unsorted_segment_max(at, tag_rows, texts)))
    first, first_end, second, second_end = next_words
    good &= (first < first_end) & (second < second_end) & ((first_end <= second) | (second_end <= first))
    index = tf.range(tf.size(starts))[:, None]
    opens = tf.gather(tf.stack([first, second], axis=1), rows)
    closes = tf.gather(tf.stack([first_end, second_end], axis=1), rows)
    return tf.minimum(index - opens, 0) + tf.maximum(index - closes + 1, 0), ~good


def _blanked(text: Characters, hidden: tf.Tensor) -> Characters:
    return text._replace(
        points=tf.where(hidden, ord(" "), text.points),
        kind=tf.where(hidden, SPACE, text.kind),
        folded=tf.where(hidden[:, None], ord(" "), text.folded),
    )


def tokenize(
    texts: tf.Tensor,
    max_length: int,
    entities: bool = False,
    hide: Callable[[Characters], tf.Tensor] | None = None,
) -> Tokens:
    """Split `texts [B]` into at most `max_length` words each.

    With `entities`, the tags are not words, and a text whose tags are bad gives no words. The code points that
    `hide` flags are read as if they had been deleted, except that the two sides of a gap never become one word.
    """
    count, text = tf.size(texts), decode(texts)
    tags = [_spells(text.points, tag) for tag in TAGS] if entities else []
    whitespace, passed_over = text.kind == SPACE, tf.zeros_like(text.points, tf.bool)
    if entities:
        for opens, tag in zip(tags, TAGS, strict=True):
            for by in range(len(tag)):
                passed_over |= ahead(opens, -by)
        text = text._replace(kind=tf.where(passed_over, SPACE, text.kind))
    if hide:
        hidden = hide(text)
        whitespace &= ~hidden
        passed_over |= hidden & (text.kind != SPACE) & (text.kind != INVISIBLE)
        text = _blanked(text, hidden)

    splits, points, kind, folded = text
    starts, ends = find_words(text)
    rows = text.rows(starts)
    first_words = tf.searchsorted(starts, splits)
    lengths = first_words[1:] - first_words[:-1]
    position = tf.range(tf.size(starts)) - tf.gather(first_words, rows)
    opens_sentence = _opens_sentence(tf.gather(folded[:, 0], starts), ends - starts, position)

    distances, bad_tags = tf.zeros([tf.size(starts), 2], tf.int32), tf.zeros([count], tf.bool)
    follows_tag = (
        _count_before(passed_over, starts) > 0 if entities or hide else tf.zeros_like(starts, tf.bool)
    )
    if entities:
        distances, bad_tags = _entities(tags, text.rows(tf.range(tf.size(points))), starts, rows, count)
        bad_tags &= lengths > 0
    spaced = (position == 0) | (_count_before(whitespace, starts) > 0)
    if hide:
        lettered = is_lettered(tf.gather(kind, starts))
        spaced |= lettered & ahead(lettered, -1) & (_count_before(hidden, starts) > 0)
    line_breaks = tf.where(position == 0, 0, _count_before(_line_breaks(points), starts))

    read = tf.where(bad_tags, 0, tf.minimum(lengths, max_length))
    kept = places(position < tf.gather(read, rows))
    starts, ends, rows = tf.gather(starts, kept), tf.gather(ends, kept), tf.gather(rows, kept)
    inside = within(starts, ends)
    return Tokens(
        words=spell(inside, text),
        forms=_as_typed(inside, points, tf.gather(spaced, kept)),
        line_breaks=tf.gather(line_breaks, kept),
        rows=rows,
        offsets=tf.stack([starts, ends], axis=1) - tf.gather(splits, rows)[:, None],
        opens_sentence=tf.gather(opens_sentence, kept),
        follows_tag=tf.gather(follows_tag, kept),
        distances=tf.gather(distances, kept),
        lengths=read,
        truncated=(lengths > max_length) | (tf.strings.length(texts) > MAX_BYTES),
        bad_tags=bad_tags,
    )
