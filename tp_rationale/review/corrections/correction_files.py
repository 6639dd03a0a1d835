"""From JSON Lines, a filled-in workbook or a labelling tool's export to corrections. What is left out is named."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import count, takewhile
from typing import Any

from tp_rationale.data import tags
from tp_rationale.data.cells import as_number, as_text, check_length, is_compound, text_of
from tp_rationale.data.exports.annotations import SPANS
from tp_rationale.data.formats.class_folders import files_in
from tp_rationale.data.formats.frames import is_frame
from tp_rationale.data.labelled import lacks_entities
from tp_rationale.data.labels import label_key, tidy
from tp_rationale.data.rationales import Mark, merged_spans, read_marks
from tp_rationale.data.reader import open_frame, open_table
from tp_rationale.data.streams import as_path
from tp_rationale.data.table import Reading, Row, Table, keyed_table
from tp_rationale.errors import RationaleError, UsageError
from tp_rationale.examples import NO, ONLY, YES, Dataset, Question
from tp_rationale.messages import Notify, counted, listed, printable, quoted
from tp_rationale.reports import field_names
from tp_rationale.review.corrections.correction import (
    Correction,
    Saving,
    is_filled,
    is_punctuation,
    is_shrug,
    listed_tags,
    listed_words,
    moved,
    named_line,
    phrases,
    unfolded,
)
from tp_rationale.review.corrections.finder import Finder, is_lost, loose_key
from tp_rationale.settings.data_settings import DataSettings, as_names

PLACES_SHOWN = 20
_HEADINGS = (
    field_names.TEXT,
    field_names.TEXT_ID,
    field_names.YOUR_LABEL,
    field_names.YOUR_TAGS,
    field_names.NEVER_USE,
)
_USUAL_SHEETS = "Read sheet 'Review' of 'Review', 'Labels', 'Help'."
_REMEDIES = {
    "use --set sheet=NAME": "save it as a file of its own",
    "use --set encoding=NAME": "save it as UTF-8",
}
"""Reading settings are about the data's file, and do not help here."""
_ANSWERS = ("label", "labels", "targets")
_SPAN_LABELS = (field_names.STUDIO_SPANS, field_names.NEVER_USE)
_NOT_TARGETS = (field_names.TEXT, "id", "rationale", "ignore", SPANS, "labels", "targets")


class Reader:
    """Reads corrections of a dataset: to its questions, in its spelling of texts and labels."""

    def __init__(
        self, dataset: Dataset, questions: list[Question], settings: DataSettings, finder: Finder
    ) -> None:
        self.dataset, self.settings, self.finder = dataset, settings, finder
        self.questions = {label_key(question.name): question for question in questions}
        """By their keys. Tags that only the corrections have join them."""
        rows = dataset.taught + dataset.dev + dataset.test
        self.classes = {
            q.name: {label_key(a): a for a in {row.answer(q) for row in rows} if isinstance(a, str)}
            for q in questions
            if q.kind == "classes"
        }

    def read(self, source: Any, notify: Notify) -> list[Correction]:
        """Read a file, a data frame, or a list of what a line of JSON Lines holds."""
        if isinstance(source, str | os.PathLike):
            return self._read_file(os.fspath(source), notify)
        name = "the corrections"
        if is_frame(source):
            return _File(self, open_frame(source, Reading(name, notify, votes=False))).read(notify)
        rows = (Row(number, dict(cells)) for number, cells in enumerate(source))
        return _File(self, keyed_table(name, rows, "position")).read(notify)

    def _read_file(self, path: str, notify: Notify) -> list[Correction]:
        if path.lower().endswith((".html", ".htm")):
            raise UsageError(
                f"{printable(path)} is a page, and holds no corrections. They are in the browser of whoever "
                'reviewed it: open it there, press "Save corrections", and give the .jsonl file that is downloaded.'
            )

        def hear(notice: str) -> None:
            for setting, remedy in _REMEDIES.items():
                notice = notice.replace(setting, remedy)
            if not notice.startswith(_USUAL_SHEETS):
                notify(notice)

        wanted = [*_HEADINGS, *as_names(self.dataset.text_column), *as_names(self.dataset.label_column)]
        with open_table(path, DataSettings.model_validate({}), hear, wanted, votes=False) as table:
            return _File(self, table).read(notify)

    @property
    def tags(self) -> list[str]:
        """The keys of the tags."""
        return [key for key, question in self.questions.items() if question.kind == "tag"]

    def tag(self, name: str) -> Question:
        """Return the question of this name, which is a new tag if there is none."""
        return self.questions.setdefault(label_key(name), Question(tidy(name), "tag"))


