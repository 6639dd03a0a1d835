"""From a table to examples. A row that cannot be used is counted and named, never dropped in silence."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from itertools import chain, islice
from typing import Any

from tp_rationale import limits
from tp_rationale.data import columns
from tp_rationale.data.answers import BLANK, AnswerReader, Answers, are_several
from tp_rationale.data.cells import as_text, check_length, is_compound, text_of
from tp_rationale.data.rationales import with_rationale
from tp_rationale.data.streams import check_rows
from tp_rationale.data.table import Row, Table
from tp_rationale.errors import RationaleError
from tp_rationale.examples import NO, ONLY, YES, Columns, Example, Question, Schema
from tp_rationale.messages import counted, listed
from tp_rationale.settings.data_settings import DataSettings, one_or_several

_PROFILED_ROWS = 5_000
_BAD_TAGS = "missing or broken entity tags"

FORM = "The <e1>call</e1> was about the <e2>bill</e2>"
_TAG = re.compile(r"(</?e[12]>)")
_ORDERS = (["<e1>", "</e1>", "<e2>", "</e2>"], ["<e2>", "</e2>", "<e1>", "</e1>"])


@dataclass
class Labelled:
    """The usable rows of one source."""

    name: str
    columns: list[str]
    text_column: Columns = None
    label_column: Columns = None
    has_rationale_column: bool = False
    questions: list[Question] = field(default_factory=list)
    examples: list[Example] = field(default_factory=list)
    places: list[str] = field(default_factory=list)
    groups: list[str] = field(default_factory=list)
    times: list[Any] = field(default_factory=list)
    """One for each example: the last two only where the settings name the column."""
    unlabelled: list[str] = field(default_factory=list)
    unlabelled_groups: dict[str, str] = field(default_factory=dict)
    classes: list[str] = field(default_factory=list)
    """Those that the user has named, which no row need have."""
    skipped: int = 0
    notices: list[str] = field(default_factory=list)
    """How the source was read."""
    warnings: list[str] = field(default_factory=list)
    """What was left out or changed."""

    def schema(self) -> Schema:
        """Return each question with the labels that occur, sorted."""
        return {
            q: [NO, YES]
            if q.kind == "tag"
            else sorted({a for row in self.examples if isinstance(a := row.answer(q), str)} | {*self.classes})
            for q in self.questions
        }


def read_labelled(
    table: Table,
    settings: DataSettings,
    preferred: tuple[Columns, Columns] = (None, None),
    expected: Schema | None = None,
) -> Labelled:
    """Read every row. With `expected`, the rows answer its questions, and labels are spelt as there."""
    result = Labelled(table.name, table.columns)
    rows = _filled_rows(table)
    if table.keyed:  # a JSON key may first appear far down
        late = (name for name in settings.named_columns() if name not in table.columns)
        table.columns += [name for name in late if any(name in row.cells for row in rows)]
    sample = rows[:: len(rows) // _PROFILED_ROWS + 1]
    roles = columns.find_roles(table, sample, settings, preferred, expected or {}, result.warnings.append)
    expects_tags = any(question.kind == "tag" for question in expected or ())
    spreads = {name: columns.listing_columns(table, rows, name, expects_tags) for name in roles.labels}
    later = {column for spread in spreads.values() for column in spread[1:]}
    labels = {name: spread for name, spread in spreads.items() if name not in later}
    result.text_column, result.label_column = one_or_several(roles.texts), one_or_several(list(labels))
    result.has_rationale_column = roles.rationale is not None

    skipped: dict[str, list[str]] = defaultdict(list)
    usable: list[tuple[Row, str]] = []
    for row in rows:
        text, fault = text_of(row, roles.texts)
        if fault := fault or _fault(row, text, roles.time, settings):
            skipped[fault].append(table.place(row))
        else:
            check_length(text, table.name, table.place(row))
            usable.append((row, text))

    reader = AnswerReader(table.name, settings, expected or {}, result.notices.append, result.warnings.append)
    result.questions, given = reader.read(
        {name: [_label_cell(row, spread) for row, _ in usable] for name, spread in labels.items()}
    )
    misfits, strays = [], []
    known_columns = set(table.columns)
    for (row, text), answers in zip(usable, given, strict=True):
        place = table.place(row)
        if isinstance(answers, str):
            skipped[answers].append(place)
            result.unlabelled += [text] if answers == BLANK else []
            result.unlabelled_groups |= {text: as_text(row.get(roles.group))} if roles.group else {}
            continue
        example = _example(text, answers)
        if not table.keyed and not known_columns.issuperset(row.cells):
            strays.append(place)
        if roles.rationale:
            try:
                example = with_rationale(example, row.get(roles.rationale), result.questions)
            except ValueError:
                misfits.append(place)
        result.examples.append(example)
        result.places.append(place)
        if roles.group:
            result.groups.append(as_text(row.get(roles.group)))
        if roles.time:
            result.times.append(row.get(roles.time))

    def warn(what: str, places: list[str], why: str, remedy: str = "") -> None:
        if places:
            rows = f"{counted(len(places), 'row')} of {table.name}"
            result.warnings.append(f"{what} {rows}{why}: {listed(places)}.{remedy}")

    remedies = {BLANK: _about_blanks(result.questions, not expected), _BAD_TAGS: f" The form is: {FORM}"}
    for reason, places in skipped.items():
        if reason != BLANK or not settings.classes:  # named classes need no labels
            warn("Skipped", places, f" with {reason}", remedies.get(reason, ""))
        result.skipped += len(places)
    result.notices.insert(
        0,
        f"{table.name}: {counted(len(result.examples), 'usable row')}, with texts from "
        f"{columns.in_words(roles.texts)} and labels from {columns.in_words([*chain(*labels.values())])}"
        + ("." if table.headed else " (it has no header; if it does, use --set header=true)."),
    )
    if not (result.examples or (settings.classes and result.unlabelled)):
        raise RationaleError(" ".join([*result.notices, *result.warnings]))
    warn("Ignored cells under no column name in", strays, "")
    whose = ", or does not name its target" if are_several(result.questions) else ""
    warn(
        "Ignored the rationale of",
        misfits,
        f", as it is neither a part of the text nor offsets inside it{whose}",
    )
    return result


def _filled_rows(table: Table) -> list[Row]:
    filled = (
        row
        for row in table.rows
        if row.fault or any(is_compound(c) or as_text(c).strip() for c in row.cells.values())
    )
    rows = list(islice(filled, limits.MAX_ROWS + 1))
    if not rows:
        raise RationaleError(f"{table.name} has no rows. It needs one for each text, with its label.")
    check_rows(table.name, len(rows))
    return rows


def _label_cell(row: Row, spread: list[str]) -> Any:
    if len(spread) == 1:
        return row.get(spread[0])
    return [cell for column in spread if as_text(cell := row.get(column)).strip()] or None


def _fault(row: Row, text: str, time_column: str | None, settings: DataSettings) -> str | None:
    if not text.strip():
        return "no text"
    if lacks_entities(text, settings):
        return _BAD_TAGS
    return "no time" if time_column and not as_text(row.get(time_column)).strip() else None


def _example(text: str, answers: Answers) -> Example:
    if (answer := answers.get(ONLY)) is None:
        return Example(text, answers=answers)
    return Example(text, answer) if isinstance(answer, str) else Example(text, value=answer)


def _about_blanks(questions: list[Question], is_training: bool) -> str:
    kinds = {question.kind for question in questions}
    use = " Their texts still feed the word vectors." if is_training else ""
    if kinds == {"tag"}:
        return f"{use} If a blank means that no tag applies, use --set blank_label=no."
    return use + (
        " If a blank is a class of its own, use --set blank_label=NAME." if "classes" in kinds else ""
    )


def has_entities(text: str) -> bool:
    """Tell whether a text marks each entity once, around some words, and apart from the other."""
    parts = _TAG.split(text, maxsplit=5)
    return parts[1::2] in _ORDERS and bool(parts[2].strip() and parts[6].strip())


def lacks_entities(text: str, settings: DataSettings) -> bool:
    """Tell whether the task needs entities that a text does not mark."""
    return settings.task == "relation" and not has_entities(text)
