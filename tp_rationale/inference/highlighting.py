"""How an explanation is worded and marked, in a terminal, a page or a notebook."""

import html
import itertools
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Generic, NamedTuple, TypeVar

from tp_rationale.examples import NO, ONLY, YES
from tp_rationale.inference.prediction import Passage, Prediction, Span
from tp_rationale.messages import counted, listed, printable

SYNTHETIC_SCORES = "These scores come from the synthetic sample. They say nothing about real data."
SYNTHETIC_MODEL = "model trained on the synthetic sample"
_LONGEST_KEY = 16
_MOST_DOUBTS = 3
_OPENING = 60
_STATUS_NOTES = {
    "empty": "the text has no words",
    "bad_tags": "mark both entities, as in: The <e1>call</e1> was about the <e2>bill</e2>",
}


class Stretch(NamedTuple):
    """A part of a text in which the evidence does not change."""

    text: str
    marked: bool = False
    against: bool = False
    """It speaks against every answer that was read from it."""
    caption: str = ""
    """Whose evidence it is, with the weight of each span that ends here."""
    key_words: tuple[tuple[int, int], ...] = ()
    """The offsets in `text` of the words that weigh most."""

    def parts(self) -> Iterator[tuple[str, bool]]:
        """Yield the text in order, each part with whether it is key words."""
        edges = sorted({0, len(self.text), *itertools.chain(*self.key_words)})
        for start, end in itertools.pairwise(edges):
            yield self.text[start:end], any(first <= start < last for first, last in self.key_words)


def _absent(explanation: Prediction) -> dict[str, Prediction]:
    """Return the tags that are not there. They may be hundreds."""
    targets = explanation.targets.items()
    return {name: each for name, each in targets if each.label == NO and each.basis == "whole_text"}


def _shown(explanation: Prediction) -> dict[str, Prediction]:
    """Return the answers to list, by target. Of tags, only those present."""
    if explanation.labels is not None:
        return {name: explanation.targets[name] for name in explanation.labels}
    absent = _absent(explanation)
    return {name: each for name, each in explanation.parts.items() if name not in absent}


def _keys(explanation: Prediction) -> dict[str, str]:
    """Return what stands beside each target's spans: its name, or a number if names are long."""
    names = [name for name, each in _shown(explanation).items() if each.evidence]
    short = all(len(name) <= _LONGEST_KEY for name in names)
    return {name: name if short else str(number) for number, name in enumerate(names, 1)}


def _percent(probability: float | None) -> str:
    return "" if probability is None else f" ({probability:.0%})"


def _verdict(each: Prediction) -> str:
    if each.value is not None:
        return f"{each.value:.3f}"
    if each.label is None:
        return "no value" if each.regression else "no label"
    return each.label + _percent(each.confidence)


def answers(explanation: Prediction) -> list[str]:
    """Return each label with its confidence, each rating, or each tag that is present."""
    tags, keys, lines = explanation.labels is not None, _keys(explanation), []
    if explanation.targets and explanation.status != "ok":
        return ["no answer"]
    for name, each in _shown(explanation).items():
        number = "" if keys.get(name, name) == name else f"{{{keys[name]}}} "
        said = name + _percent(each.confidence) if tags else (f"{name} = " if name else "") + _verdict(each)
        lines.append(printable(number + said))
    if not tags and (absent := list(_absent(explanation))):
        lines.append(printable(f"no for {listed(absent)}"))
    return lines or ["no tags"]


def answer(explanation: Prediction) -> str:
    """Return the answers on one line."""
    return ", ".join(answers(explanation))


def why_unmarked(explanation: Prediction) -> str:
    """Say why an answer has nothing highlighted."""
    shown = _shown(explanation)
    names = [name for name, each in shown.items() if each.basis == "whole_text"]
    if not shown:
        return "nothing is marked: the whole text was read, and held too little evidence of any tag"
    if not names:
        return ""
    whose = f" for {listed(names)}" if explanation.targets else ""
    return f"nothing is marked{whose}: the whole text was read, and held too little evidence of another class"


def _doubts(explanation: Prediction) -> list[str]:
    """Return the targets that need review, the least sure first. In an unfamiliar text none stands out."""
    if explanation.unfamiliar:
        return []
    doubtful = [name for name, each in explanation.targets.items() if each.needs_review]
    return sorted(doubtful, key=lambda name: explanation.targets[name].confidence or 0)


