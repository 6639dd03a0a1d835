"""`evaluate`: scores beside their baselines, and the audit."""

import json
import warnings
from typing import Any

import click

from tp_rationale.commands import shared
from tp_rationale.commands.shared import choose_format, open_output

_FORMATS = ("text", "json", "html")


@click.command()
@click.argument("file", required=False)
@shared.model_option
@shared.data_dir_option
@shared.text_column_option
@shared.label_column_option
@shared.rationale_column_option
@click.option("--spans", metavar="FILE", help="Score another method's spans in place of the model's.")
@click.option(
    "--quick",
    is_flag=True,
    help="Leave out the baselines, the intervals, the mask-shape readers and removing words.",
)
@click.option("--no-examples", is_flag=True, help="Keep every text of the data out of the output.")
@click.option(
    "--format", "output_format", type=click.Choice(_FORMATS), help="[default: text, or as --output ends]"
)
@shared.output_option
@shared.set_option
@shared.plugin_option
def evaluate(
    file: str | None,
    model: str | None,
    no_examples: bool,
    output_format: str | None,
    output: str | None,
    assignments: tuple[str, ...],
    **options: Any,
) -> None:
    """Score a model on a labelled FILE, or on the test split that its training set aside."""
    from rich.console import Console

    from tp_rationale.evaluation.scored_rows import reading_settings
    from tp_rationale.model import SYNTHETIC_NOTICE, load
    from tp_rationale.reports.terminal import print_scores
    from tp_rationale.settings.presets import parse_assignments

    chosen = choose_format(output_format, output, _FORMATS)
    loaded, settings = load(model), parse_assignments(assignments)
    reading_settings(loaded, settings)
    if loaded.synthetic and (chosen != "text" or output):
        shared.notify(SYNTHETIC_NOTICE)
    with open_output(output, file, options["spans"]) as stream:
        with (
            Console(stderr=True).status("Scoring the model, its baselines and the audit's readers"),
            warnings.catch_warnings(action="ignore", category=UserWarning),  # the notices below say the same
        ):
            result = loaded.evaluate(file, **settings | shared.given(**options))
        for notice in result.reading_notices:
            shared.notify(notice)
        scores = result.without_examples() if no_examples else result
        if chosen == "json":
            stream.write(json.dumps(scores, indent=2) + "\n")
        elif chosen == "html":
            stream.write(result.report(examples=not no_examples))
        else:
            print_scores(scores, Console(file=stream, width=None if stream.isatty() else 110))