class _File:
    """One table. `problems` has the places of each thing that could not be used."""

    def __init__(self, reader: Reader, table: Table) -> None:
        self.reader, self.table = reader, table
        self.problems: dict[str, list[str]] = defaultdict(list)
        self.place = ""
        self.columns = {label_key(column.partition(".")[0]) for column in table.columns}
        self.is_workbook = any(column.startswith("your ") for column in self.columns)

    def read(self, notify: Notify) -> list[Correction]:
        table, found, blank = self.table, [], []
        texts = self._text_columns()
        if table.predictions and not self.is_workbook:
            notify(
                f"Warning: {table.name} holds a model's own answers. Each {quoted(table.predictions)} is taken as "
                "checked by a person. The model's evidence, and any other column of labels, are not read."
            )
        for row in table.rows:
            self.place, before = table.place(row), sum(map(len, self.problems.values()))
            if correction := self._correction(row, texts):
                found.append(correction)
            elif any(map(is_filled, row.cells.values())) and before == sum(map(len, self.problems.values())):
                blank.append(self.place)
        empty = "nothing in the columns `your ...`" if self.is_workbook else "nothing filled in"
        waiting = f", and {counted(len(blank), 'row')} with {empty} ({listed(blank, 3)})" if blank else ""
        labels = "".join(f" by the column {quoted(c)}" for c in self._general_columns if c not in _ANSWERS)
        notify(f"{table.name}: {counted(len(found), 'correction')}{labels}{waiting}.")
        if unread := self._unread(texts):
            notify(f"{table.name}: these columns were not read: {listed([quoted(c) for c in unread], 20)}.")
        for problem, places in self.problems.items():
            notify(f"Warning: {table.name}: {problem}: {listed(places, PLACES_SHOWN)}.")
        return found

    def _note(self, problem: str, value: Any = None) -> None:
        self.problems[problem].append(self.place + ("" if value is None else f" ({quoted(value)})"))

    def _text_columns(self) -> list[str]:
        named = {label_key(column): column for column in self.table.columns}
        own = as_names(self.reader.dataset.text_column)
        for names in (own if len(own) > 1 else [], [field_names.TEXT], own):
            for prefix in ("", "data."):
                if names and all(prefix + label_key(name) in named for name in names):
                    return [named[prefix + label_key(name)] for name in names]
        if self.columns == {"ignore"}:
            return [field_names.TEXT]
        raise UsageError(
            f"{self.table.name} has no column {quoted(field_names.TEXT)}, but "
            f"{listed([quoted(column) for column in self.table.columns], 20) if self.columns else 'is empty'}. "
            "Give a file that was saved from `review`, or rows of `text` and `label`."
        )

    def _correction(self, row: Row, texts: list[str]) -> Correction | None:
        written, fault = text_of(row, texts)
        if fault:
            self._note(f"left out rows with {fault}")
            return None
        cells = {label_key(name): cell for name, cell in row.cells.items() if is_filled(cell)}
        more = (row.get(f"{field_names.MORE_TEXT} {number}") for number in count(1))
        written += "".join(takewhile(bool, map(as_text, more)))
        check_length(written, self.table.name, self.place)
        identifier = label_key(as_text(cells.get(field_names.TEXT_ID)))
        known = self.reader.finder.find(written, identifier)
        correction = Correction(known or written, f"{self.table.name}, {self.place}")
        correction.group = as_text(cells.get(label_key(self.reader.settings.group_column or "")))
        for name in ("ignore", field_names.NEVER_USE):
            if self.is_workbook or name not in self._own_columns:
                correction.ignore += listed_words(cells.get(name), correction.text)
        for target, cell in self._answer_cells(cells):
            self._answer(correction, target, unfolded(cell))
        is_copy = known is None or loose_key(written) == loose_key(known)
        self._marks(correction, cells, written if is_copy else correction.text)

        if known is None and (correction.answers or correction.lists_tags or correction.marks):
            if is_lost(written) or lacks_entities(written, self.reader.settings):
                lacking = "text" if is_lost(written) else "entity tags"
                self._note(f"left out rows whose {lacking} cannot be found", written)
                correction = Correction(written, correction.place, ignore=correction.ignore)
            elif identifier and identifier != field_names.text_id(written):
                self._note(
                    "these texts were changed after `review` wrote them, and count as new ones", written
                )
        for mark in filter(is_punctuation, correction.ignore):
            self._note("left out punctuation as a word never to use (if you mean it, give --ignore)", mark)
        correction.ignore = [word for word in correction.ignore if not is_punctuation(word)]
        if isinstance(saved := cells.get(field_names.SAVED_BY), Mapping):
            saving = Saving(*(as_text(saved.get(key)) for key in Saving._fields))
            correction.saving = saving if all(saving) else None
        says = correction.answers or correction.lists_tags or correction.marks or correction.ignore
        return correction if says else None

    @cached_property
    def _own_columns(self) -> dict[str, str]:
        """The columns that answer one question each, with its key."""
        return {
            column: key
            for key in filter(None, self.reader.questions)
            for column in (field_names.STUDIO_PREFIX + key, *([key] if key not in _NOT_TARGETS else []))
        }

    @cached_property
    def _general_columns(self) -> Sequence[str]:
        """The other columns of answers: ours, or else the data's label column or a labelling tool's control."""
        if self.is_workbook or not self.columns.isdisjoint([*_ANSWERS, *self._own_columns]):
            return [column for column in _ANSWERS if column not in self._own_columns]
        others = map(label_key, (*as_names(self.reader.dataset.label_column), *self.table.labels))
        # In a flat export, why `review` queued a text looks like a choice.
        return [column for column in others if column in self.columns and column != field_names.REASON][:1]

    @property
    def _mark_columns(self) -> list[str]:
        named = (
            self.table.rationale,
            "rationale",
            field_names.STUDIO_SPANS,
            self.reader.settings.rationale_column,
        )
        return [label_key(name) for name in named if name]

    def _unread(self, texts: list[str]) -> list[str]:
        """Return the columns that a person added, and that mean nothing here. Any may be a misspelt one."""
        if self.table.hidden:
            return []
        read = {*_HEADINGS, "ignore", field_names.SAVED_BY}
        if self.is_workbook:
            read |= {
                *field_names.SHOWN,
                *(c for c in self.columns if c.startswith(("your ", field_names.MORE_TEXT))),
            }
        else:
            read |= {*self._own_columns, *self._general_columns, *self._mark_columns}
        return sorted(self.columns - read - {label_key(name.partition(".")[0]) for name in texts})

    def _answer_cells(self, cells: dict[str, Any]) -> Iterator[tuple[str | None, Any]]:
        """Yield each cell of answers with its target's name, or with None where the column does not say."""
        reader = self.reader
        if self.is_workbook:
            for column, cell in cells.items():
                role, _, name = column.partition(":")
                if role.strip() in (field_names.YOUR_LABEL, field_names.YOUR_TAGS):
                    yield name.strip() or None, cell
                elif role.startswith("your ") and role.strip() != field_names.YOUR_EVIDENCE:
                    self._note(f"the column {quoted(column)} means nothing here, and was not read")
            return
        own, general = self._own_columns, self._general_columns
        yield from ((None, cells[column]) for column in general if column in cells)
        yield from ((own[column], cell) for column, cell in cells.items() if column in own)
        # Label Studio writes nothing for a choice of tags in which none is chosen.
        is_annotated = "annotation_id" in cells or (SPANS in cells and "data" in cells)
        tag_columns = {column for column, key in own.items() if reader.questions[key].kind == "tag"}
        if (
            is_annotated
            and tag_columns
            and self.columns.isdisjoint(tag_columns)
            and cells.keys().isdisjoint(general)
        ):
            yield None, []

    def _answer(self, correction: Correction, name: str | None, cell: Any) -> None:
        reader = self.reader
        if isinstance(cell, Mapping) and name is None:
            for key, each in cell.items():
                self._answer(correction, as_text(key), each)
            return
        if isinstance(cell, Mapping):  # as an explanation has it
            cell = cell.get("value") if cell.get("label") is None else cell["label"]
        if self.table.rationale and is_compound(cell):  # the spans' labels may stand in for the text's
            known = {*reader.questions, *(key for classes in reader.classes.values() for key in classes)}
            cell = [item for item in cell if item not in _SPAN_LABELS or item in known]
        if name is None and reader.tags:
            named = listed_tags(cell, reader.tags)
            if shrugs := [tag for tag in named if is_shrug(tag) and label_key(tag) not in reader.tags]:
                self._note("left out answers that are no label", shrugs[0])
                return
            correction.lists_tags = True
            for tag in named:
                if (question := reader.tag(tag)).kind == "tag":
                    correction.answers[question.name] = YES
                else:
                    self._note("left out tags that are the names of other targets", tag)
            return

        values = [text for item in (cell if is_compound(cell) else [cell]) if (text := tidy(as_text(item)))]
        if not values:
            return
        only = next(iter(reader.questions.values())) if len(reader.questions) == 1 else None
        found = reader.questions.get(label_key(name)) if name is not None else only
        if found is None and name and reader.tags and tags.flag(values[0]):
            found = reader.tag(name)
        if (
            found is None
            and name
            and label_key(name) in map(label_key, as_names(reader.dataset.label_column))
        ):
            found = only
        if found is None:
            names = listed([quoted(question.name) for question in reader.questions.values()])
            remedy = "the data has one label a row" if ONLY in reader.questions else f"the data's are {names}"
            self._note(f"left out answers to no known target ({remedy})", name or values[0])
        elif len(values) > 1:
            self._note("left out several values in place of one label", ", ".join(values))
        else:
            self._give(correction, found, values[0])

    def _give(self, correction: Correction, question: Question, value: str) -> None:
        answer: str | float | None
        if question.kind == "classes":
            classes = self.reader.classes[question.name]
            if label_key(value) not in classes and is_shrug(value):
                self._note("left out answers that are no label", value)
                return
            answer = classes.setdefault(label_key(value), value)
        else:
            answer = tags.flag(value) if question.kind == "tag" else as_number(value)
        if answer is None:
            expected = "neither yes nor no" if question.kind == "tag" else "not plain numbers"
            self._note(f"left out answers that are {expected}", value)
        elif correction.stated([question]).get(question.name, answer) != answer:
            self._note("left out answers that contradict another in their row", value)
        else:
            correction.answers[question.name] = answer

    def _marks(self, correction: Correction, cells: dict[str, Any], counted_in: str) -> None:
        """Read the evidence. Offsets count in the text as the file has it."""
        text = correction.text
        found: list[Mark] = []
        for heading, cell in cells.items() if self.is_workbook else ():
            role, _, name = heading.partition(":")
            if role.strip() == field_names.YOUR_EVIDENCE:
                found += self._typed_marks(name.strip(), as_text(cell), text)
        column = next((name for name in self._mark_columns if name in cells), None)
        is_models = self.table.predictions and not self.table.keyed  # only `explain`'s tables have the column
        if column and not (self.is_workbook or is_models):
            try:
                given = read_marks(cells[column], counted_in)
            except ValueError:
                given = []
                self._note("left out marks that are neither parts of the text nor offsets inside it")
            found += [(name, span) for name, own in given for span in moved((own,), counted_in, text)]
            if column != self.table.rationale:
                correction.marks |= dict.fromkeys(self._cleared(unfolded(cells[column])), ())

        by_target = defaultdict(list)
        for name, (start, end) in found:
            if name == field_names.NEVER_USE and name not in self.reader.questions:
                correction.ignore.append(tidy(text[start:end]))
            elif (target := self._owner(correction, name)) is None:
                self._note("left out marks that do not name a target with an answer", text[start:end])
            else:
                by_target[target].append((start, end))
        correction.marks |= {name: merged_spans(spans) or () for name, spans in by_target.items()}

    def _typed_marks(self, name: str, cell: str, text: str) -> Iterator[Mark]:
        for line in cell.splitlines():
            named, rest = named_line(line, self.reader.questions)
            for phrase, span in phrases(rest, text):
                if span is None:
                    self._note("left out evidence that is not in the text", phrase)
                else:
                    yield named or name, span

    def _cleared(self, cell: Any) -> list[str]:
        """Return the targets whose marks an empty list removes."""
        questions = self.reader.questions
        if is_compound(cell) and not len(cell):
            return [question.name for question in questions.values()]
        emptied = (
            [k for k, v in cell.items() if is_compound(v) and not len(v)] if isinstance(cell, Mapping) else []
        )
        return [questions[key].name for name in emptied if (key := label_key(as_text(name))) in questions]

    def _owner(self, correction: Correction, key: str) -> str | None:
        """Return the target that a span is evidence for: the one that it names, or else the only one answered."""
        questions = self.reader.questions
        if key in questions or len(questions) == 1:
            return questions.get(key, next(iter(questions.values()))).name
        tagged = {questions[tag].name for tag in self.reader.tags}
        answered = [name for name, answer in correction.answers.items() if answer != NO or name not in tagged]
        return answered[0] if len(answered) == 1 else None


def opened(sources: Iterable[Any]) -> Iterator[Any]:
    """Yield the sources, with a folder's files in its place. Excel keeps a `~$` file beside an open workbook."""
    for source in sources:
        if not isinstance(source, str | os.PathLike) or not (folder := as_path(os.fspath(source))).is_dir():
            yield source
        elif files := [path for path in files_in(folder) if not path.name.startswith("~$")]:
            yield from files
        else:
            raise RationaleError(
                f"The folder {printable(folder)} is empty. Put the files that were saved from `review` into it."
            )
