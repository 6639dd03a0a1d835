"""Explanations for a terminal. Users' strings reach rich only as `Text`, never as markup."""

from rich.text import Text

from tp_rationale.inference.results import Explanation
from tp_rationale.inference.wording import answer, notes, runners_up, stretches
from tp_rationale.messages import printable

__all__ = ["bracketed", "highlight", "printable"]


def highlight(explanation: Explanation) -> Text:
    """Return the answer and the text. Spans stand in double brackets too, so that no colour is needed."""
    line = Text()
    line.append(answer(explanation), "bold")
    for note in notes(explanation):
        line.append(f" ({note})", "italic")
    line.append(": ")
    for stretch in stretches(explanation):
        if stretch.marked:
            style = "underline italic" if stretch.against else "black on bright_yellow"
            parts = [(printable(part), "bold" if key else "") for part, key in stretch.parts()]
            line.append(Text.assemble("[[", *parts, "]]", style=style))
        else:
            line.append(printable(stretch.text))
        if stretch.caption:
            line.append(f"{{{stretch.caption}}}", "bold")
    for second in runners_up(explanation):
        line.append(f" | {second}", "italic")
    return line


def bracketed(explanation: Explanation) -> str:
    """Return the same as one plain line."""
    return highlight(explanation).plain
