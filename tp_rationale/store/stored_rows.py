"""The rows that a model was trained, tuned and is to be tested on, kept in its folder."""

import gzip
import hashlib
import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from tp_rationale.examples import SPLITS, Dataset, Example
from tp_rationale.files import atomic_file
from tp_rationale.store.folders import EXTRA

CORRECTIONS = "corrections"


def file_of(name: str) -> str:
    """Return where in a model's folder a split is."""
    return f"{EXTRA}/{name}.jsonl.gz"


def _lines(examples: Iterable[Example]) -> Iterator[bytes]:
    for example in examples:
        fields: list[object] = [
            example.text,
            example.label,
            example.value,
            example.rationale,
            example.other_ratings,
        ]
        fields += (
            [] if example.answers is None else [dict(example.answers), example.marks and dict(example.marks)]
        )
        yield json.dumps(fields).encode() + b"\n"


def split_hashes(dataset: Dataset) -> dict[str, str]:
    """Return a SHA-256 of each split's rows."""
    hashes = {}
    for name in SPLITS:
        digest = hashlib.sha256()
        for line in _lines(getattr(dataset, name)):
            digest.update(line)
        hashes[name] = digest.hexdigest()
    return hashes


def write_splits(folder: Path, dataset: Dataset) -> None:
    """Store each split as gzipped JSON Lines, and so the corrections, if there are any."""
    files = {name: _lines(getattr(dataset, name)) for name in SPLITS}
    if dataset.corrections:
        files[CORRECTIONS] = (json.dumps(line).encode() + b"\n" for line in dataset.corrections)
    for name, lines in files.items():
        with (
            atomic_file(folder / file_of(name), "wb") as raw,
            gzip.GzipFile("", "wb", compresslevel=1, fileobj=raw, mtime=0) as file,
        ):
            file.writelines(lines)


def _example(
    text: str, label: Any, value: Any, spans: Any, others: Any, answers: Any = None, marks: Any = None
) -> Example:
    marks = marks and {name: tuple(map(tuple, own)) for name, own in marks.items()}
    return Example(
        text, label, value, None if spans is None else tuple(map(tuple, spans)), tuple(others), answers, marks
    )


def read_split(path: Path) -> list[Example]:
    """Read one split back."""
    with gzip.open(path) as file:
        return [_example(*json.loads(line)) for line in file]
