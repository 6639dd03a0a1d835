"""A folder with a subfolder for each class and a file for each text."""

import os
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from tp_rationale import limits
from tp_rationale.data.streams import Decoded, name_of, open_bytes
from tp_rationale.data.table import Reading, Row, Table
from tp_rationale.errors import RationaleError
from tp_rationale.messages import ignore, printable

_CLUTTER = ("__MACOSX", "Thumbs.db", "desktop.ini")
_TABLES = (".csv", ".tsv", ".jsonl", ".xlsx", ".parquet", ".arrow")


def read_folder(folder: Path, encoding: str | None, reading: Reading) -> Table:
    """Read each file as one text, labelled with its top subfolder."""
    files = list(files_in(folder))
    tables = [path for path in files if set(path.suffixes) & set(_TABLES)]
    if tables and len(tables) >= len(files) / 4:
        raise RationaleError(
            f"{reading.name} holds tables, not a file for each text. "
            f"Give one, such as {printable(max(tables, key=lambda path: 'train' in str(path.relative_to(folder))))}."
        )
    classes = {path.relative_to(folder).parts[0] for path in files if path.parent != folder}
    if not reading.texts_only and {"train", "test"} <= classes:
        raise RationaleError(
            f"{reading.name} holds splits, not classes. Give its train folder, and its test folder as --test."
        )
    if not reading.texts_only and not classes:
        raise RationaleError(
            f"{reading.name} has no subfolders with files. "
            "Make one for each class, with a file for each text."
        )
    return Table(reading.name, ["text", "label", "file"], _rows(folder, files, encoding, reading), "file")


def is_visible(path: Path) -> bool:
    """Tell a user's own file from what an operating system leaves behind."""
    return not any(part.startswith(".") or part in _CLUTTER for part in path.parts)


def shards_in(folder: Path) -> list[Path]:
    """Return the files of a folder that holds one split of a data set in parts, as Hugging Face saves it."""
    shards = sorted(path for path in folder.glob("*-of-*") if path.suffix in (".arrow", ".parquet"))
    return shards if len({path.name.partition("-")[0] for path in shards}) == 1 else []


def files_in(folder: Path) -> Iterator[Path]:
    """Yield the user's own files at any depth, in a fixed order."""

    def refuse(error: OSError) -> None:
        raise RationaleError(
            f"Cannot read {printable(error.filename)}: {error.strerror}. Check its permissions."
        )

    visited = set()
    for root, subfolders, files in os.walk(folder, onerror=refuse, followlinks=True):
        visited.add(Path(root).resolve())
        subfolders[:] = [name for name in _visible(subfolders) if Path(root, name).resolve() not in visited]
        yield from (path for name in _visible(files) if (path := Path(root, name)).is_file())


def _visible(entries: list[str]) -> list[str]:
    return sorted(name for name in entries if is_visible(Path(name)))


def _rows(folder: Path, files: list[Path], encoding: str | None, reading: Reading) -> Iterator[Row]:
    notify = reading.notify

    def notify_once(notice: str) -> None:
        nonlocal notify
        notify(notice)
        notify = ignore

    for number, path in enumerate(files, 1):
        relative = path.relative_to(folder)
        cells = {"label": relative.parts[0] if path.parent != folder else None, "file": relative.as_posix()}
        with open_bytes(path) as (head, stream):
            try:
                decoded = Decoded(
                    head, stream, encoding, replace(reading, name=name_of(path), notify=notify_once)
                )
                text, fault = decoded.read(limits.MAX_TEXT_CHARACTERS + 3), None
            except RationaleError:
                text, fault = "", "content that is not text"
        yield Row(
            number, {"text": text.lstrip("\ufeff").removesuffix("\n").removesuffix("\r"), **cells}, fault
        )
