"""Checking labelled data without training on it."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from tp_rationale.data import data_checks, own
from tp_rationale.data.cells import read_times
from tp_rationale.data.labelled import Labelled
from tp_rationale.messages import counted
from tp_rationale.settings.data_settings import DataSettings
from tp_rationale.text.ignoring.candidates import suggest_ignoring

Ignoring = Callable[[Sequence[str]], tuple[list[str], list[tuple[str, int]]]]
"""Gives what is left of some texts, and each phrase and pattern with the number of texts that have it."""


def check(source: Any, settings: DataSettings, ignoring: Ignoring | None = None) -> dict[str, Any]:
    """Report on a file, a folder or a data frame, and on how it meets the settings' dev and test files.

    With `ignoring`, copies and leaks are looked for in what a model would read.
    """
    parts = own.read_splits({"train": own.Source(source), **own.held_out_files(settings)}, settings)
    train = parts["train"]
    if train.times:
        read_times(train.times, train.name)
    warnings = [warning for part in parts.values() for warning in part.warnings]
    touched: list[tuple[str, int]] = []
    if ignoring:
        read = {name: ignoring([example.text for example in part.examples]) for name, part in parts.items()}
        left, touched = read["train"]
        warnings += data_checks.ignoring_warnings(touched, left)
        parts = {name: _with_texts(part, read[name][0]) for name, part in parts.items()}
        train = parts["train"]
    facts = data_checks.describe(train)
    warnings += data_checks.warnings_about(train, facts, settings)
    warnings += data_checks.leak_warnings(facts["labels_in_texts"]) if ignoring else []
    warnings += data_checks.overlaps({name: part.examples for name, part in parts.items()})
    for name in list(parts)[1:]:
        _, count, labels = own.keep_known(parts[name].examples, train.schema())
        if count:
            warnings.append(f"Labels that train lacks are on {counted(count, 'row')} of {name}: {labels}.")
    return {
        "rows": len(train.examples),
        "skipped": train.skipped,
        "unlabelled": len(train.unlabelled),
        "text_column": train.text_column,
        "label_column": train.label_column,
        **facts,
        "ignored": [{"value": value, "texts": count} for value, count in touched],
        "ignore_suggestions": suggest_ignoring(train.examples, train.questions),
        "warnings": warnings,
        "notices": [notice for part in parts.values() for notice in part.notices],
    }


def _with_texts(rows: Labelled, texts: list[str]) -> Labelled:
    examples = [replace(example, text=text) for example, text in zip(rows.examples, texts, strict=True)]
    return replace(rows, examples=examples)
