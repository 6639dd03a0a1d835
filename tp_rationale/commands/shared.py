"""What several commands have in common."""

import contextlib
import os
import shutil
import stat
import sys
import tempfile
import textwrap
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TextIO, cast

import click

from tp_rationale.errors import UsageError
from tp_rationale.files import atomic_file, is_stream, writing
from tp_rationale.messages import printable
from tp_rationale.plugins import load_plugin


def _load_plugins(_context: click.Context, _option: click.Parameter, paths: tuple[str, ...]) -> None:
    for path in paths:
        from tp_rationale.runtime import load_tensorflow

        load_tensorflow()
        load_plugin(path)


def _one_or_several(_context: click.Context, _option: click.Parameter, names: tuple[str, ...]) -> Any:
    return list(names) if len(names) > 1 else next(iter(names), None)


def _if_any(_context: click.Context, _option: click.Parameter, values: tuple[str, ...]) -> list[str] | None:
    return list(values) or None


model_option = click.option(
    "--model",
    metavar="DIR",
    help="A model's base folder or one version.  [default: the newest in saved_models/]",
)
data_dir_option = click.option("--data-dir", metavar="DIR", help="The folder with a preset's files.")
text_column_option = click.option(
    "--text-column",
    metavar="C",
    multiple=True,
    callback=_one_or_several,
    help="The column of texts. Found if left out. Repeat it to join several.",
)
label_column_option = click.option(
    "--label-column",
    metavar="C",
    multiple=True,
    callback=_one_or_several,
    help="The column of labels or tags. Found if left out. Repeat it for several targets.",
)
rationale_column_option = click.option(
    "--rationale-column",
    metavar="C",
    help="A column of people's marks of the evidence. They are scored against, and learnt on request.",
)
ignore_option = click.option(
    "--ignore",
    metavar="PHRASE",
    multiple=True,
    callback=_if_any,
    help="A word or phrase that no player reads or selects. Repeat it for more.",
)
ignore_pattern_option = click.option(
    "--ignore-pattern",
    metavar="REGEX",
    multiple=True,
    callback=_if_any,
    help="The same for whatever a regular expression matches.",
)
corrections_option = click.option(
    "--corrections",
    metavar="FILE",
    multiple=True,
    callback=_if_any,
    help="Merge a file that was saved from `review`, or a folder of them. Repeat it for more.",
)
set_option = click.option(
    "--set", "assignments", metavar="KEY=VALUE", multiple=True, help="Change a setting: see docs/settings.md."
)
plugin_option = click.option(
    "--plugin",
    metavar="FILE.py",
    multiple=True,
    expose_value=False,
    callback=_load_plugins,
    help="Run a Python file that registers a reward or a generator.",
)
required_recall_option = click.option(
    "--required-recall",
    type=float,
    metavar="R",
    help="Find this share of each class but the default, such as 0.9.",
)
output_option = click.option("--output", metavar="FILE", help="Write here, not to standard output.")


def notify(message: str) -> None:
    """Print a notice on standard error. On a terminal its lines break between words."""
    for line in map(printable, message.split("\n")):
        if sys.stderr.isatty():
            width = shutil.get_terminal_size().columns
            line = textwrap.fill(line, width, break_long_words=False, break_on_hyphens=False)
        click.echo(line, err=True)


def given(**options: Any) -> dict[str, Any]:
    """Return the options that the user did not leave out."""
    return {name: value for name, value in options.items() if value is not None}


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
