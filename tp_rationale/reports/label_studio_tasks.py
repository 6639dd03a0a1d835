"""Explanations as Label Studio's tasks with predictions, and the labelling config that shows them."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TextIO
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from tp_rationale.files import atomic_file, is_stream
from tp_rationale.inference.highlighting import findings
from tp_rationale.inference.results import Explanation
from tp_rationale.messages import Notify, ignore
from tp_rationale.reports import field_names
from tp_rationale.reports.table_rows import PLACE, Columns, Rows, as_cell, finite, renamed
from tp_rationale.targets import Targets

REASON = "reason"
"""The key in a task's data that says why it is in a queue."""
_MOST_INLINE = 12


def _control(target: str) -> str:
    return field_names.STUDIO_PREFIX + target if target else field_names.STUDIO_LABEL


def _shown(name: str) -> str:
    """Return a name as a tag's `value`, where `$` starts a variable and has no escape. A wide one does not."""
    return as_cell(name).replace("$", "＄")


def _results(explanation: Explanation) -> Iterator[tuple[str, str, dict[str, Any]]]:
    """Yield each result's control, type and value."""
    if explanation.labels:
        yield field_names.STUDIO_TAGS, "choices", {"choices": explanation.labels}
    for name, each in explanation.parts.items():
        if each.value is not None:
            yield _control(name), "number", {"number": each.value}
        elif each.label is not None and explanation.labels is None:
            yield _control(name), "choices", {"choices": [each.label]}
        for span in each.support:
            place = {"start": span.start, "end": span.end, "text": span.text}
            yield field_names.STUDIO_SPANS, "labels", place | {"labels": [name or field_names.STUDIO_SPANS]}


def _task(explanation: Explanation, others: Columns) -> dict[str, Any]:
    results = [
        {"id": f"r{number}", "from_name": control, "to_name": field_names.TEXT, "type": kind, "value": value}
        for number, (control, kind, value) in enumerate(_results(explanation))
    ]
    parts = explanation.parts
    sure = [each.confidence for each in parts.values() if each.confidence is not None]
    prediction = {"model_version": explanation.model, "result": results} | (
        {"score": min(sure)} if sure else {}
    )
    ours = dict.fromkeys(
        [field_names.TEXT, field_names.STUDIO_TAGS, field_names.STUDIO_SPANS, *map(_control, parts)]
    )
    return {"data": {field_names.TEXT: explanation.text} | renamed(others, ours), "predictions": [prediction]}


def _by_sentence(rows: Rows) -> Rows:
    """A flagged sentence is a task of its own, so that its correction can be learnt from."""
    for number, (explanation, others) in enumerate(rows, 1):
        for each in findings(explanation):
            place = dict(zip(PLACE, (number, each.line, each.start, each.end), strict=True))
            yield each.alone, renamed(others, place) | place
        if not explanation.passages:
            place = {} if explanation.passages is None else {"document": number}
            yield explanation, renamed(others, place) | place


def write_tasks(rows: Rows, stream: TextIO) -> None:
    """Write a JSON list with a task on each line. A row's other columns join its text in `data`."""
    stream.write("[")
    for number, row in enumerate(_by_sentence(rows)):
        stream.write(("," if number else "") + "\n" + json.dumps(finite(_task(*row)), default=str))
    stream.write("\n]\n")


def labelling_config(targets: Targets, for_review: bool = False) -> str:
    """Return the XML of an interface for a model's tasks. Those of a review also show their reason."""
    view = Element("View")

    def control(tag: str, name: str, **attributes: str) -> Element:
        return SubElement(view, tag, {"name": as_cell(name), "toName": field_names.TEXT, **attributes})

    def fill(parent: Element, tag: str, values: list[str]) -> None:
        if len(values) > _MOST_INLINE and tag == "Choice":
            parent.set("layout", "select")
        for value in values:
            alias = {"alias": as_cell(value)} if "$" in value else {}  # results hold this, if there is one
            SubElement(parent, tag, {"value": _shown(value), **alias})

    if for_review:
        SubElement(view, "Header", value=f"${REASON}", size="5")
    spans = [name or field_names.STUDIO_SPANS for name in targets.names]
    fill(control("Labels", field_names.STUDIO_SPANS), "Label", [*spans, field_names.NEVER_USE])
    SubElement(view, "Text", name=field_names.TEXT, value=f"${field_names.TEXT}")
    if targets.are_tags:
        fill(
            control("Choices", field_names.STUDIO_TAGS, choice="multiple", layout="inline"),
            "Choice",
            targets.names,
        )
    for target in () if targets.are_tags else targets:
        if target.name:
            SubElement(view, "Header", value=_shown(target.name), size="5")
        if target.labels:
            choices = control("Choices", _control(target.name), choice="single", layout="inline")
            fill(choices, "Choice", target.labels)
        else:
            control("Number", _control(target.name))  # a `step` would allow only its exact multiples
    ElementTree.indent(view)
    return ElementTree.tostring(view, "unicode") + "\n"


def write_config(
    targets: Targets, tasks: str | Path | None, notify: Notify = ignore, for_review: bool = False
) -> None:
    """Write the config beside the file of tasks, as `.config.xml`. Beside a stream, it goes to `notify`."""
    config = labelling_config(targets, for_review)
    if tasks is None or tasks == "-" or is_stream(Path(tasks)):
        notify(f"The labelling config for Label Studio:\n{config.rstrip()}")
        return
    path = Path(tasks).with_suffix(".config.xml")
    with atomic_file(path) as file:
        file.write(config)
    notify(f"In Label Studio, paste {path} as the labelling config, and import {tasks}.")
