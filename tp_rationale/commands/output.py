"""Where a command's output goes, and in which format."""

import contextlib
import os
import shutil
import stat
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import TextIO, cast

from tp_rationale.errors import UsageError
from tp_rationale.files import atomic_file, is_stream, writing

_OTHER_SPELLINGS = {"txt": "text", "log": "text", "out": "text", "htm": "html", "ndjson": "jsonl"}
_NEVER_TEXT = {"xlsx", "xlsm", "xls", "ods", "docx", "pdf", "parquet", "zip", "gz", "bz2", "xz", "zst"}


def choose_format(chosen: str | None, output: str | None, formats: tuple[str, ...]) -> str:
    """Return the format asked for, or that of the output file's extension, or else the first."""
    suffix = Path(output or "").suffix.lower().lstrip(".")
    suffix = suffix if suffix[:1].isalpha() else ""  # `answers.2024-05` has a date, not an extension
    named = _OTHER_SPELLINGS.get(suffix, suffix)
    if chosen and suffix and chosen != named and _NEVER_TEXT & {chosen, named}:
        raise UsageError(
            f"--format {chosen} does not make a .{suffix} file. Rename {output}, or change the format."
        )
    if not chosen and suffix and named not in formats:
        endings = ", ".join(".txt" if each == "text" else f".{each}" for each in formats if "-" not in each)
        or_format = ", or give --format" if len(formats) > 1 and named not in _NEVER_TEXT else ""
        raise UsageError(f"This command cannot write a .{suffix} file. End --output in {endings}{or_format}.")
    if chosen == "xlsx" and output in (None, "-") and sys.stdout.isatty():
        raise UsageError("A workbook cannot be shown in a terminal. Add --output FILE.xlsx.")
    return chosen or named or formats[0]


def _regular_file(path: str | Path, standard: TextIO) -> tuple[int, int] | None:
    """Return what identifies the file under a name, or behind the standard stream that `-` stands for."""
    try:
        found = os.fstat(standard.fileno()) if path == "-" else Path(path).stat()
    except (OSError, ValueError):
        return None
    return (found.st_dev, found.st_ino) if stat.S_ISREG(found.st_mode) else None


def spare_inputs(output: str | Path | None, *inputs: str | None) -> None:
    """Refuse to write to a file that is being read, however either is named."""
    target = _regular_file(output or "-", sys.stdout)
    if target and target in [_regular_file(each, sys.stdin) for each in inputs if each]:
        if output in (None, "-"):
            raise UsageError("Standard output leads to the input file. Send it to another.")
        raise UsageError(f"--output would replace the input {output}. Choose another name.")


@contextlib.contextmanager
def open_output(output: str | None, *inputs: str | None, encoding: str = "utf-8") -> Iterator[TextIO]:
    """Yield standard output, or a file that appears only when it is whole and is not one of the inputs."""
    spare_inputs(output, *inputs)
    if output is None or output == "-":
        yield sys.stdout
        sys.stdout.flush()
    elif is_stream(path := Path(output)):
        with atomic_file(path) as stream:
            yield cast(TextIO, stream)
    else:
        with writing(path):
            (folder := path.resolve().parent).mkdir(parents=True, exist_ok=True)
            # The work may take hours. A draft with no name leaves nothing behind if the process is killed.
            with tempfile.TemporaryFile("w+", encoding=encoding, newline="", dir=folder) as draft:
                yield cast(TextIO, draft)
                draft.seek(0)
                with atomic_file(path, "wb") as file:
                    shutil.copyfileobj(draft.buffer, file)
