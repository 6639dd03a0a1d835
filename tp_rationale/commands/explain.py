"""`explain`: labels with their evidence."""

import contextlib
import functools
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, Any

import click

from tp_rationale.commands import shared
from tp_rationale.commands.shared import choose_format, open_output
from tp_rationale.errors import UsageError

if TYPE_CHECKING:
    from tp_rationale.inference.results import Explanation


Inputs = Iterable[tuple[str, dict[str, Any]]]
Chunk = list[tuple[str, dict[str, Any]]]
_FORMATS = ("text", "jsonl", "csv", "html", "xlsx", "label-studio")
_CHUNK_ROWS, _CHUNK_CHARACTERS = 4096, 4_000_000


@click.command()
@click.argument("texts", metavar="[TEXT]...", nargs=-1)
@shared.model_option
@click.option(
    "--input",
    "input_file",
    metavar="FILE",
    help="A file of texts, a folder of documents, or - for standard input.",
)
@shared.text_column_option
@click.option(
    "--weights", is_flag=True, help="Weigh the spans of word players too. Phrases always have their weights."
)
@click.option("--runner-up", is_flag=True, help="Add the second most likely class, with its best evidence.")
@click.option(
    "--passages", is_flag=True, help="Read long documents sentence by sentence, and list the flagged ones."
)
@click.option(
    "--format", "output_format", type=click.Choice(_FORMATS), help="[default: text, or as --output ends]"
)
@shared.output_option
@shared.set_option
@shared.plugin_option
def explain(
    texts: tuple[str, ...],
    model: str | None,
    input_file: str | None,
    text_column: str | list[str] | None,
    output_format: str | None,
    output: str | None,
    assignments: tuple[str, ...],
    weights: bool,
    runner_up: bool,
    passages: bool,
) -> None:
    """Predict each TEXT's label, and show the words that it was predicted from.

    With no TEXT it reads standard input. At a terminal, it answers each line as you type it.
    """
    from tp_rationale.model import SYNTHETIC_NOTICE, load
    from tp_rationale.reports.writers import write_explanations

    if texts and input_file:
        raise UsageError("Give texts or --input, not both.")
    typed = not texts and not input_file and sys.stdin.isatty()
    if (texts or typed) and (text_column or assignments):
        raise UsageError("--text-column and --set say how to read a file. Leave them out, or give --input.")
    chosen, faults = choose_format(output_format, output, _FORMATS), Counter[str]()
    loaded = load(model)
    if loaded.synthetic:
        shared.notify(SYNTHETIC_NOTICE)
    rows: Inputs = [(text, {}) for text in texts]
    if typed:
        loaded.explain([""], weights=weights, runner_up=runner_up)  # the wait comes before the prompt
        shared.notify(f"Model {loaded.id}. Type a text and press Enter. Ctrl-D ends.")
        rows = ((line, {}) for line in typed_lines())
    elif not texts:
        from tp_rationale.datasets.sources import stream_texts
        from tp_rationale.evaluation.scored_rows import reading_settings
        from tp_rationale.settings.presets import parse_assignments

        settings = reading_settings(
            loaded, parse_assignments(assignments) | shared.given(text_column=text_column)
        )
        rows = stream_texts(
            input_file or "-", settings, shared.notify, loaded.metadata["data"]["text_column"]
        )

    source = None if texts else input_file or "-"
    explain_texts = functools.partial(loaded.explain, weights=weights, runner_up=runner_up, passages=passages)
    # Excel takes a CSV file for UTF-8 only if it starts with a byte-order mark.
    with open_output(output, source, encoding="utf-8-sig" if chosen == "csv" else "utf-8") as stream:
        answers = _explained(explain_texts, _chunks(rows, 1 if typed else _CHUNK_ROWS), faults)
        if typed and output not in (None, "-"):
            answers = shown(answers)
        write_explanations(answers, chosen, stream, shared.notify)
    if chosen == "label-studio":
        from tp_rationale.reports.label_studio_tasks import write_config

        write_config(loaded.targets, output, shared.notify)
    if faults["unfamiliar"]:
        shared.notify(f"Texts unlike those of training, which need review: {faults['unfamiliar']:,}.")
    if faults["bad_tags"]:
        from tp_rationale.data.labelled import FORM

        shared.notify(
            f"Texts with missing or broken entity tags: {faults['bad_tags']:,}. Write them like this: {FORM}"
        )
    if faults["truncated"]:
        limit = loaded.metadata["config"]["max_length"]
        reach = "the limit of a document or a sentence" if passages else f"the model's {limit:,} words"
        remedy = " --passages reads them to the end." if loaded.reads_phrases and not passages else ""
        shared.notify(f"Texts read only as far as {reach}: {faults['truncated']:,}.{remedy}")


def _chunks(rows: Inputs, most: int) -> Iterator[Chunk]:
    chunk, size = [], 0
    for row in rows:
        chunk.append(row)
        size += len(row[0]) + sum(len(value) for value in row[1].values() if isinstance(value, str))
        if len(chunk) == most or size > _CHUNK_CHARACTERS:
            yield chunk
            chunk, size = [], 0
    if chunk:
        yield chunk


def _explained(
    explain_texts: Callable[[list[str]], list["Explanation"]], chunks: Iterable[Chunk], faults: Counter[str]
) -> Iterator[tuple["Explanation", dict[str, Any]]]:
    for chunk in chunks:
        for explanation, (_, others) in zip(explain_texts([text for text, _ in chunk]), chunk, strict=True):
            faults[explanation.status] += 1
            faults["truncated"] += explanation.truncated
            faults["unfamiliar"] += explanation.unfamiliar and explanation.status == "ok"
            yield explanation, others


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