def notes(explanation: Prediction) -> list[str]:
    """Return what a reader must know before trusting the answer."""
    status, ok, absence = explanation.status, explanation.status == "ok", why_unmarked(explanation)
    doubts = _doubts(explanation)
    candidates = {
        f"{status}: {_STATUS_NOTES.get(status)}": not ok,
        "needs review" + (f": {listed(doubts, _MOST_DOUBTS)}" if doubts else ""): explanation.needs_review
        and ok,
        "unfamiliar: unlike the texts of training": explanation.unfamiliar and ok,
        absence: bool(absence) and ok,
        "truncated: the end was not read": explanation.truncated,
        "uncalibrated": explanation.uncalibrated and ok,
        SYNTHETIC_MODEL: explanation.synthetic,
    }
    return [printable(note) for note, applies in candidates.items() if applies]


def runners_up(explanation: Prediction) -> list[str]:
    """Return the second choice and its evidence, for each answer that is listed or in doubt."""
    doubtful = {name: explanation.targets[name] for name in _doubts(explanation)[:_MOST_DOUBTS]}
    lines = []
    for name, each in (_shown(explanation) | doubtful).items():
        second = each.runner_up
        if second and not (
            name and second.label == NO and not second.spans
        ):  # that a tag may be absent is no news
            label = (
                (f"{name} = " if name else "") + second.label + _percent(each.probabilities.get(second.label))
            )
            quotes = " … ".join(f"“{span.text}”" for span in second.spans)
            lines.append(printable(f"runner-up: {label}" + (f" from {quotes}" if quotes else "")))
    return lines


def _against(each: Prediction, span: Span) -> bool:
    """A rating has no side: a span only raises or lowers it."""
    return not each.regression and round(span.weight or 0, 2) < 0


def _weight(each: Prediction, span: Span) -> str:
    if span.weight is None:
        return ""
    return f"{span.weight:+z.{3 if each.regression else 2}f}" + (" against" if _against(each, span) else "")


def stretches(explanation: Prediction) -> Iterator[Stretch]:
    """Yield the whole text in order, cut wherever a span of any answer starts or ends."""
    shown, keys = _shown(explanation), _keys(explanation)
    order = list(keys)
    starting: dict[int, list[tuple[str, Span]]] = {}
    for name in keys:
        for span in shown[name].evidence:
            starting.setdefault(span.start, []).append((name, span))
    ends = (span.end for spans in starting.values() for _, span in spans)
    inside: list[tuple[str, Span]] = []
    for start, end in itertools.pairwise(sorted({0, len(explanation.text), *starting, *ends})):
        inside = [(name, span) for name, span in inside + starting.get(start, []) if span.end > start]
        inside.sort(key=lambda each: order.index(each[0]))
        captions = [
            f"{keys[name]} {_weight(shown[name], span) if span.end == end else ''}".strip()
            for name, span in inside
        ]
        against = bool(inside) and all(_against(shown[name], span) for name, span in inside)
        key_words = [span.key_words for _, span in inside if span.key_words]
        own = tuple(
            (max(a, start) - start, min(b, end) - start) for a, b in key_words if a < end and start < b
        )
        yield Stretch(explanation.text[start:end], bool(inside), against, printable(", ".join(captions)), own)


Answer = TypeVar("Answer", bound=Prediction)


@dataclass(frozen=True)
class Finding(Generic[Answer]):
    """A sentence of a document that has passages."""

    start: int
    end: int
    line: int
    passages: tuple[Passage, ...]
    alone: Answer
    """The sentence as a text of its own, with only the targets of its passages."""

    @property
    def place(self) -> str:
        """Where a person or a program finds it."""
        return f"line {self.line}, characters {self.start}–{self.end}"


def _alone(document: Answer, passage: Passage) -> Answer:
    def moved(span: Span, by: int) -> Span:
        keys = span.key_words and (span.key_words[0] - by, span.key_words[1] - by)
        return replace(span, start=span.start - by, end=span.end - by, key_words=keys)

    is_tag = passage.label == passage.target and YES in passage.probabilities
    return replace(
        document.parts[passage.target or ONLY],
        text=passage.text,
        label=YES if is_tag else passage.label,
        probabilities=passage.probabilities,
        value=passage.value,
        spans=tuple(moved(span, passage.start) for span in passage.spans),
        basis="spans",
        passages=None,
    )


