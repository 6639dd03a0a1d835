"""Explanations and scores for a terminal. Users' strings reach rich only as `Text`, never as markup."""

import re
from collections.abc import Callable, Iterator

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from tp_rationale.inference.highlighting import (
    SYNTHETIC_SCORES,
    answer,
    findings,
    notes,
    runners_up,
    stretches,
    tally,
)
from tp_rationale.inference.results import Explanation
from tp_rationale.messages import printable
from tp_rationale.reports import tables

_BREAKS = re.compile(r"\s+")


def highlight(explanation: Explanation) -> Text:
    """Return the answer and the text, or for a document how many passages it has."""
    line = Text()
    line.append(answer(explanation), "bold")
    for note in notes(explanation):
        line.append(f" ({note})", "italic")
    line.append(": ")
    line.append(_marked(explanation, printable) if explanation.passages is None else tally(explanation))
    for second in runners_up(explanation):
        line.append(f" | {second}", "italic")
    return line


def passage_lines(document: Explanation) -> Iterator[Text]:
    """Yield each flagged sentence on one line, after its place and its answer."""
    for each in findings(document):
        text = _marked(each.alone, lambda part: printable(_BREAKS.sub(" ", part)))
        yield Text.assemble((f"{each.place}: ", "dim"), (answer(each.alone), "bold"), ": ", text)


def _marked(explanation: Explanation, written: Callable[[str], str]) -> Text:
    """Spans stand in double brackets too, so that no colour is needed. Bold alone hardly shows on yellow."""
    line = Text()
    for stretch in stretches(explanation):
        if stretch.marked:
            style = "underline italic" if stretch.against else "black on bright_yellow"
            parts = [(written(part), "bold underline" if key else "") for part, key in stretch.parts()]
            line.append(Text.assemble("[[", *parts, "]]", style=style))
        else:
            line.append(written(stretch.text))
        if stretch.caption:
            line.append(f"{{{stretch.caption}}}", "bold")
    return line


MOST_CLASSES, MOST_TARGETS, MOST_EXAMPLES = 20, 30, 3
_VERDICT_STYLES = {"sound": "bold green", "degenerate": "bold red"}


def print_scores(scores: tables.Scores, console: Console) -> None:
    """Print what was scored, the scores beside their baselines, and last the audit's verdict."""
    if scores.get("synthetic"):
        console.print(Text(SYNTHETIC_SCORES, "bold yellow"))
    for name, value in tables.subject(scores):
        console.print(Text.assemble((f"{name}: ", "bold"), printable(value)))
    for notice in scores.get("notices", []):
        console.print(Text.assemble(("Note: ", "bold"), printable(notice)))
    print_table(tables.rare_table(scores, MOST_CLASSES), console)
    print_table(tables.main_table(scores), console)
    print_table(tables.baseline_table(scores), console)
    if sentence := tables.linear_sentence(scores):
        console.print(Text(sentence))
    print_table(tables.target_table(scores, MOST_TARGETS), console)
    print_table(tables.class_table(scores, MOST_CLASSES), console)
    print_table(tables.coverage_table(scores), console)
    if sentence := tables.review_sentence(scores):
        console.print(Text(sentence))
    if audit := scores.get("audit"):
        print_table(tables.audit_table(scores), console)
        print_table(tables.fault_table(scores, MOST_CLASSES), console)
        _print_edits(scores, console)
        console.print()
        console.print(
            Text(f"Verdict: {audit['verdict']}", _VERDICT_STYLES.get(audit["verdict"], "bold yellow"))
        )
        reasons = Table.grid(padding=(0, 1))
        for reason in audit["reasons"]:
            reasons.add_row("-", Text(printable(reason)))
        console.print(reasons)
        if suggestions := audit.get("ignore_suggestions"):
            console.print(Text("\nIf these are no evidence, train again with their flags:", "bold"))
            for each in suggestions:
                console.print(Text(f"  {printable(each['sentence'])}"))
                console.print(Text(f"      {each['flag']}"), soft_wrap=True)


def _print_edits(scores: tables.Scores, console: Console) -> None:
    print_table(tables.deciding_table(scores), console)
    if sentence := tables.padding_sentence(scores):
        console.print(Text(sentence))
    for title, pair in tables.edit_examples(scores, MOST_EXAMPLES):
        grid = Table.grid(padding=(0, 0, 0, 2), pad_edge=True)
        for said, text in pair:
            grid.add_row(Text(printable(said), "bold"), Text(printable(text), overflow="fold"))
        console.print(Text(f"{printable(title)}:"), grid)


def print_table(table: tables.ScoreTable, console: Console) -> None:
    """Print a table under its title, unless it has no rows."""
    if not table.rows:
        return
    grid = Table(
        box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True, padding=(0, 0, 0, 1)
    )
    for index, heading in enumerate(table.headings):
        grid.add_column(Text(printable(heading)), justify="right" if index else "left", overflow="fold")
    for row in table.rows:
        grid.add_row(*(Text(printable(cell)) for cell in row))
    console.print()
    console.print(Text(printable(table.title), "bold underline"))
    console.print(grid)
