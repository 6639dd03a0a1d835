"""What several commands have in common."""

import shutil
import sys
import textwrap
from typing import Any

import click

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
