"""`study`: a blind comparison of two models' rationales by people."""

import json
from pathlib import Path

import click

from tp_rationale.commands import shared
from tp_rationale.commands.shared import choose_format, spare_inputs

CANDIDATES_A_TEXT = 5
"""More texts are explained than are shown, because the models must agree on a text's label."""


@click.group()
def study() -> None:
    """Have people compare two models' rationales, blind."""


@study.command()
@click.argument("first", type=click.Path(path_type=Path))
@click.argument("second", type=click.Path(path_type=Path))
@click.option("--input", "source", metavar="FILE", help="Texts to draw from. Default: FIRST's test split.")
@shared.text_column_option
@click.option("--count", type=click.IntRange(min=1), default=100, show_default=True, help="Texts to judge.")
@click.option("--seed", type=int, help="Repeat a draw and its sides. Keep it from the judges.")
@click.option(
    "--output",
    type=click.Path(dir_okay=False, path_type=Path),
    default="study.html",
    show_default=True,
    help="The page. Its key is written beside it.",
)
def make(
    first: Path,
    second: Path,
    source: str | None,
    text_column: str | list[str] | None,
    count: int,
    seed: int | None,
    output: Path,
) -> None:
    """Make a page on which judges compare the models FIRST and SECOND."""
    import tp_rationale
    from tp_rationale.errors import UsageError
    from tp_rationale.research.study_page import make_study, new_key_path, sample_texts

    if text_column and not source:
        raise UsageError("--text-column names a column of --input. Give both, or neither.")
    choose_format(None, str(output), ("html",))
    spare_inputs(output, source)
    new_key_path(output)
    one, other = tp_rationale.load(first), tp_rationale.load(second)
    if one.id == other.id:
        raise UsageError(f"Both folders hold the model {one.id}. Give two different models.")
    if source:
        from tp_rationale.datasets.sources import stream_texts
        from tp_rationale.settings.data_settings import DataSettings

        settings = DataSettings.model_validate({"text_column": text_column})
        texts = (
            text
            for text, _ in stream_texts(source, settings, shared.notify, one.metadata["data"]["text_column"])
        )
    else:
        texts = (example.text for example in one.split("test"))
    sample = sample_texts(texts, CANDIDATES_A_TEXT * count, seed)
    made = make_study(one.explain(sample), other.explain(sample), count, seed)
    key_path = made.save(output)
    shared.notify(
        f"The models give one label, with spans, to {made.key.comparable_fraction:.0%} of {len(sample)} texts. "
        f"They mark the same words in {made.key.identical} of those. "
        f"The page shows {len(made.key.first_sides)} of the others."
    )
    click.echo(f"Send the judges {output}\nKeep to yourself {key_path}")


@study.command()
@click.argument("answers", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option(
    "--key",
    type=click.Path(path_type=Path),
    default="study.key.json",
    show_default=True,
    help="The key that `study make` wrote.",
)
@click.option("--format", "form", type=click.Choice(["text", "json"]), default="text", show_default=True)
def score(answers: tuple[Path, ...], key: Path, form: str) -> None:
    """Score the files of ANSWERS that the judges saved."""
    from rich.console import Console

    from tp_rationale.research.study_page import read_key, read_sheet
    from tp_rationale.research.study_scores import print_study, score_study

    sheets = [
        read_sheet(path) for path in answers if path.resolve() != key.resolve()
    ]  # `*.json` has the key too
    result = score_study(read_key(key), sheets)
    if form == "json":
        click.echo(json.dumps(result))
    else:
        print_study(result, Console())
