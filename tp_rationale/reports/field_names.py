"""The names that the files of `review` and the reader of corrections agree on."""

import hashlib

from tp_rationale.data.splits import text_key

TEXT, TEXT_ID, MORE_TEXT = "text", "text id", "more text"
"""Workbook columns. What a cell cannot hold goes on in `more text 1`, `more text 2` and so on."""
YOUR_LABEL, YOUR_TAGS, YOUR_EVIDENCE = "your label", "your tags", "your evidence"
"""Workbook columns that a person fills in. See `of_target` for several targets."""
SHOWN = GIVEN, SUGGESTED, REASON, MODELS = "given label", "suggested label", "reason", "model's answer"
"""Workbook columns that are there to be read by the person."""
NEVER_USE = "never use"
"""The workbook's column of words to ignore, and the label of such a span in Label Studio."""
NO_TAGS = "(none)"
"""What `your tags` holds for a text that has none, since a blank means that nobody looked."""
SHEETS = REVIEW_SHEET, LABELS_SHEET, HELP_SHEET = "Review", "Labels", "Help"

SAVED_BY = "saved_by"
"""In a line that the page saved: the person's `name`, the `time` and the `sitting`."""

STUDIO_LABEL, STUDIO_TAGS, STUDIO_SPANS = "label", "labels", "evidence"
"""Label Studio's controls: the only target, a choice of several tags, and the spans."""
STUDIO_PREFIX = "label_"
"""Before a target's name, it names that target's own control."""


def of_target(column: str, target: str) -> str:
    """Return the name of a target's own column, such as `your label: food`. The only target has no name."""
    return f"{column}: {target}" if target else column


def text_id(text: str) -> str:
    """Return what finds a text again after a spreadsheet has changed it. The letter keeps it from being a number."""
    return "t" + hashlib.sha256(text_key(text).encode("utf-8", "replace")).hexdigest()[:15]
