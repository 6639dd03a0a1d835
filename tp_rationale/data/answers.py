"""From the cells of label columns to questions and each row's answers. Only here is a question's kind chosen."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

from tp_rationale import limits
from tp_rationale.data import tags
from tp_rationale.data.cells import as_number, as_rating
from tp_rationale.data.labels import label_key, merge_spellings
from tp_rationale.data.table import VALUE_NAMES, name_rank
from tp_rationale.data.tags import Cell
from tp_rationale.errors import RationaleError, UsageError
from tp_rationale.examples import NO, ONLY, YES, Question, Schema
from tp_rationale.messages import Notify, counted, listed, quoted
from tp_rationale.settings.data_settings import DataSettings

Answers = dict[str, str | float | None]

BLANK = "no label"
_MOST_CODES = 20


class _Column(NamedTuple):
    """A label column that has been read: for each row its answers, or why it has none."""

    questions: list[Question]
    rows: list[Answers | str]


def only_question(settings: DataSettings) -> Question:
    """Return the question of data that has one ordinary label."""
    return Question(ONLY, "rating" if settings.task == "regression" else "classes")


def are_several(questions: Sequence[Question] | Schema) -> bool:
    """Tell whether rows hold `answers`, and not one label or value."""
    return any(question.name != ONLY for question in questions)


@dataclass
class AnswerReader:
    """Reads the label columns of one source. With `expected`, they answer those questions, in that spelling."""

    source: str
    settings: DataSettings
    expected: Schema
    notify: Notify
    warn: Notify

    def read(self, cells: dict[str, list[Any]]) -> tuple[list[Question], list[Answers | str]]:
        """Return the questions, and for each row its answers or why it has none."""
        columns = tags.spread(cells, self.expected, self.settings.tag_separator)
        if not self.expected or all(Question(name, "tag") in self.expected for name in columns):
            columns = tags.ticked(columns)
        several = are_several(self.expected) if self.expected else len(columns) > 1
        if len(columns) > 1 and not several:
            raise UsageError(
                f"One label a row is expected, but {self.source} gives {listed([quoted(c) for c in columns])}. "
                "Name one column with --label-column."
            )
        read = self._as_expected(columns) if self.expected else self._as_found(columns)
        if not several:
            return read[0]
        questions = list(self.expected or dict.fromkeys(q for column in read for q in column.questions))
        for name, count in Counter(question.name for question in questions).items():
            if count > 1:
                raise UsageError(
                    f"{quoted(name)} is both a tag and a column of {self.source}. Rename the column."
                )
        unasked = set(questions).difference(*(column.questions for column in read))
        if missing := [question.name for question in questions if question in unasked]:
            self.warn(f"{self.source} has no answers for {listed([quoted(name) for name in missing])}.")
        rows = zip(*(column.rows for column in read), strict=True)
        return questions, [_merged(row, read, missing) for row in rows]

    def _as_found(self, columns: dict[str, list[Cell]]) -> list[_Column]:
        several = len(columns) > 1
        ratings = self._rating_columns(columns)
        for name in [name for name in columns if name not in ratings]:
            columns[name] = self._split_joined(name, columns[name])
        lists = [name for name, cells in columns.items() if name not in ratings and self._lists(name, cells)]
        flags = [name for name, cells in columns.items() if name not in ratings and tags.are_flags(cells)]
        are_tags = several and len({*lists, *flags}) == len(columns)
        read = []
        for name, cells in columns.items():
            kind: str = "rating" if name in ratings else "tag" if are_tags else "classes"
            question = Question(name if several else ONLY, kind)
            read.append(self._tags(name, cells, []) if name in lists else self._one(name, cells, question))
        if several and not are_tags:
            words = {"rating": "a rating", "classes": "classes", "tag": "tags"}
            kinds = [
                f"{quoted(n)} as {words[c.questions[0].kind]}" for n, c in zip(columns, read, strict=True)
            ]
            has_numbers = ratings or any(_share_of_numbers(cells) > 0.8 for cells in columns.values())
            self.notify(
                f"{self.source}: read {listed(kinds, 20)}."
                + (" To say which are ratings, use --set rating_columns=A,B or none." if has_numbers else "")
            )
        elif are_tags or lists:
            self.notify(
                f"{self.source}: the labels are {counted(sum(len(c.questions) for c in read), 'tag')}."
            )
        return read

    def _lists(self, name: str, cells: list[Cell]) -> bool:
        """Tell whether a column lists tags. Labelling tools also write an empty list for a text not yet seen."""
        if (found := tags.are_lists(cells)) or () not in cells or not any(cells):
            return found
        if self.settings.tag_separator is None and not self.settings.blank_label:
            self.warn(
                f"No list in {quoted(name)} of {self.source} has two values, so the column was read as one label, "
                f"and {counted(cells.count(()), 'empty list')} as unlabelled. If they are tags, and an empty list "
                "says that none applies, use --set tag_separator=,"
            )
        return self.settings.tag_separator not in (None, "none")

    def _as_expected(self, columns: dict[str, list[Cell]]) -> list[_Column]:
        asked = {label_key(question.name): question for question in self.expected}
        own = {name: asked.get(ONLY) or asked.get(label_key(name)) for name in columns}
        known = [q.name for q in self.expected if q.kind == "tag" and q not in own.values()]
        keys, separator = set(map(label_key, known)), self.settings.tag_separator

        @cache
        def split(cell: Cell) -> Cell:
            if not cell or not isinstance(cell, str) or separator == "none":
                return cell
            return tags.parts(cell, separator) if separator else tags.known_parts(cell, keys)

        read = []
        for name, cells in columns.items():
            if question := own[name]:
                read.append(self._one(name, cells, question))
            elif known and (len(columns) == 1 or not tags.are_flags(cells)):
                read.append(self._tags(name, list(map(split, cells)), known))
            elif any(own.values()):
                self.warn(f"Ignored column {quoted(name)} of {self.source}: no target has that name.")
        if not read:
            raise UsageError(
                f"{self.source} needs a label column for one of {listed([quoted(q.name) for q in self.expected])}, "
                f"but gives {listed([quoted(name) for name in columns])}. Name the columns as the targets are named."
            )
        return read

    def _rating_columns(self, columns: dict[str, list[Cell]]) -> set[str]:
        told = self.settings.rating_columns
        if told is None:
            if only_question(self.settings).kind == "rating":
                return set(columns)
            return {name for name, cells in columns.items() if len(columns) > 1 and _are_ratings(name, cells)}
        by_key = {label_key(name): name for name in columns}
        if len(columns) == 1 or not by_key.keys() >= set(map(label_key, told)):
            raise UsageError(
                f"rating_columns chooses among several label columns, and those of {self.source} are "
                f"{listed([quoted(name) for name in columns], 20)}. For one column, use --set task=regression."
            )
        return {by_key[label_key(name)] for name in told}

    def _split_joined(self, name: str, cells: list[Cell]) -> list[Cell]:
        separator = self.settings.tag_separator
        written = Counter(cell for cell in cells if isinstance(cell, str) and cell)
        if separator is None:
            separator, are_tags = tags.likeliest_separator(written)
            if separator is None:
                return cells
            example = quoted(next(cell for cell in written if len(tags.parts(cell, separator)) > 1))
            start = f"{self.source}: cells of {quoted(name)} such as {example} were read as"
            if not are_tags:
                self.notify(f"{start} one class. If they are tags, use --set 'tag_separator={separator}'.")
                return cells
            self.notify(
                f"{start} tags joined by '{separator}'. If each is one class, use --set tag_separator=none."
            )
        if separator == "none":
            return cells
        split: dict[Cell, Cell] = {cell: tags.parts(cell, separator) for cell in written}
        return [split.get(cell, cell) for cell in cells]

    def _one(self, name: str, cells: list[Cell], question: Question) -> _Column:
        """Read a column that answers one question."""
        blank = self.settings.blank_label or ""
        values = [
            cell if isinstance(cell, str) else "".join(cell) if len(cell) < 2 else None for cell in cells
        ]
        written = [value for value in values if value]
        meanings: Mapping[str, str | float | None]
        if question.kind == "rating":
            meanings = {value: as_rating(value) for value in set(written)}
            fault = "no plain number as the label"
        elif question.kind == "tag":
            meanings = {value: tags.flag(value) for value in set(written)}
            fault = "neither yes nor no as a tag"
            if blank or (written and NO not in meanings.values() and "" in values):
                meanings = {**meanings, "": NO}
                self.notify(f"{self.source}: a blank in {quoted(name)} was read as an absent tag.")
        else:
            values = [blank if value == "" else value for value in values]
            meanings = self._spellings(name, filter(None, values), self.expected.get(question, ()))
            fault = BLANK
        answers: dict[str | None, Answers | str] = {None: "several values in place of one label", "": BLANK}
        for value, meaning in meanings.items():
            is_absent = question.kind == "tag" and meaning == NO
            answers[value] = fault if meaning is None else {} if is_absent else {question.name: meaning}
        rows = [answers[value] for value in values]
        odd = [quoted(c) for c, row in zip(cells, rows, strict=True) if isinstance(row, str) and row != BLANK]
        if odd and question.name != ONLY:
            self.warn(
                f"Counted {counted(len(odd), 'cell')} of {quoted(name)} in {self.source} as missing, such as "
                f"{listed(list(dict.fromkeys(odd)))}."
            )
        return _Column([question], rows)

    def _tags(self, name: str, cells: list[Cell], known: list[str]) -> _Column:
        """Read a column that lists the tags that are present."""
        lists = [(cell,) if cell and isinstance(cell, str) else cell for cell in cells]
        spelling = self._spellings(name, (tag for cell in lists for tag in cell), known)
        answers: dict[Cell, Answers | str] = {
            cell: {spelling[tag]: YES for tag in cell} for cell in set(lists)
        }
        answers[""] = {} if self.settings.blank_label else BLANK
        found = known or sorted(set(spelling.values()))
        return _Column([Question(tag, "tag") for tag in found], [answers[cell] for cell in lists])

    def _spellings(self, name: str, labels: Any, known: Sequence[str]) -> dict[str, str]:
        merged = merge_spellings(labels, known, self.warn)
        if (count := len(set(merged.values()))) > limits.MAX_CLASSES:
            raise RationaleError(
                f"There may be {limits.MAX_CLASSES:,} classes or tags, but column {quoted(name)} of {self.source} "
                f"has {count:,}. Choose another with --label-column, merge rare ones, or, for ratings, use "
                "--set task=regression."
            )
        return merged


def _merged(row: Sequence[Answers | str], columns: list[_Column], missing: list[str]) -> Answers | str:
    if all(isinstance(given, str) for given in row):
        return next((given for given in row if given != BLANK), BLANK)
    answers: Answers = dict.fromkeys(missing)
    for given, column in zip(row, columns, strict=True):
        if isinstance(given, str):
            answers = dict.fromkeys(question.name for question in column.questions) | answers
        else:
            answers |= given
    return answers


def _share_of_numbers(cells: list[Cell]) -> float:
    """Return the share of the filled cells that are numbers. `1 - Poor` is one only beside a bare number."""
    counts = Counter(cell if isinstance(cell, str) else "|".join(cell) for cell in cells if cell)
    if all(as_number(cell) is None for cell in counts):
        return 0
    return sum(n for cell, n in counts.items() if as_rating(cell) is not None) / counts.total()


def _are_ratings(name: str, cells: list[Cell]) -> bool:
    """Numbers are a rating, unless they are two, or a few whole ones from 0 or below, as codes of classes are."""
    numbers = {number for value in tags.values_in(cells) if (number := as_rating(value)) is not None}
    if len(numbers) < 3 or _share_of_numbers(cells) <= 0.8:
        return False
    are_codes = len(numbers) <= _MOST_CODES and min(numbers) <= 0 and all(n.is_integer() for n in numbers)
    return not are_codes or name_rank(name, VALUE_NAMES[1:]) is not None
