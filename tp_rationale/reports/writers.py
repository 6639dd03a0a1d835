"""Writing any number of explanations, in input order and in constant memory."""

import csv
import io
import json
from collections.abc import Callable, Iterable
from typing import TextIO

from rich.console import Console
from rich.padding import Padding

from tp_rationale import formula_guard
from tp_rationale.errors import UsageError
from tp_rationale.inference.results import Explanation
from tp_rationale.messages import UNSAFE, Notify, ignore, printable
from tp_rationale.reports.table_rows import Columns, Rows, as_cell, finite, renamed, tabulated, written
from tp_rationale.reports.terminal import highlight, passage_lines


def write_explanations(rows: Rows, format: str, stream: TextIO, notify: Notify = ignore) -> None:
    """Write each explanation with its input row's other columns, in one of `explain`'s formats."""
    if format == "xlsx":
        from tp_rationale.reports.workbook import write_workbook

        write_workbook(rows, stream.buffer, notify)
    elif format in _WRITERS:
        _WRITERS[format](rows, stream)
    else:
        raise UsageError(f"The format must be one of {', '.join(_WRITERS)}, xlsx. Received: {format!r}.")


def _beside(explanation: Explanation, others: Columns) -> dict[str, str]:
    return {name: written(value) for name, value in renamed(others, explanation.to_dict()).items()}


def _write_text(rows: Rows, stream: TextIO) -> None:
    console = Console(file=stream) if stream.isatty() else None
    for explanation, others in rows:
        line = highlight(explanation)
        for name, value in _beside(explanation, others).items():
            line.append(printable(f" | {name}: {value}"), "dim")
        if console:
            console.print(line)
            for passage in passage_lines(explanation):
                console.print(Padding.indent(passage, 2))
        else:
            stream.write(line.plain + "\n")
            stream.writelines(f"  {passage.plain}\n" for passage in passage_lines(explanation))


def _write_jsonl(rows: Rows, stream: TextIO) -> None:
    write_objects(((explanation.to_dict(), others) for explanation, others in rows), stream)


def write_objects(rows: Iterable[tuple[Columns, Columns]], stream: TextIO) -> None:
    """Write a line of JSON for each pair of our own keys and the input's other columns."""
    ascii_only = not (getattr(stream, "encoding", None) or "utf").lower().startswith("utf")
    for ours, others in rows:
        line = json.dumps(finite(ours | renamed(others, ours)), ensure_ascii=ascii_only, default=str)
        stream.write(UNSAFE.sub(lambda found: json.dumps(found[0])[1:-1], line) + "\n")


def _csv_cells(_: Explanation, columns: Columns) -> dict[str, str]:
    """Return cells that a spreadsheet shows and does not run. `spans` count in the text's cell as written."""
    text = as_cell(columns["text"])
    by = len(formula_guard.guarded(text)) - len(text)
    offsets = {
        name: formula_guard.shifted(columns[name], by) for name in ("spans", "key_words") if name in columns
    }
    return {name: formula_guard.guarded(as_cell(value)) for name, value in (columns | offsets).items()}


def _write_csv(rows: Rows, stream: TextIO) -> None:
    if isinstance(stream, io.TextIOWrapper):
        stream.reconfigure(newline="")  # on Windows, standard output would turn \r\n into \r\r\n
    with tabulated(rows, _csv_cells) as (names, table):
        writer = csv.writer(stream)
        if names:
            writer.writerow(formula_guard.guarded(as_cell(name)) for name in names)
        writer.writerows([cells.get(name, "") for name in names] for cells in table)


def _write_tasks(rows: Rows, stream: TextIO) -> None:
    from tp_rationale.reports.label_studio_tasks import write_tasks

    write_tasks(rows, stream)


def _write_html(rows: Rows, stream: TextIO) -> None:
    from tp_rationale.reports.pages import template

    shown = ((explanation, _beside(explanation, others)) for explanation, others in rows)
    for part in template("explanations.html").generate(rows=shown):
        stream.write(part)


_WRITERS: dict[str, Callable[[Rows, TextIO], None]] = {
    "text": _write_text,
    "jsonl": _write_jsonl,
    "csv": _write_csv,
    "html": _write_html,
    "label-studio": _write_tasks,
}
