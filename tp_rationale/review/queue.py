"""The texts that a person should look at, in order, and the files that carry them."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, TextIO, cast

from tp_rationale.datasets.sources import stream_texts, texts_from_memory
from tp_rationale.errors import UsageError
from tp_rationale.evaluation.scored_rows import reading_settings, stored_rows
from tp_rationale.examples import ONLY, YES, Example
from tp_rationale.files import atomic_file, is_stream, writing
from tp_rationale.messages import Notify, ignore, printable
from tp_rationale.reports import label_studio_tasks
from tp_rationale.reports.writers import write_objects
from tp_rationale.review.items import Item, Range, choices_of, range_of, summary, supporting
from tp_rationale.review.next_labels import Inputs, find_next_labels
from tp_rationale.review.review_page import render_page
from tp_rationale.review.review_workbook import is_blank_workbook, write_workbook
from tp_rationale.review.wrong_labels import find_wrong_labels
from tp_rationale.store.stored import StoredModel
from tp_rationale.targets import Targets

_FORMATS = {".html": "html", ".htm": "html", ".jsonl": "jsonl", ".xlsx": "xlsx", ".json": "label-studio"}


class Queue(list[Item]):
    """A list of items, the most useful first. `choices` has each target's classes, or a rating's steps."""

    def __init__(
        self,
        items: Iterable[Item],
        targets: Targets,
        choices: list[list[Any]],
        ranges: Mapping[str, Range | None] | None = None,
    ) -> None:
        super().__init__(items)
        self.targets, self.choices, self.ranges = targets, choices, ranges

    def save(self, path: str | Path, format: str | None = None) -> None:
        """Write the page, JSON Lines, the workbook or Label Studio's tasks, as `format` or the extension says."""
        chosen = format_of(path, format)
        spare_answers(path)
        with atomic_file(path) as file:
            self.write(cast(TextIO, file), chosen)
        if chosen == "label-studio":
            label_studio_tasks.write_config(self.targets, path, for_review=True)

    def write(self, stream: TextIO, format: str) -> None:
        """Write the queue to an open file."""
        if format == "html":
            stream.write(render_page(self, self.targets, self.choices, self.ranges))
        elif format == "xlsx":
            write_workbook(self, self.targets, self.choices, stream.buffer)
        elif format == "jsonl":
            write_objects(((item.to_dict(), dict(item.columns)) for item in self), stream)
        else:
            label_studio_tasks.write_tasks(map(self._task, self), stream)

    def _task(self, item: Item) -> tuple[Any, dict[str, Any]]:
        reason = item.reason
        if item.given is not None and self.targets.several:
            reason += f" Its label now: {summary(item.given, self.targets) or 'no tags'}."
        return supporting(item.suggestion), {label_studio_tasks.REASON: reason}


def format_of(path: str | Path, chosen: str | None) -> str:
    """Return the format asked for, or that of the file's extension."""
    found = chosen or _FORMATS.get(Path(path).suffix.lower())
    if found is None or found not in _FORMATS.values():
        raise UsageError(
            f"A queue cannot be written as {chosen or path}. End the file's name in {', '.join(_FORMATS)}, "
            f"or give one of the formats {', '.join(dict.fromkeys(_FORMATS.values()))}."
        )
    return found


def spare_answers(output: str | Path | None) -> None:
    """Refuse to replace a file that may hold a person's answers, which is any but a page or an untouched queue."""
    if output is None or output == "-":
        return
    with writing(path := Path(output)):
        if path.exists() and not is_stream(path) and not _is_untouched(path):
            raise UsageError(
                f"{printable(output)} may hold someone's answers, so it was not replaced. "
                "Choose another name, or delete that file."
            )


def _is_untouched(path: Path) -> bool:
    content = path.read_bytes().strip()
    try:
        if content.startswith(b"PK"):
            return is_blank_workbook(path)
        if content.startswith(b"["):
            return all(task.keys() == {"data", "predictions"} for task in json.loads(content))
        return content.startswith(b"<!doctype html>") or all(map(_is_unedited, content.splitlines()))
    except Exception:  # what cannot be read as a queue, for whatever reason, is something else
        return False


def _is_unedited(line: bytes) -> bool:
    """Tell whether a line of a queue still has the model's answers. Of a rating, that cannot be told."""
    found = json.loads(line)
    own = found.get("targets", {ONLY: found})
    return (
        "suggested_label" in found
        and found.keys().isdisjoint({"rationale", "evidence", "ignore"})
        and all(
            each["probabilities"][each["label"]]
            == each.get("confidence", max(each["probabilities"].values()))
            for each in own.values()
        )
        and ("labels" not in found or found["labels"] == [name for name in own if own[name]["label"] == YES])
    )


def read_inputs(model: StoredModel, source: Any, settings: Mapping[str, Any], notify: Notify) -> Inputs:
    """Return the texts of a file, a sequence or a data frame. Those of a file come with their other columns."""
    reading, trained_on = reading_settings(model, settings), model.metadata["data"]["text_column"]
    if isinstance(source, str | Path):
        return stream_texts(source, reading, notify, trained_on)
    return [(text, {}) for text in texts_from_memory(source, reading.text_column, trained_on)]


def make_queue(
    model: StoredModel, inputs: Inputs | None, limit: int | None, notify: Notify = ignore
) -> Queue:
    """Rank the `inputs` for labelling. Without any, rank the model's own unlabelled texts, or else its labels."""
    if inputs is None and model.config.classes:
        inputs = [(row.text, {}) for row in model.split("unlabelled")] or None
    if limit is None:
        limit = 50 if model.config.classes else 100
    if isinstance(limit, bool) or not isinstance(limit, int) or limit < 1:
        raise UsageError(f"limit must be a whole number of at least 1, got {limit!r}.")
    train = model.split("train") if inputs is None else stored_rows(model, "train")
    examples = train + stored_rows(model, "dev")
    choices = [choices_of(target, examples) for target in model.targets]
    model.load_tensorflow()
    if inputs is None:
        marked = {each.text: each for each in examples if each.rationale or each.marks}
        items = [
            _with_marks(item, marked.get(item.text))
            for item in find_wrong_labels(model, examples, choices, limit, notify)
        ]
    else:
        items = find_next_labels(model, examples, choices, inputs, limit, notify)
    return Queue(
        items, model.targets, choices, {each.name: range_of(each, examples) for each in model.targets}
    )


def _with_marks(item: Item, row: Example | None) -> Item:
    """Give an item its row's own marks, which the page shows with the row's own answers."""
    if row is None:
        return item
    return replace(item, given_marks={name: row.marked(name) or () for name in item.suggested})
