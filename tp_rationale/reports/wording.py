"""What every view says in the same words, and how it makes a user's text harmless to show."""

import re

from tp_rationale.inference.results import Explanation

UNSAFE = re.compile(
    r"[\x00-\x1f\x7f-\x9f"  # controls, with which terminal escapes start
    r"\u2028\u2029\u202a-\u202e\u2066-\u2069"  # line separators and changes of writing direction
    r"\ud800-\udfff"  # lone surrogates, which no encoding can write
    r"\ufff9-\ufffb\U000e0000-\U000e007f]"  # annotations and tags, which can hide whole words
)
SYNTHETIC_SCORES = "These scores come from the synthetic sample. They say nothing about real data."
SYNTHETIC_MODEL = "model trained on the synthetic sample"
_STATUS_NOTES = {
    "empty": "the text has no words",
    "bad_tags": "mark both entities, as in: The <e1>call</e1> was about the <e2>bill</e2>",
}


def printable(text: str, keep: str = "") -> str:
    r"""Spell out as `\x1b` or `\n` each character that could act on a display, except those in `keep`."""
    return UNSAFE.sub(lambda found: found[0] if found[0] in keep else ascii(found[0])[1:-1], text)


def answer(explanation: Explanation) -> str:
    """Return the label with its confidence, or the rating."""
    if explanation.value is not None:
        return f"{explanation.value:.3f}"
    if explanation.label is None:
        return "no value" if explanation.regression else "no label"
    confidence = "" if explanation.confidence is None else f" ({explanation.confidence:.0%})"
    return printable(explanation.label) + confidence


def notes(explanation: Explanation) -> list[str]:
    """Return what a reader must know before trusting the answer."""
    status = explanation.status
    candidates = {
        f"{status}: {_STATUS_NOTES.get(status)}": status != "ok",
        "needs review": explanation.needs_review and status == "ok",
        "truncated: the end was not read": explanation.truncated,
        SYNTHETIC_MODEL: explanation.synthetic,
    }
    return [note for note, applies in candidates.items() if applies]
