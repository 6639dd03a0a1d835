"""The Jinja templates, and a text's marks in them. Every value that they print is escaped and made printable."""

import json
from dataclasses import replace
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined, Template
from markupsafe import Markup

from tp_rationale.inference import highlighting
from tp_rationale.inference.highlighting import on_page
from tp_rationale.inference.prediction import Prediction
from tp_rationale.messages import UNSAFE, counted, listed, printable, significant
from tp_rationale.reports.facets import SHOWN, facets_of
from tp_rationale.reports.table_rows import finite


def marked_text(explanation: Prediction) -> Markup:
    """Return the text with every mark. Where targets share words, their weights would bury it, and are left out."""
    spans = sorted((span.start, span.end) for each in explanation.targets.values() for span in each.evidence)
    if any(start < end for (_, end), (start, _) in pairwise(spans)):
        targets: dict[str, Prediction] = {
            name: replace(each, spans=tuple(replace(span, weight=None) for span in each.spans))
            for name, each in explanation.targets.items()
        }
        explanation = replace(explanation, targets=targets)
    return Markup(highlighting.marked_text(explanation))


def unweighed_text(explanation: Prediction) -> Markup:
    """Return the text with its marks, for and against, and no figure."""
    return Markup(highlighting.marked_text(explanation, captions=False))


def own_marks(explanation: Prediction) -> dict[str, list[dict[str, Any]]]:
    """Return the spans of each target that has any, for `Page.marked`. They count in the text as it is shown."""
    found: dict[str, list[dict[str, Any]]] = {}
    for name, each in explanation.targets.items():
        end = 0
        for stretch in highlighting.stretches(each) if each.evidence else ():
            start, end = end, end + len(on_page(stretch.text))
            if stretch.marked:
                span = {"start": start, "end": end, "against": stretch.against, "caption": stretch.caption}
                span["keys"] = [
                    {
                        "start": start + len(on_page(stretch.text[:first])),
                        "end": start + len(on_page(stretch.text[:last])),
                    }
                    for first, last in stretch.key_words
                ]
                found.setdefault(printable(name), []).append(span)
    return found


def template(name: str) -> Template:
    """Return a template from any part's `templates` folder."""
    return _environment().get_template(name)


def embedded(value: Any) -> Markup:
    """Return JSON that can stand inside a `<script>`, whatever its strings hold, and parses to the same strings."""
    text = json.dumps(finite(value), ensure_ascii=False, separators=(",", ":"), default=str)
    return Markup(UNSAFE.sub(lambda found: json.dumps(found[0])[1:-1], text).replace("<", "\\u003c"))


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(sorted(Path(__file__).parents[1].glob("*/templates"))),
        autoescape=True,
        finalize=_harmless,
        undefined=StrictUndefined,
        lstrip_blocks=True,
    )
    environment.filters.update(
        breakable=_breakable, embedded=embedded, counted=counted, listed=listed, percent="{:.1%}".format
    )
    environment.globals.update(
        facets_of=facets_of,
        shown_names=SHOWN,
        significant=significant,
        answers=highlighting.answers,
        findings=highlighting.findings,
        opening=highlighting.opening,
        notes=highlighting.notes,
        runners_up=highlighting.runners_up,
        marked_text=marked_text,
        own_marks=own_marks,
    )
    return environment


def _harmless(value: Any) -> Any:
    return on_page(value) if isinstance(value, str) and not isinstance(value, Markup) else value


def _breakable(name: str) -> Markup:
    """Let a name such as `card_not_working` wrap between its words."""
    return name if isinstance(name, Markup) else Markup("_<wbr>").join(on_page(name).split("_"))
