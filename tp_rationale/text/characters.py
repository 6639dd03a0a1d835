"""What each Unicode code point is to the tokenizer, and what it folds to."""

import functools
import unicodedata

import numpy as np

SPACE, LETTER, DIGIT, MARK, INVISIBLE, ALONE, SYMBOL, APOSTROPHE = range(8)
FOLD_WIDTH = 3
"""The most code points that one code point folds to."""

_UNSPACED_SCRIPTS = (
    (0x0E00, 0x0FFF),  # Thai, Lao, Tibetan
    (0x1000, 0x109F),  # Myanmar
    (0x1780, 0x17FF),  # Khmer
    (0x2E80, 0x312F),  # radicals, kana, Bopomofo
    (0x31F0, 0x9FFF),  # ideographs
    (0xF900, 0xFAFF),
    (0xFF66, 0xFF9D),  # half-width kana
    (0x1B000, 0x1B16F),
)
_SAME = dict.fromkeys("’‘`´ʼ＇", "'") | dict.fromkeys("“”„", '"') | dict.fromkeys("‐‑–—−", "-")
_MARKS_IN_USE = (0x0E33, 0x0EB3, 0xFF9E, 0xFF9F)  # letters to Unicode, but never apart from the one before
_TABLE_END = 0x20000  # above it are ideographs, then tags and selectors, then private use


def _kind(point: int) -> int:
    character = chr(point)
    category = unicodedata.category(character)
    if _SAME.get(character, character) == "'":
        return APOSTROPHE
    if category[0] == "Z" or category == "Cc" or point == 0x200B:
        return SPACE
    if category == "Cf" or 0xFE00 <= point <= 0xFE0F:
        return INVISIBLE
    if category[0] == "M" or point in _MARKS_IN_USE or 0x1F3FB <= point <= 0x1F3FF:  # or a skin tone
        return MARK
    if category == "Nd":
        return DIGIT
    if category[0] == "L":
        return ALONE if any(low <= point <= high for low, high in _UNSPACED_SCRIPTS) else LETTER
    return SYMBOL


def is_blank(text: str) -> bool:
    """Tell whether a text has nothing that the tokenizer would make a word of."""
    return all(_kind(ord(character)) in (SPACE, INVISIBLE) for character in text)


def fold(text: str) -> str:
    """Return the form in which words are compared: lower case, decomposed, with plain quotes."""
    if text.isascii():
        return text.lower().replace("`", "'")
    return "".join(_fold_character(character) for character in text)


def _fold_character(character: str) -> str:
    if character in _SAME:
        return _SAME[character]
    if "가" <= character <= "힣":  # Hangul syllables stay whole
        return character
    folded = unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", character).casefold())
    return folded if len(folded) <= FOLD_WIDTH and " " not in folded else character


@functools.cache
def kind_ranges() -> tuple[np.ndarray, np.ndarray]:
    """Return the first code point of each run of one kind, and the runs' kinds."""
    kinds = np.array([_kind(point) for point in range(_TABLE_END)])
    firsts = np.flatnonzero(np.diff(kinds, prepend=-1))
    return (
        np.append(firsts, [_TABLE_END, 0xE0000, 0xE1000]).astype(np.int32),
        np.append(kinds[firsts], [ALONE, INVISIBLE, SYMBOL]).astype(np.int32),
    )


@functools.cache
def fold_table() -> tuple[np.ndarray, np.ndarray]:
    """Return the code points that folding changes, and `[points, FOLD_WIDTH]` results padded with 0."""
    changed = {
        point: folded for point in range(_TABLE_END) if (folded := _fold_character(chr(point))) != chr(point)
    }
    results = [[ord(part) for part in folded.ljust(FOLD_WIDTH, "\0")] for folded in changed.values()]
    return np.array(list(changed), np.int32), np.array(results, np.int32)
