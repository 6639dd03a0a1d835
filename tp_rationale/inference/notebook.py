"""Explanations as HTML that needs no style sheet or script, for notebooks and for our pages."""

import html
from collections.abc import Sequence

from tp_rationale.inference import wording
from tp_rationale.inference.prediction import Prediction
from tp_rationale.messages import printable

MOST_ROWS = 100
_START = 'style="text-align:start;vertical-align:top"'
_AGAINST = ' class="against" style="background:none;color:inherit;border:2px dashed;padding:0 .2em;font-style:italic"'
_CAPTION = "font-size:.72em;line-height:0;padding:0 .2em;user-select:none"


def _escaped(text: str) -> str:
    return html.escape(printable(text.replace("\r\n", "\n"), keep="\t\n"))


def marked_text(explanation: Prediction) -> str:
    """Return the text with its evidence marked. Captions say whose it is, and what it weighs."""
    parts = []
    for stretch in wording.stretches(explanation):
        text = "".join(f"<b>{_escaped(part)}</b>" if key else _escaped(part) for part, key in stretch.parts())
        parts.append(f"<mark{_AGAINST * stretch.against}>{text}</mark>" if stretch.marked else text)
        if stretch.caption:
            parts.append(f'<sup dir="auto" style="{_CAPTION}">{_escaped(stretch.caption)}</sup>')
    return "".join(parts)


def _row(explanation: Prediction) -> str:
    head = [f"<b>{_escaped(answer)}</b>" for answer in wording.answers(explanation)]
    head += [f"<i>{_escaped(note)}</i>" for note in wording.notes(explanation)]
    body = [f'<div dir="auto" style="white-space:pre-wrap">{marked_text(explanation)}</div>']
    body += [f"<div><i>{_escaped(line)}</i></div>" for line in wording.runners_up(explanation)]
    return f"<tr><td {_START}>{'<br>'.join(head)}</td><td {_START}>{''.join(body)}</td></tr>\n"


def notebook_table(explanations: Sequence[Prediction]) -> str:
    """Return a table of the first explanations."""
    rest = f"<p>The first {MOST_ROWS} of {len(explanations)} explanations.</p>\n"
    return (
        '<table class="tex2jax_ignore mathjax_ignore">\n'
        f'<thead><tr><th {_START} width="30%">Answer</th><th {_START}>Text and rationale</th></tr></thead>\n'
        f"<tbody>\n{''.join(map(_row, explanations[:MOST_ROWS]))}</tbody>\n</table>\n"
    ) + rest * (len(explanations) > MOST_ROWS)
