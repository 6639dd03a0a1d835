"""What people type into one cell: tags, phrases of evidence, and words to ignore."""

import re
import unicodedata
from collections.abc import Collection, Iterator
from itertools import product
from typing import Any, Literal

from tp_rationale.data import tags
from tp_rationale.data.cells import as_text, is_compound
from tp_rationale.data.corrections.fields import NO_TAGS
from tp_rationale.data.labels import label_key, tidy
from tp_rationale.data.rationales import locate

_SEPARATORS = (r"[\r\n]", r"\|", ";", r",|…|\.{3}")
"""The surest first."""
_QUOTES = "\"'“”„‘’«» "
_PLAIN = str.maketrans("“”„‘’–—", '"""\'\'--')
"""What a word processor makes of punctuation, undone. Offsets stay as they are."""
_FORMS: tuple[Literal["NFC", "NFD"] | None, ...] = (None, "NFC", "NFD")
_SHRUG = re.compile(r"[?.\-–—]+|#?n/a")


def plain(text: str) -> str:
    """Return a text without what a word processor, or copying and pasting, does to it unseen."""
    return tidy(text).translate(_PLAIN).replace("…", "...")


def is_shrug(answer: str) -> bool:
    """Tell whether this is what a person writes in place of an answer."""
    return _SHRUG.fullmatch(label_key(answer)) is not None


def is_filled(cell: Any) -> bool:
    """Tell whether a cell says anything. An empty list does."""
    return is_compound(cell) or bool(tidy(as_text(cell)))


def unfolded(cell: Any) -> Any:
    """Return the list or the object that a cell spells out, or else the cell."""
    return tags.written_out(cell) if isinstance(cell, str) else cell


def listed_tags(cell: Any, known: Collection[str]) -> list[str]:
    """Return the tags in a cell. `known` are the keys of those whose names must not be split."""
    if is_compound(cell):
        return [tag for item in cell if (tag := tidy(as_text(item)))]
    if label_key(written := as_text(cell)) in {NO_TAGS, NO_TAGS.strip("()"), "-"} - set(known):
        return []
    found: list[str] = []
    for part in (part for line in written.splitlines() for part in _between_names(line, known)):
        pieces = tags.known_parts(part, known)
        found += pieces if all(label_key(piece) in known for piece in pieces) else tags.parts(part, ",")
    return found


def _between_names(line: str, known: Collection[str]) -> Iterator[str]:
    """Split a line at each `|` and `;` that is not inside a known name. The longest name wins."""
    start, ends = 0, [found.start() for found in re.finditer(r"[|;]|$", line)]
    while ends := [end for end in ends if end >= start]:
        end = max((end for end in ends if label_key(line[start:end]) in known), default=ends[0])
        yield line[start:end].strip()
        start = end + 1


def named_line(line: str, known: Collection[str]) -> tuple[str | None, str]:
    """Return the key of the `known` name that stands before a colon, if any does, and the rest of the line."""
    for colon in reversed(list(re.finditer(":", line))):
        if (key := label_key(line[: colon.start()])) and key in known:
            return key, line[colon.end() :]
    return None, line


def is_punctuation(word: str) -> bool:
    """Tell whether this is one mark of punctuation. To ignore a dash is to ignore every hyphen."""
    return len(word) == 1 and unicodedata.category(word).startswith("P")


def phrases(cell: str, text: str, level: int = 0) -> Iterator[tuple[str, tuple[int, int] | None]]:
    """Yield each phrase with its place in the text, or None. Only what the text does not have whole is split."""
    if not cell.strip(_QUOTES):
        return
    for spelling, form in product((cell.strip(), cell.strip().strip(_QUOTES)), _FORMS):
        try:
            sought = unicodedata.normalize(form, spelling) if form else spelling
            yield spelling, locate(sought.translate(_PLAIN), text.translate(_PLAIN))
        except ValueError:
            continue
        return
    if level == len(_SEPARATORS):
        yield spelling, None
        return
    for part in re.split(_SEPARATORS[level], cell):
        yield from phrases(part, text, level + 1)


def listed_words(cell: Any, text: str) -> list[str]:
    """Return the words and phrases in a cell. Each line is one, or else a list, whether or not the text has them."""
    if is_compound(cell := unfolded(cell)):
        return [word for item in cell if (word := tidy(as_text(item)))]
    lines = re.split(r"[|\r\n]", as_text(cell))
    return [tidy(phrase).strip(_QUOTES) for line in lines for phrase, _ in phrases(line, text)]