def findings(document: Answer) -> Iterator[Finding[Answer]]:
    """Yield each sentence that has passages, in order."""
    line, counted_to = 1, 0
    for (start, end), group in itertools.groupby(
        document.passages or (), lambda each: (each.start, each.end)
    ):
        line, counted_to = line + document.text.count("\n", counted_to, start), start
        passages = tuple(group)
        parts: dict[str, Any] = {each.target or ONLY: _alone(document, each) for each in passages}
        tags = None if document.labels is None else list(parts)
        alone = parts.get(ONLY) or replace(
            document, text=passages[0].text, spans=(), targets=parts, labels=tags, passages=None
        )
        yield Finding(start, end, line, passages, alone)


def opening(text: str) -> str:
    """Return the first words of a text, on one line."""
    start = " ".join(text[: 20 * _OPENING].split())
    return start if len(start) <= _OPENING else f"{start[:_OPENING].rstrip()}…"


def tally(document: Prediction) -> str:
    """Say how many passages a document has, and which document it is."""
    count = counted(len(document.passages), "passage") if document.passages else "no passages"
    return printable(f"{count} in “{opening(document.text)}”")


MOST_ROWS = 100
_START = 'style="text-align:start;vertical-align:top"'
_AGAINST = ' class="against" style="background:none;color:inherit;border:2px dashed;padding:0 .2em;font-style:italic"'
_CAPTION = "font-size:.72em;line-height:0;padding:0 .2em;user-select:none"
_FLAG = re.compile(
    "(\U0001f3f4(?:{})\U000e007f)".format(
        "|".join(
            "".join(chr(0xE0000 + ord(letter)) for letter in code) for code in ("gbeng", "gbsct", "gbwls")
        )
    )
)
"""The flags of England, Scotland and Wales are written with tags, which otherwise only hide text."""


def on_page(text: str) -> str:
    """Return a user's text as a page holds it, with all that could hide or reorder it spelt out."""
    parts = _FLAG.split(text.replace("\r\n", "\n"))
    return "".join(part if place % 2 else printable(part, keep="\t\n") for place, part in enumerate(parts))


def _escaped(text: str) -> str:
    return html.escape(on_page(text))


def marked_text(explanation: Prediction, captions: bool = True) -> str:
    """Return the text with its evidence marked. `captions` say whose it is, and what it weighs."""
    parts = []
    for stretch in stretches(explanation):
        text = "".join(f"<b>{_escaped(part)}</b>" if key else _escaped(part) for part, key in stretch.parts())
        style = _AGAINST if stretch.against else ""
        parts.append(f"<mark{style}>{text}</mark>" if stretch.marked else text)
        if captions and stretch.caption:
            parts.append(f'<sup dir="auto" style="{_CAPTION}">{_escaped(stretch.caption)}</sup>')
    return "".join(parts)


def _passage_list(document: Prediction) -> list[str]:
    found = list(findings(document))
    items = [
        f"<p><b>{_escaped(answer(each.alone))}</b> <i>{each.place}</i></p>"
        f'<div dir="auto">{marked_text(each.alone)}</div>'
        for each in found[:MOST_ROWS]
    ]
    rest = [f"<p>The first {MOST_ROWS} of {len(found):,} sentences.</p>"] if found[MOST_ROWS:] else []
    return [f"<div>{_escaped(tally(document))}</div>", *items, *rest]


def _row(explanation: Prediction) -> str:
    head = [f"<b>{_escaped(answer)}</b>" for answer in answers(explanation)]
    head += [f"<i>{_escaped(note)}</i>" for note in notes(explanation)]
    if explanation.passages is None:
        body = [f'<div dir="auto" style="white-space:pre-wrap">{marked_text(explanation)}</div>']
        body += [f"<div><i>{_escaped(line)}</i></div>" for line in runners_up(explanation)]
    else:
        body = _passage_list(explanation)
    return f"<tr><td {_START}>{'<br>'.join(head)}</td><td {_START}>{''.join(body)}</td></tr>\n"


def notebook_table(explanations: Sequence[Prediction]) -> str:
    """Return a table of the first explanations. Of a document it shows the passages alone."""
    rest = (
        f"<p>The first {MOST_ROWS} of {len(explanations)} explanations.</p>\n"
        if explanations[MOST_ROWS:]
        else ""
    )
    return (
        '<table class="tex2jax_ignore mathjax_ignore">\n'
        f'<thead><tr><th {_START} width="30%">Answer</th><th {_START}>Text and rationale</th></tr></thead>\n'
        f"<tbody>\n{''.join(map(_row, explanations[:MOST_ROWS]))}</tbody>\n</table>\n{rest}"
    )
