"""`train`: from a preset or a labelled file to a new version of a model."""

import os
import shlex
from pathlib import Path
from typing import Any

import click

from tp_rationale.commands import shared
from tp_rationale.errors import UsageError

_SECTIONS = {
    "The data": "class text-column label-column group-column time-column dev test ignore ignore-pattern",
    "People's work": "corrections rationale-column learn-rationales",
    "The answers": "default-label required-accuracy per-class required-recall",
    "How much is shown": "words fraction max-words unit",
    "The run": "quality out candidate resume set help",
    "For research and the presets": "variant pieces seed data-dir download tensorboard plugin",
}


class _InSections(click.Command):
    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        records = {max(each.opts, key=len): each.get_help_record(ctx) for each in self.get_params(ctx)}
        for title, names in _SECTIONS.items():
            with formatter.section(title):
                formatter.write_dl([record for name in names.split() if (record := records[f"--{name}"])])


@click.command(cls=_InSections)
@click.argument("source")
@click.option(
    "--class",
    "classes",
    multiple=True,
    metavar="NAME[=DESCRIPTION]",
    callback=lambda _, __, given: list(given) or None,
    help="A class to learn from its name, so that rows need no labels. Repeat it for each.",
)
@click.option(
    "--words",
    type=float,
    metavar="N",
    help="Words in a rationale, on average. Left out, as many as are enough.",
)
@click.option("--fraction", type=float, metavar="F", help="Or their share of all words, such as 0.2.")
@click.option("--pieces", type=float, metavar="N", help="A ceiling on the average number of pieces.")
@click.option("--max-words", type=int, metavar="N", help="A hard cap for each text.")
@click.option(
    "--unit",
    type=click.Choice(["token", "word", "phrase", "sentence"]),
    metavar="NAME",
    help="What is shown whole: phrase or sentence (chosen by the texts), or word or token, as in the paper.",
)
@click.option(
    "--default-label",
    metavar="NAME|none",
    help="The catch-all class, answered when no evidence is found. Found if left out.",
)
@click.option(
    "--required-accuracy",
    type=float,
    metavar="F",
    help="Mark texts too doubtful for this accuracy for review.",
)
@click.option("--per-class", is_flag=True, default=None, help="Require that accuracy of each class.")
@shared.required_recall_option
@click.option(
    "--quality",
    type=click.Choice(["fastest", "fast", "best"]),
    help="fastest uses no transformer, and best fine-tunes one.  [default: fast]",
)
@click.option(
    "--variant",
    type=click.Choice(["lei", "minimax", "introspective", "introspective-minimax"]),
    metavar="NAME",
    help="lei, minimax, introspective or introspective-minimax (the default).",
)
@click.option("--seed", type=int, metavar="N", help="The training's seed. The split has its own, split_seed.")
@shared.text_column_option
@shared.label_column_option
@shared.rationale_column_option
@click.option(
    "--learn-rationales", is_flag=True, default=None, help="Learn from the marks of the training rows."
)
@shared.ignore_option
@shared.ignore_pattern_option
@shared.corrections_option
@click.option("--group-column", metavar="C", help="Keep rows that agree in this column in one split.")
@click.option("--time-column", metavar="C", help="Split by time: the newest rows are the test split.")
@click.option("--dev", metavar="FILE", help="Rows for checkpoints and calibration. Split off if left out.")
@click.option("--test", metavar="FILE", help="Rows to set aside for evaluate. Split off if left out.")
@shared.data_dir_option
@click.option("--download", is_flag=True, help="Fetch the beer reviews, which are for research only.")
@click.option("--out", metavar="DIR", help="The model's base folder.  [default: saved_models/<name>]")
@click.option("--candidate", is_flag=True, help="Keep the model from TF Serving until it is promoted.")
@click.option("--resume", is_flag=True, help="Continue the unfinished run in the base folder.")
@click.option("--tensorboard", metavar="DIR", help="Write TensorBoard logs here.")
@shared.set_option
@shared.plugin_option
def train(source: str, assignments: tuple[str, ...], **options: Any) -> None:
    """Train a model on SOURCE, and print the folder of its new version.

    SOURCE is a file of texts (CSV, Excel, JSON Lines and more), a YAML config, or a preset:
    beer (three aspects in one model), beer-single, beer-appearance, beer-aroma, beer-palate or semeval.
    """
    from tp_rationale import pipeline
    from tp_rationale.settings.presets import check_names, parse_assignments

    settings = parse_assignments(assignments)
    check_names(settings)
    if options["words"] is not None and options["fraction"] is not None:
        raise UsageError("Give the budget as --words or as --fraction, not both.")
    try:
        model = pipeline.train(source, **settings | shared.given(**options))
    except KeyboardInterrupt:
        shared.notify("\nStopped. Run the same command with --resume to go on from the last checkpoint.")
        raise click.exceptions.Exit(1) from None
    path = str(model.path) if os.path.isabs(options["out"] or "") else os.path.relpath(model.path)  # noqa: PTH117
    base = shlex.quote(str(Path(path).parent.parent))
    following = f"promote {base}" if options["candidate"] else "explain, or evaluate"
    if model.config.classes and not options["candidate"]:
        following = "explain, or review"
    if options["out"] and not options["candidate"]:  # they look in saved_models/ otherwise
        following += f", with --model {shlex.quote(options['out'])}"
    shared.notify(f"Saved {model.id}. Next: {following}.")
    click.echo(path)
