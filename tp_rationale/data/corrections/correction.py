"""What a person says of one text, and what that makes of its row."""

import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from tp_rationale.data.corrections.typed import plain
from tp_rationale.examples import NO, ONLY, Example, Offsets, Question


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
