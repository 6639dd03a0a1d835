"""The texts that a person should look at, in order, and the files that carry them."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, TextIO, cast

from tp_rationale.datasets.sources import stream_texts, texts_from_memory
from tp_rationale.errors import UsageError
from tp_rationale.evaluation.rows import reading_settings, stored_rows
from tp_rationale.files import atomic_file
from tp_rationale.messages import Notify, ignore
from tp_rationale.reports import label_studio
from tp_rationale.reports.writers import write_objects
from tp_rationale.review.items import Item, choices_of, summary
from tp_rationale.review.next_labels import Inputs, find_next_labels
from tp_rationale.review.page import render_page
from tp_rationale.review.workbook import write_workbook
from tp_rationale.review.wrong_labels import find_wrong_labels
from tp_rationale.store.stored import StoredModel
from tp_rationale.targets import Targets

_FORMATS = {".html": "html", ".htm": "html", ".jsonl": "jsonl", ".xlsx": "xlsx", ".json": "label-studio"}


class Queue(list[Item]):
    """A list of items, the most useful first. `choices` has each target's classes, or a rating's steps."""

    def __init__(self, items: Iterable[Item], targets: Targets, choices: list[list[Any]]) -> None:
        super().__init__(items)
        self.targets, self.choices = targets, choices

    def save(self, path: str | Path, format: str | None = None) -> None:
        """Write the page, JSON Lines, the workbook or Label Studio's tasks, as `format` or the extension says."""
        chosen = format_of(path, format)
        with atomic_file(path) as file:
            self.write(cast(TextIO, file), chosen)
        if chosen == "label-studio":
            label_studio.write_config(self.targets, path, for_review=True)

    def write(self, stream: TextIO, format: str) -> None:
        """Write the queue to an open file."""
        if format == "html":
            stream.write(render_page(self, self.targets, self.choices))
        elif format == "xlsx":
            write_workbook(self, self.targets, self.choices, stream.buffer)
        elif format == "jsonl":
            write_objects(((item.to_dict(), dict(item.columns)) for item in self), stream)
        else:
            label_studio.write_tasks(map(self._task, self), stream)

    def _task(self, item: Item) -> tuple[Any, dict[str, Any]]:
        given = (
            "" if item.given is None else f" Its label now: {summary(item.given, self.targets) or 'no tags'}."
        )
        return item.suggestion, {label_studio.REASON: item.reason + given * self.targets.several}


def format_of(path: str | Path, chosen: str | None) -> str:
    """Return the format asked for, or that of the file's extension."""
    found = chosen or _FORMATS.get(Path(path).suffix.lower())
    if found is None or found not in _FORMATS.values():
        raise UsageError(
            f"A queue cannot be written as {chosen or path}. End the file's name in {', '.join(_FORMATS)}, "
            f"or give one of the formats {', '.join(dict.fromkeys(_FORMATS.values()))}."
        )
    return found


def read_inputs(model: StoredModel, source: Any, settings: Mapping[str, Any], notify: Notify) -> Inputs:
    """Return the texts of a file, a sequence or a data frame. Those of a file come with their other columns."""
    reading, trained_on = reading_settings(model, settings), model.metadata["data"]["text_column"]
    if isinstance(source, str | Path):
        return stream_texts(source, reading, notify, trained_on)
    return [(text, {}) for text in texts_from_memory(source, reading.text_column, trained_on)]


def make_queue(model: StoredModel, inputs: Inputs | None, limit: int, notify: Notify = ignore) -> Queue:
    """Rank the `inputs` for labelling, or without any the model's own rows for checking."""
    if isinstance(limit, bool) or not isinstance(limit, int) or limit < 1:
        raise UsageError(f"limit must be a whole number of at least 1, got {limit!r}.")
    train = model.split("train") if inputs is None else stored_rows(model, "train")
    examples = train + stored_rows(model, "dev")
    choices = [choices_of(target, examples) for target in model.targets]
    model.load_tensorflow()
    if inputs is None:
        return Queue(find_wrong_labels(model, examples, choices, limit, notify), model.targets, choices)
    return Queue(find_next_labels(model, examples, choices, inputs, limit, notify), model.targets, choices)
