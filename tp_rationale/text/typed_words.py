"""Which tokens were typed as one word: `won't`, `well-known`, `@handle`, a link, `:-)`.

Each token is written as one character, its *shape*, so that a regular expression can state the rules. The
shapes of letters and numbers are letters and digits, so `\\b` and `\\B` look at a neighbouring token.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import tensorflow as tf

from tp_rationale.text.flat import ahead, around, encode, numbered, places, take
from tp_rationale.text.languages import abbreviations
from tp_rationale.text.tokenizer import Tokens

EMOJI, ELLIPSIS, DASH, STOP, PAUSE, OPENING_QUOTE, CLOSING_QUOTE, HAN, KATAKANA, THAI, UNKNOWN = (
    "\x01\x02\x03\x04\x05\x06\x07\x08\x0e\x0f\x10"
)
_THAI_FIRST, _THAI_LAST = "\x11\x12"
THAI_LIKE = THAI + _THAI_FIRST + _THAI_LAST
UNSPACED = HAN + KATAKANA + THAI_LIKE
CAPITALISED = "AIJE"
LETTERS = CAPITALISED + "aiebhc03"

_SHAPES = {  # the first pattern that a token matches, as typed, gives its shape
    "h": r"(?i)https?|ftp|www|com|org",  # only these show a link
    "c": r"(?i)n['’‘`´ʼ＇]t|['’‘`´ʼ＇]\pL+",  # a clitic
    "I": "I",
    "E": "[DPOSX]",  # a letter that can be a mouth
    "e": "[dposx]",
    "J": r"\p{Lu}\pM*",
    "i": r"\p{Ll}\pM*",
    "3": "3+",
    "0": r"\p{Nd}.*",
    _THAI_FIRST: "[เ-ไເ-ໄ]",  # vowels that are written before their consonant
    _THAI_LAST: "[ะาๅๆະາໆ་].*",
    THAI: r"[^\PL\x00-\x{dff}\x{10a0}-\x{177f}\x{1800}-\x{10ffff}].*",  # to Myanmar, and Khmer
    KATAKANA: r"[\p{Katakana}ーｰ].*",
    HAN: r"[\p{Han}\p{Hiragana}\p{Bopomofo}].*",
    "A": r"\p{Lu}.*",
    "a": r"[\pL\pN].*",
    ELLIPSIS: r"\.\.+|…",
    DASH: "--+|[—―]",
    "-": "[‐‑–−·・־׳״]",
    "'": "[’´ʼ＇`]",
    STOP: "[。｡！？．؟۔।॥።။។։།‼⁇⁈⁉].*",
    OPENING_QUOTE: r"``|[\p{Pi}„‚]",
    CLOSING_QUOTE: r"''+|\p{Pf}",
    "(": r"[^\P{Ps}\[{]|[¿¡]",
    ")": r"[^\P{Pe}\]}]",
    "$": r"\p{Sc}",
    "%": "[％‰°]",
    "": "[!-~]",  # any other ASCII sign is its own shape
    PAUSE: r"\p{Po}.*",
    EMOJI: r"[^\P{So}©®™\x{fffd}].*|[\x{1f000}-\x{1faff}].*",
    UNKNOWN: "(?s).*",
}
_PART = "[AIJEaiebhc03]+"
_LINK_END = "[AIJEaiebhc03/=_#]"
_MOUTH = r"(?:\)+|\(+|[\]\[/\\|*$@Ee3])"
_WORD = "|".join(
    [
        rf"h(?:://|\.)[!-~]*{_LINK_END}",
        rf"{_PART}(?:[-._+]+{_PART})*@{_PART}(?:[-.]{_PART})+",
        rf"\B[@#]_*{_PART}(?:_+{_PART})*_*(?: ?c)?",
        rf">?[:;=]['^-]?{_MOUTH}(?: |$)|>?[:;=]['^-]?(?:\)+|\(+)\B|[:;=]-?[Ee]\b",
        r"\B</?3\b|\^[_.-]*\^|[->;*]_+[-<;*]|>\.?<|-\.-|\B\(-?[:;](?: |$)",
        r"[IJEie](?:\.[IJEie])+\b\.?|[JE]\.\B|b ?\.\B",
        rf"(?:\B[-+.]\$?[03]|\$[03]|_*{_PART})"
        rf"(?:(?:[-'/&]|[_*]+){_PART}|\.[aiebh03]|:[03]| ?c|%|\$\B|[+#]+\B)*",
        f"{KATAKANA}+|{_THAI_FIRST}?{THAI}{_THAI_LAST}*",
        "[^ ]",
    ]
)


class TypedWords(NamedTuple):
    """What each of `N` tokens is, as typed."""

    shapes: tf.Tensor  # int32 [N]
    spaced: tf.Tensor  # bool [N], whitespace or the text's start precedes it
    opens: tf.Tensor  # bool [N], it is the first token of a typed word


def shaped(shapes: tf.Tensor, options: str) -> tf.Tensor:
    """Say of each shape whether it is one of `options`."""
    return take(np.isin(np.arange(128), list(options.encode())), shapes)


def listed(words: tf.Tensor, ids: tf.Tensor, *lists: Iterable[str]) -> list[tf.Tensor]:
    """Say for each list which of `words[ids]` are in it."""
    sets = [set(entries) for entries in lists]
    known = sorted(set().union(*sets))
    numbers = take(numbered(words, known), ids)
    return [take(np.array([word in entries for word in known] + [False]), numbers) for entries in sets]


def _find_shapes(typed: tf.Tensor) -> tf.Tensor:
    bare = tf.strings.regex_replace(typed, r"\p{Cf}", "")
    matches = tf.stack([tf.strings.regex_full_match(bare, pattern) for pattern in _SHAPES.values()], axis=1)
    shapes = take([ord(shape or "\0") for shape in _SHAPES], tf.argmax(matches, axis=1))
    first_bytes = tf.squeeze(tf.io.decode_raw(bare, tf.uint8, fixed_length=1), 1)
    return tf.where(shapes > 0, shapes, tf.cast(first_bytes, tf.int32))


def find_typed_words(tokens: Tokens, language: str) -> TypedWords:
    """Group a batch's tokens into typed words."""
    typed, folded, ids = tokens.spelling
    (abbreviation,) = listed(folded, ids, abbreviations(language))
    shapes = tf.where(abbreviation, ord("b"), take(_find_shapes(typed), ids))
    letters = shaped(shapes, LETTERS.replace("c", ""))
    # One space can lie inside a word (`wo n't`), and two cannot.
    apart = (
        tokens.opens_text | (tokens.line_breaks > 0) | (tokens.follows_tag & letters & around(letters, -1))
    )
    gaps = [tf.where(gap, ord(" "), 0) for gap in (apart, apart | tokens.spaced)]
    line = tf.reshape(tf.stack([*gaps, shapes], axis=1), [-1])
    line = take(line, places(line > 0))
    marked = tf.strings.regex_replace(encode([0, tf.size(line)], line), _WORD, "\x7f\\0")
    marked = tf.cast(tf.squeeze(tf.io.decode_raw(marked, tf.uint8), 0), tf.int32)
    mark = marked == 0x7F
    return TypedWords(shapes, tokens.spaced, take(ahead(mark, -1), places(~mark & (marked != ord(" ")))))
