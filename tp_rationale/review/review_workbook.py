"""The queue as a workbook to fill in, with drop-down lists of the labels."""

import itertools
import math
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import IO, Any, NamedTuple

from xlsxwriter import Workbook
from xlsxwriter.utility import xl_range_abs

from tp_rationale.inference import highlighting
from tp_rationale.reports import field_names
from tp_rationale.reports.table_rows import as_cell
from tp_rationale.reports.workbook import LONGEST_CELL, Runs, Sheet, new_workbook
from tp_rationale.review.items import Item, said, summary, supporting
from tp_rationale.targets import Targets
from tp_rationale.text.characters import utf8

_PIECE = LONGEST_CELL // 2
"""Code points that fit a cell, whatever they are."""
_TEXT_WIDTH, _REASON_WIDTH, _LINE_HEIGHT, _TALLEST = 70, 36, 15, 409
_HELP = (
    "Fill in the yellow columns of the sheet Review, save the file, and send it back.",
    "A row whose yellow cells are all empty counts as not reviewed. To agree with a label, choose it too.",
    "Tags: write all that the text has, with | between them, or choose (none).",
    "Evidence: copy the words that show the answer from the text, with | between the phrases. It may stay empty.",
    "With tags, put the tag before its evidence, on a line of its own: food: cold soup",
    "Never use: words that the model must not rely on, such as a name or a signature.",
    "The underlined words are the evidence for the suggested label. Leave the texts as they are.",
)


class _Column(NamedTuple):
    name: str
    width: int
    choices: Sequence[Any] = ()
    strict: bool = True


def _to_fill(targets: Targets, choices: Sequence[list[Any]]) -> list[_Column]:
    if targets.are_tags:
        answers = [_Column(field_names.YOUR_TAGS, 28, [*targets.names, field_names.NO_TAGS], strict=False)]
        evidence = [field_names.YOUR_EVIDENCE]
    else:
        answers = [
            _Column(field_names.of_target(field_names.YOUR_LABEL, target.name), 24, own)
            for target, own in zip(targets, choices, strict=True)
        ]
        evidence = [field_names.of_target(field_names.YOUR_EVIDENCE, name) for name in targets.names]
    return answers + [_Column(name, 28) for name in (*evidence, field_names.NEVER_USE)]


def _text_cells(item: Item) -> dict[str, Runs]:
    """Return the exact text, since a correction is matched by it. What one cell cannot hold goes on in others."""
    text = utf8(item.text).decode()
    spans = [span for each in supporting(item.suggestion).parts.values() for span in each.evidence]
    edges = [edge for span in spans for edge in (span.start, span.end)]
    cells: dict[str, Runs] = {}
    for start, end in itertools.pairwise(sorted({*range(0, len(text), _PIECE), *edges, len(text)})):
        name = f"{field_names.MORE_TEXT} {start // _PIECE}" if start >= _PIECE else field_names.TEXT
        marked = any(span.start <= start < span.end for span in spans)
        cells.setdefault(name, []).append(("evidence" if marked else "plain", text[start:end]))
    return cells


def _cells(item: Item, targets: Targets) -> dict[str, Runs]:
    def written(answers: Any) -> str:
        return summary(answers, targets, " | " if targets.are_tags else "\n") or field_names.NO_TAGS

    plain = {
        field_names.GIVEN: item.given and written(item.given),
        field_names.SUGGESTED: written(item.suggested),
        field_names.REASON: item.reason,
        field_names.MODELS: highlighting.answer(item.explanation),
        field_names.TEXT_ID: field_names.text_id(item.text),
    }
    return {name: [("plain", as_cell(cell))] for name, cell in plain.items()} | _text_cells(item)


def _height(item: Item, targets: Targets) -> int:
    """Excel fits a row to wrapped text only when the row is edited, and some viewers never do."""
    lines = [
        sum(math.ceil((len(line) + 1) / width) for line in text.split("\n"))
        for text, width in ((item.text, _TEXT_WIDTH), (item.reason, _REASON_WIDTH))
    ]
    return min(_LINE_HEIGHT * max(*lines, 1 if targets.are_tags else len(targets)) + 6, _TALLEST)


