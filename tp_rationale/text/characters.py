"""What each Unicode code point is to the tokenizer, and what it folds to."""

import functools
import re
import string
import unicodedata
from collections.abc import Iterator, Sequence

import numpy as np

SPACE, LETTER, DIGIT, MARK, INVISIBLE, ALONE, SYMBOL, APOSTROPHE = range(8)
FOLD_WIDTH = 3
"""The most code points that one code point folds to."""

STOPS, JOINER, FLAG = ".!?。؟।", "\u200d", "\U0001f1e6"
"""`FLAG` stands for all 26 halves of a flag."""
_NAMED = string.ascii_lowercase + STOPS + JOINER + FLAG + "',/-:\n\r\v\f\x85\u2028\u2029"
_KINDS, _NAMES = np.divmod(np.arange((APOSTROPHE + 1) * (len(_NAMED) + 1)), len(_NAMED) + 1)
"""A code point's *sort* is all that a rule asks of it: its kind, and which of `_NAMED` it begins with when folded."""
BLANK = 0
"""The sort of a plain space."""
ITSELF = -1
NOTHING = 0x2060
"""An invisible code point. It fills the places of those that were merged into one, so that offsets hold."""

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
_OTHER_KEYBOARDS = {"İ": "i", "ı": "i", "ي": "ی", "ك": "ک"}
"""Turkish has a dotless i, which capitals and other keyboards lose. Arabic and Persian differ in two letters."""
_MARKS_IN_USE = (0x0E33, 0x0EB3, 0xFF9E, 0xFF9F)  # letters to Unicode, but never apart from the one before
_TABLE_END, _CHUNK_BYTES = 0x20000, 500_000
_ABOVE_TABLE = {0xDFFFF: ALONE, 0xE0FFF: INVISIBLE, 0x10FFFF: SYMBOL}
"""The last of the ideographs, of the tags and selectors, and of private use."""


def _kinds() -> np.ndarray:
    """Return the kind of each code point below `_TABLE_END`."""
    categories = np.array(list(map(unicodedata.category, map(chr, range(_TABLE_END)))), "U2")
    major, points = categories.astype("U1"), np.arange(_TABLE_END)

    def within(*bounds: tuple[int, int]) -> np.ndarray:
        return np.any([(low <= points) & (points <= high) for low, high in bounds], axis=0)

    rules = {
        APOSTROPHE: np.isin(points, [ord(each) for each in ("'", *_SAME) if _SAME.get(each, each) == "'"]),
        SPACE: (major == "Z") | (categories == "Cc") | (points == 0x200B),
        INVISIBLE: (categories == "Cf")
        | within((0xFE00, 0xFE0F), (0x640, 0x640)),  # the last stretches Arabic
        MARK: (major == "M") | np.isin(points, _MARKS_IN_USE) | within((0x1F3FB, 0x1F3FF)),  # or a skin tone
        DIGIT: categories == "Nd",
        ALONE: (major == "L") & within(*_UNSPACED_SCRIPTS),
        LETTER: major == "L",
    }
    return np.select(list(rules.values()), list(rules), SYMBOL)


def of_kind(*kinds: int) -> np.ndarray:
    """Say of each sort whether it is of one of some kinds."""
    return np.isin(_KINDS, kinds)


def folding_to(options: str) -> np.ndarray:
    """Say of each sort whether its folded form begins with one of some `_NAMED` characters."""
    return np.isin(_NAMES, [_NAMED.index(option) + 1 for option in options])


def sort_of(character: str) -> int:
    """Return a character's sort."""
    lasts, sorts, _ = table()
    return int(sorts[lasts.searchsorted(ord(character))])


def is_blank(text: str) -> bool:
    """Tell whether a text has nothing that the tokenizer would make a word of."""
    return all(_KINDS[sort_of(character)] in (SPACE, INVISIBLE) for character in set(text))


def fold(text: str) -> str:
    """Return the form in which words are compared: lower case, decomposed, with plain quotes."""
    if text.isascii():
        return text.lower().replace("`", "'")
    return "".join(_fold_character(character) for character in text)


def _fold_character(character: str) -> str:
    if same := _SAME.get(character) or _OTHER_KEYBOARDS.get(character):
        return same
    if "가" <= character <= "힣":  # Hangul syllables stay whole
        return character
    folded = unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", character).casefold())
    return folded if len(folded) <= FOLD_WIDTH and " " not in folded else character


@functools.cache
def table() -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the last of each run of like code points, its sort, and its folded form `[runs, FOLD_WIDTH]`.

    A folded form is padded with 0, and may be `ITSELF`. What is invisible folds to nothing.
    """
    points = np.append(np.arange(_TABLE_END), list(_ABOVE_TABLE))
    kinds = np.append(_kinds(), list(_ABOVE_TABLE.values()))
    folded = np.zeros((len(points), FOLD_WIDTH), int)
    folded[:, 0] = ITSELF
    for point, character in enumerate(map(chr, range(_TABLE_END))):
        if (parts := _fold_character(character)) != character:
            folded[point, : len(parts)] = list(map(ord, parts))
    names = np.zeros(points[-1] + 1, np.int8)
    names[list(map(ord, _NAMED))] = range(1, len(_NAMED) + 1)
    names[ord(FLAG) : ord(FLAG) + 26] = names[ord(FLAG)]
    sorts = kinds * (len(_NAMED) + 1) + names[np.where(folded[:, 0] == ITSELF, points, folded[:, 0])]
    folded[kinds == INVISIBLE] = 0
    lasts = np.diff(np.column_stack([sorts, folded]), axis=0, append=-2).any(axis=1)
    return points[lasts].astype(np.int32), sorts[lasts].astype(np.int32), folded[lasts].astype(np.int32)


_SURROGATE = re.compile("[\ud800-\udfff]")


def utf8(text: str) -> bytes:
    """Encode a text. A lone surrogate becomes one replacement character, so offsets still hold."""
    return _SURROGATE.sub("\ufffd", text).encode()


def chunks(texts: Sequence[str]) -> Iterator[list[bytes]]:
    """Encode texts, in batches that the tokenizer can hold."""
    chunk: list[bytes] = []
    size = 0
    for text in texts:
        chunk.append(utf8(text))
        size += len(chunk[-1])
        if size > _CHUNK_BYTES:
            yield chunk
            chunk, size = [], 0
    yield chunk
