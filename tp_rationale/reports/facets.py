"""What a page's texts can be filtered by. `templates/texts.js` builds its menus from these."""

from tp_rationale.examples import NO, YES
from tp_rationale.inference.highlighting import findings
from tp_rationale.inference.results import Explanation
from tp_rationale.messages import printable

Facets = dict[str, list[str]]
"""One text's values for the menus `show`, `true` and `answer`."""
SHOWN = {
    "right": "Right answers",
    "wrong": "Mistakes",
    "suspect": "Likely label errors",
    "review": "Needing review",
    "unfamiliar": "Unfamiliar texts",
    "absence": "Answered from absence",
    "truncated": "Not read to the end",
    "unanswered": "Without an answer",
}
"""The choices of the menu `show`."""


def class_name(target: str, label: str) -> str:
    """Name a class so that it is told from those of other targets. A tag goes by its own name."""
    if not target:
        return printable(label)
    return printable(target if label == YES else f"{target} = {label}")


def facets_of(explanation: Explanation) -> Facets:
    """Return what an explanation can be found by without its true answer."""
    answered = explanation.status == "ok"
    given = {  # not the tags that are absent
        name: each
        for name, each in explanation.parts.items()
        if not (name and each.label == NO and each.basis == "whole_text")
    }
    show = {
        "review": explanation.needs_review,
        "unfamiliar": explanation.unfamiliar and answered,
        "absence": answered and (not given or any(each.basis == "whole_text" for each in given.values())),
        "truncated": explanation.truncated,
        "unanswered": not answered,
    }
    every = [*given.items(), *(part for each in findings(explanation) for part in each.alone.parts.items())]
    return {
        "show": [name for name, applies in show.items() if applies],
        "answer": list(
            dict.fromkeys(class_name(name, each.label) for name, each in every if each.label is not None)
        ),
    }