def write_workbook(
    items: Sequence[Item], targets: Targets, choices: Sequence[list[Any]], stream: IO[bytes]
) -> None:
    """Write the sheets Review, Labels and Help."""
    yours, rows = _to_fill(targets, choices), [_cells(item, targets) for item in items]
    given = [_Column(field_names.GIVEN, 20)] if any(item.given for item in items) else []
    about = [_Column(field_names.REASON, _REASON_WIDTH), _Column(field_names.MODELS, 24)]
    answers = 1 if targets.are_tags else len(targets)
    columns = [
        _Column(field_names.TEXT, _TEXT_WIDTH),
        *given,
        _Column(field_names.SUGGESTED, 20),
        *yours[:answers],
    ]
    columns += [about[0], *yours[answers:], about[1], _Column(field_names.TEXT_ID, 0)]
    columns += [
        _Column(name, 0) for name in max(rows, key=len, default={}) if name.startswith(field_names.MORE_TEXT)
    ]
    with new_workbook(stream) as book:
        page = Sheet(book, field_names.REVIEW_SHEET)
        blank = book.add_format(
            {"num_format": "@", "valign": "top", "text_wrap": True, "bg_color": "#FFF6CC"}
        )
        blank.set_border(1)
        blank.set_border_color("#D3D8DE")
        page.sheet.freeze_panes(1, 0)
        page.sheet.autofilter(0, 0, len(rows), len(columns) - 1)
        for number, column in enumerate(columns):
            page.sheet.set_column(number, number, column.width or 20, None, {"hidden": not column.width})
            page.put(0, number, [("plain", as_cell(column.name))], page.heading)
        for row, (item, cells) in enumerate(zip(items, rows, strict=True), 1):
            page.sheet.set_row(row, _height(item, targets))
            for number, column in enumerate(columns):
                if column in yours:
                    page.sheet.write_blank(row, number, None, blank)
                else:
                    page.put(row, number, cells.get(column.name, []), page.wrapped)
        _add_lists(book, page, {n: column for n, column in enumerate(columns) if column.choices}, len(rows))
        helping = Sheet(book, field_names.HELP_SHEET)
        helping.sheet.set_column(0, 0, 110)
        for row, line in enumerate(_HELP):
            helping.put(row, 0, [("plain", line)], helping.wrapped)


def is_blank_workbook(path: Path) -> bool:
    """Tell whether a workbook is as `write_workbook` left it. Some programs edit one and keep its date."""
    import openpyxl

    with (
        path.open("rb") as file,
        warnings.catch_warnings(action="ignore"),
    ):  # about styles, which are not read
        book = openpyxl.load_workbook(file, read_only=True)
        if (
            book.properties.modified != book.properties.created
            or tuple(book.sheetnames) != field_names.SHEETS
        ):
            return False
        ours = (field_names.TEXT, field_names.TEXT_ID, *field_names.SHOWN)
        return all(
            heading in ours or str(heading).startswith(field_names.MORE_TEXT) or set(cells) <= {None}
            for heading, *cells in zip(*book[field_names.REVIEW_SHEET].values, strict=True)
        )


def _add_lists(book: Workbook, page: Sheet, columns: dict[int, _Column], rows: int) -> None:
    """The lists lie on a sheet of their own, since one written into its rule may have only 255 characters."""
    lists = Sheet(book, field_names.LABELS_SHEET)
    lists.sheet.set_column(0, len(columns), 40)
    for row, labels in enumerate(itertools.zip_longest(*(each.choices for each in columns.values()))):
        for place, label in enumerate(labels):
            if label is not None:
                lists.put(row, place, [("plain", as_cell(said(label)))], lists.line)
    for place, (number, column) in enumerate(columns.items()):
        rule = {
            "validate": "list",
            "source": f"={field_names.LABELS_SHEET}!{xl_range_abs(0, place, len(column.choices) - 1, place)}",
            "show_error": column.strict,
            "error_type": "warning",
            "error_message": "The model does not have this answer yet. Keep it as a new one?",
        }
        page.sheet.data_validation(1, number, max(rows, 1), number, rule)
