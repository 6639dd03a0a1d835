"""Texts typed at a terminal."""

import contextlib
import sys
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    from tp_rationale.inference.results import Explanation

Answer = tuple["Explanation", dict[str, Any]]
_PROMPT = "> "


def typed_lines() -> Iterator[str]:
    """Yield each line that is not blank, until Ctrl-D or Ctrl-C. Standard output may be a file of answers."""
    with contextlib.suppress(ImportError):
        import readline  # noqa: F401  it gives `input` editing and a history, where the system has it
    if hasattr(sys.stdin, "reconfigure"):
        sys.stdin.reconfigure(errors="replace")
    on_screen = sys.stdout.isatty()
    while True:
        try:
            sys.stdout.flush()
            click.echo("" if on_screen else _PROMPT, nl=False, err=True)
            line = input(_PROMPT if on_screen else "")
        except (EOFError, KeyboardInterrupt):
            click.echo(err=True)
            return
        if line.strip():
            yield line


def shown(answers: Iterable[Answer]) -> Iterator[Answer]:
    """Print each answer on its way to a file."""
    from tp_rationale.reports.writers import write_explanations

    for answer in answers:
        write_explanations([answer], "text", sys.stdout)
        yield answer
