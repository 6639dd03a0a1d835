"""What a person says of one text, how they type it into a cell, and what that makes of its row."""

import re
import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import product
from typing import Any, Literal, NamedTuple

from tp_rationale.data import tags
from tp_rationale.data.cells import as_text, is_compound
from tp_rationale.data.labels import label_key, tidy
from tp_rationale.data.rationales import locate
from tp_rationale.examples import NO, ONLY, Example, Offsets, Question
from tp_rationale.reports.field_names import NO_TAGS


class Saving(NamedTuple):
    """Who saved a line from the page, and when."""

    name: str
    time: str
    """In ISO 8601 and UTC, so that a later one sorts later."""
    sitting: str
    """The person's work on one page. Each file that they save holds all of it so far."""


@dataclass
class Correction:
    """A line of a file, or all the lines about one text. A target that it does not name stays as it is."""

    text: str
    """As the data spells it, if the data has it."""
    place: str
    answers: dict[str, str | float] = field(default_factory=dict)
    lists_tags: bool = False
    """Whether a tag that is not among the answers is absent."""
    marks: dict[str, Offsets] = field(default_factory=dict)
    """An empty one removes the row's marks."""
    ignore: list[str] = field(default_factory=list)
    saving: Saving | None = None
    group: str = ""
    """Its cell in the group column, if the file has that."""
    disputed: bool = False
    """Whether an answer was left out because people disagree on it."""

    def stated(self, questions: Sequence[Question]) -> dict[str, str | float]:
        """Return the answers, with the absent tags spelt out."""
        return {q.name: NO for q in questions if q.kind == "tag" and self.lists_tags} | self.answers

    def as_line(self) -> dict[str, Any]:
        """Return it as a line of a corrections file."""
        line: dict[str, Any] = {"text": self.text}
        if self.answers:
            line |= {"label": self.answers[ONLY]} if ONLY in self.answers else {"targets": self.answers}
        if self.marks:
            line["rationale"] = self.marks.get(ONLY, self.marks)
        return line | ({"ignore": self.ignore} if self.ignore else {})


def unanswered(text: str, questions: Sequence[Question]) -> Example:
    """Return the row of a new text."""
    return Example(text, answers=None if questions[0].name == ONLY else {q.name: None for q in questions})


def corrected(row: Example, correction: Correction, questions: Mapping[str, Question]) -> Example:
    """Return a row with a correction's answers and marks. Its own marks go with the class that they spoke for."""
    answers = correction.answers
    stale = {name for name, answer in answers.items() if questions[name].kind != "rating"}
    stale = {name for name in stale if answers[name] != row.answer(questions[name])}
    own = {ONLY: row.rationale} if row.answers is None else row.marks or {}
    new = {name: moved(spans, correction.text, row.text) for name, spans in correction.marks.items()}
    marks = {
        name: spans for name, spans in ({k: own[k] for k in own if k not in stale} | new).items() if spans
    }
    if row.answers is not None:
        every = (dict(row.answers) | answers).items()
        present = {
            name: a for name, a in every if a != NO or name not in questions or questions[name].kind != "tag"
        }
        return replace(row, answers=present, marks=marks or None)
    row, answer = replace(row, rationale=marks.get(ONLY)), answers.get(ONLY)
    if answer is None or answer == row.answer(questions[ONLY]):
        return row
    return replace(row, label=answer) if isinstance(answer, str) else replace(row, label=None, value=answer)


def moved(spans: Offsets, text: str, copy: str) -> Offsets:
    """Return a text's spans in a copy of it that differs in case, spacing or the form of accents and quotes."""
    if text == copy:
        return spans
    found = []
    for start, end in spans:
        first, last = (_letters(text[:offset]) for offset in (start, end))
        starts = bisect_right(range(len(copy) + 1), first, key=lambda offset: _letters(copy[:offset])) - 1
        ends = bisect_left(range(len(copy) + 1), last, key=lambda offset: _letters(copy[:offset]))
        if starts < ends:
            found.append((starts, ends))
    return tuple(found)


def _letters(text: str) -> int:
    """Count what copies of a text have equally many of."""
    return len("".join(unicodedata.normalize("NFD", plain(text)).casefold().split()))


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
