"""A listed text's marks: those of all its answers at once, and each target's own for `templates/texts.js`."""

from dataclasses import replace
from itertools import pairwise
from typing import Any

from markupsafe import Markup

from tp_rationale.inference import notebook, wording
from tp_rationale.inference.prediction import Prediction
from tp_rationale.messages import printable


def marked_text(explanation: Prediction) -> Markup:
    """Return the text with every mark. Where targets share words, their weights would bury it, and are left out."""
    spans = sorted((span.start, span.end) for each in explanation.targets.values() for span in each.evidence)
    if any(start < end for (_, end), (start, _) in pairwise(spans)):
        targets: dict[str, Prediction] = {
            name: replace(each, spans=tuple(replace(span, weight=None) for span in each.spans))
            for name, each in explanation.targets.items()
        }
        explanation = replace(explanation, targets=targets)
    return Markup(notebook.marked_text(explanation))


def own_marks(explanation: Prediction) -> dict[str, list[dict[str, Any]]]:
    """Return the spans of each target that has any, for `Page.marked`. They count in the text as it is shown."""
    found: dict[str, list[dict[str, Any]]] = {}
    for name, each in explanation.targets.items():
        end = 0
        for stretch in wording.stretches(each) if each.evidence else ():
            start, end = end, end + len(shown(stretch.text))
            if stretch.marked:
                span = {"start": start, "end": end, "against": stretch.against, "caption": stretch.caption}
                span["keys"] = [
                    {
                        "start": start + len(shown(stretch.text[:first])),
                        "end": start + len(shown(stretch.text[:last])),
                    }
                    for first, last in stretch.key_words
                ]
                found.setdefault(printable(name), []).append(span)
    return found


def shown(text: str) -> str:
    """Return a user's text as a page holds it."""
    return printable(text.replace("\r\n", "\n"), keep="\t\n")
