"""`review`: the texts that a person should look at next."""

import itertools
import sys
from pathlib import Path

import click

from tp_rationale.commands import shared
from tp_rationale.commands.shared import choose_format, open_output, spare_inputs
from tp_rationale.errors import RationaleError, UsageError
from tp_rationale.messages import counted

_ENDINGS = {"html": ".html", "jsonl": ".jsonl", "xlsx": ".xlsx", "label-studio": ".json"}
_NEXT_STEPS = {
    "html": " Open it in a browser, and give the file that it saves to `train --corrections`.",
    "xlsx": " Fill in its yellow columns, and give it to `train --corrections`.",
}


@click.command()
@shared.model_option
@click.option("--input", "input_file", metavar="FILE", help="Unlabelled texts, or - for standard input.")
@shared.text_column_option
@click.option(
    "--limit",
    metavar="N",
    type=click.IntRange(min=1),
    help="Texts in the queue.  [default: 100, or 50 after train --class]",
)
@click.option(
    "--format",
    "output_format",
    type=click.Choice(list(_ENDINGS)),
    help="[default: html, or as --output ends]",
)
@shared.output_option
@shared.set_option
@shared.plugin_option
def review(
    model: str | None,
    input_file: str | None,
    text_column: str | list[str] | None,
    limit: int | None,
    output_format: str | None,
    output: str | None,
    assignments: tuple[str, ...],
) -> None:
    """Rank doubtful labels, or what to label next.

    The queue holds the training rows whose label is probably wrong. With --input, it holds the texts of
    that file that are most worth labelling. After train --class, it holds those of the training file.
    """
    from tp_rationale.model import SYNTHETIC_NOTICE, load

    if not input_file and (text_column or assignments):
        raise UsageError("--text-column and --set say how to read a file. Leave them out, or give --input.")
    if output is None and output_format != "jsonl" and sys.stdout.isatty():
        output = _free_name(_ENDINGS[output_format or "html"])
    is_json = Path(output or "").suffix.lower() == ".json"
    chosen = choose_format(output_format or ("label-studio" if is_json else None), output, tuple(_ENDINGS))

    from tp_rationale.reports.label_studio_tasks import write_config
    from tp_rationale.review.queue import make_queue, read_inputs, spare_answers
    from tp_rationale.settings.presets import parse_assignments

    spare_inputs(output, input_file)
    spare_answers(output)
    loaded = load(model)
    if loaded.synthetic:
        shared.notify(SYNTHETIC_NOTICE)
    settings = parse_assignments(assignments) | shared.given(text_column=text_column)
    inputs = read_inputs(loaded, input_file, settings, shared.notify) if input_file else None
    with open_output(output, input_file) as stream:
        if not (queue := make_queue(loaded, inputs, limit, shared.notify)):
            raise RationaleError(
                "No text is left to review. Give --input a file of texts that are new to the model."
            )
        queue.write(stream, chosen)
        spare_answers(output)  # someone may have saved it while the texts were ranked
    if output not in (None, "-"):
        shared.notify(f"Wrote {counted(len(queue), 'text')} to {output}.{_NEXT_STEPS.get(chosen, '')}")
    if chosen == "label-studio":
        write_config(loaded.targets, output, shared.notify, for_review=True)


def _free_name(ending: str) -> str:
    """A terminal cannot show a page, so it goes to a file. An earlier one may hold someone's work."""
    names = (f"review-{number}{ending}" if number > 1 else f"review{ending}" for number in itertools.count(1))
    return next(name for name in names if not Path(name).exists())
