"""The rows that a model was trained, tuned and is to be tested on.

They lie beside its base folder, which people copy and serve. Each file is named by its content, so versions share it.
"""

import gzip
import hashlib
import json
import os
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import Any

from tp_rationale.examples import SPLITS, Dataset, Example
from tp_rationale.files import atomic_file, writing
from tp_rationale.store.folders import EXTRA, base_of

CORRECTIONS, UNLABELLED = "corrections", "unlabelled"
Rows = dict[str, str]
"""The SHA-256 of each split's file."""


def rows_folder(base: Path) -> Path:
    """Return where the rows of a base folder's models are."""
    return base.resolve().with_name(f"{base.resolve().name}.rows")


def _inside(version: Path, name: str) -> Path:
    return version / EXTRA / f"{name}.jsonl.gz"


def _file_name(name: str, checksum: str) -> str:
    return f"{name}-{checksum[:16]}.jsonl.gz"


def find_rows(version: Path, name: str, checksum: str) -> Path:
    """Return a split's file, or where it should be. Older formats had it inside, and a base may have been renamed."""
    usual = rows_folder(base_of(version)) / _file_name(name, checksum)
    places = chain([_inside(version, name), usual], usual.parents[1].glob(f"*.rows/{usual.name}"))
    return next((path for path in places if os.path.exists(path)), usual)  # noqa: PTH110  another owner's is not there


def _store(base: Path, name: str, content: bytes) -> str:
    checksum, folder = hashlib.sha256(content).hexdigest(), rows_folder(base)
    with writing(folder):
        folder.mkdir(0o700, parents=True, exist_ok=True)
        with atomic_file(path := folder / _file_name(name, checksum), "wb") as file:
            file.write(content)
        path.chmod(0o600)
    return checksum


def carry_rows(version: Path, rows: Rows, base: Path) -> None:
    """Copy a version's rows to where the models of a base folder look for them."""
    for name, checksum in rows.items():
        if (path := find_rows(version, name, checksum)).exists() and path.parent != rows_folder(base):
            _store(base, name, path.read_bytes())


def remove_rows_inside(version: Path, rows: Rows) -> None:
    """Delete the rows that an older format has in its own folder."""
    for name in rows:
        _inside(version, name).unlink(missing_ok=True)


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


def write_splits(base: Path, dataset: Dataset) -> Rows:
    """Store each split as gzipped JSON Lines, and so any corrections and unlabelled texts."""
    files = {name: _lines(getattr(dataset, name)) for name in SPLITS}
    if dataset.unlabelled:
        files[UNLABELLED] = _lines(map(Example, dataset.unlabelled))
    if dataset.corrections:
        files[CORRECTIONS] = (json.dumps(line).encode() + b"\n" for line in dataset.corrections)
    return {
        name: _store(base, name, gzip.compress(b"".join(lines), 1, mtime=0)) for name, lines in files.items()
    }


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
