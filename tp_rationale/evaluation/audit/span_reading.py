"""A rationale as a person reads it: typed words, negations and filler.

It shares the word lists with the model's units and none of their logic, so it can catch their mistakes.
"""

import functools
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from tp_rationale.text import languages
from tp_rationale.text.characters import fold

NEGATION_REACH = 3

_MARKS = "".join(chr(point) for point in range(0x300, 0x3100) if unicodedata.category(chr(point))[0] == "M")
_UNSPACED = "\u0e00-\u109f\u1780-\u17ff\u2e80-\u312f\u31f0-\u9fff\uf900-\ufaff\uff66-\uff9d"
_LETTERS = rf"(?:[^\W_{_UNSPACED}][{_MARKS}]*)+"
TYPED = re.compile(
    rf"(?P<sign>\B[@#])?(?P<word>{_LETTERS}(?:(?:['’`´-]|(?<=\d)[.,](?=\d)){_LETTERS})*|[^\W_][{_MARKS}]*)"
    r"|(?P<face>[:;=]['-]?(?:[()\[\]/|*]+|[DPOSdpos]\b)|</?3\b|\([:;]|[-^>;*]_+[-^<;*]|\^\^)"
    r"|(?P<stop>[.!?…。！？؟।]|\n\s*\n)|\S"
)


class SpanReading(NamedTuple):
    """What one text and its spans show."""

    cuts_word: bool
    has_negation: bool
    drops_negation: bool
    has_filler_piece: bool
    words: dict[str, bool]
    """Each word and sign of the text, with whether a span touches it anywhere."""


class SpanReader:
    """Reads rationales in one language."""

    def __init__(self, language: str) -> None:
        self._fillers, self._negations = languages.fillers(language), languages.negations(language)
        self._lookalikes = languages.false_negations(language)

    def read(self, text: str, spans: Sequence[tuple[int, int]]) -> SpanReading:
        """Return what is wrong with a text's spans."""
        covered = bytearray(len(text))
        for start, end in spans:
            covered[start:end] = b"\1" * (end - start)
        cut = negated = dropped = False
        reach = 0  # for how many more words a negation that was left out still governs
        words: dict[str, bool] = {}
        for found in TYPED.finditer(text):
            for part in (0, "sign") if found["sign"] else (0,):  # all handles have their sign in common
                word = _folded(found[part])
                words[word] = words.get(word, False) or 1 in covered[slice(*found.span(part))]
            if found["stop"]:
                reach = 0
            elif found["word"]:
                inside = covered[slice(*found.span("word"))]
                cut |= 0 in inside and 1 in inside
                dropped |= reach > 0 and 1 in inside
                reach -= 1
                if self._negates(found):
                    negated, reach = True, 0 if inside[-1] else NEGATION_REACH
        filler = any(all(map(self.is_filler, TYPED.finditer(text[start:end]))) for start, end in spans)
        return SpanReading(cut, negated, dropped, filler, words)

    def _negates(self, found: re.Match[str]) -> bool:
        word, start = _folded(found[0]), found.start()
        if not (word.endswith("n't") or word.partition("'")[0] in self._negations):
            return False
        return not {found.string[start - 1 : start + 1], found.string[start : start + 2]} & self._lookalikes

    def is_filler(self, found: re.Match[str]) -> bool:
        """Tell whether a match of `TYPED` is no evidence by itself."""
        if found["word"]:
            parts = _folded(found[0]).split("'")
            return found["sign"] == "@" or (self._fillers.issuperset(parts) and not self._negates(found))
        return not found["face"] and unicodedata.category(found[0][0]) != "So"  # an emoji says something


def language_of(texts: Iterable[str]) -> str:
    """Return the code of the language that texts are mostly in."""
    words = Counter(_folded(found[0]) for text in texts for found in TYPED.finditer(text, 0, 500))
    return languages.find_language(words)


_folded = functools.lru_cache(maxsize=50_000)(fold)
