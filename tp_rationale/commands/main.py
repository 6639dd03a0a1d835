"""The program: its commands, and how a failure ends."""

import itertools
import os
import signal
import sys
from typing import Any

import click

from tp_rationale import __version__, runtime
from tp_rationale.commands import (
    calibrate,
    check,
    evaluate,
    explain,
    promote,
    reproduce,
    review,
    serve,
    study,
    train,
)
from tp_rationale.commands.shared import notify
from tp_rationale.errors import RationaleError, UsageError

_SECTIONS = {
    "Commands": (
        train.train,
        explain.explain,
        evaluate.evaluate,
        check.check,
        review.review,
        calibrate.calibrate,
        promote.promote,
        serve.serve,
    ),
    "For research": (reproduce.reproduce, study.study),
}


class _Program(click.Group):
    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, self.commands))
        for title, commands in _SECTIONS.items():
            with formatter.section(title):
                formatter.write_dl(
                    [
                        (f"{each.name:{width}}", each.get_short_help_str(formatter.width - width - 6))
                        for each in commands
                    ]
                )

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except RationaleError as error:
            notify(f"Error: {error}")
            ctx.exit(2 if isinstance(error, UsageError) else 1)
        except BrokenPipeError:  # the reader, such as `head`, has had enough
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            ctx.exit(0)
        except OSError as error:
            place = f" ({error.filename})" if error.filename else ""
            notify(
                f"Error: {error.strerror or error}{place}. Check the path, its permissions and the free space."
            )
            ctx.exit(1)
        except MemoryError:
            notify("Error: Out of memory. Use fewer rows, or lower batch_words or max_length.")
            ctx.exit(1)


@click.group(cls=_Program, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(__version__, prog_name="tp-rationale")
def program() -> None:
    """Train text classifiers that show their evidence.

    \b
    Start with:
      train beer-single      (or a labelled file: train tickets.csv)
      explain "huge tan head, thick lacing"
    """


for command in itertools.chain(*_SECTIONS.values()):
    program.add_command(command)


def main() -> None:
    """Run the program. SIGTERM ends it as Ctrl-C does, leaving nothing half-written."""
    runtime.claim()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="backslashreplace", encoding=None if stream.isatty() else "utf-8")
    program()
