"""`check`: what is in a labelled file, before any training."""

import functools
import json
from typing import TYPE_CHECKING, Any

import click

from tp_rationale.commands import shared
from tp_rationale.errors import UsageError
from tp_rationale.messages import counted, listed, printable, quoted

if TYPE_CHECKING:
    from tp_rationale.checking import Ignoring
    from tp_rationale.settings.data_settings import DataSettings

_SHOWN_CLASSES = 20


@click.command()
@click.argument("file")
@click.option(
    "--text-column",
    metavar="C",
    multiple=True,
    help="A column of texts, by name or number. Found if left out.",
)
@click.option(
    "--label-column", metavar="C", multiple=True, help="A column of labels; repeat it for several targets."
)
@click.option("--rationale-column", metavar="C", help="The column of people's rationales.")
@click.option("--group-column", metavar="C", help="Rows that share a value here stay in one split.")
@click.option("--time-column", metavar="C", help="The column by which the newest rows are tested on.")
@shared.ignore_option
@shared.ignore_pattern_option
@click.option("--dev", metavar="FILE", help="A dev file to compare with FILE.")
@click.option("--test", metavar="FILE", help="A test file to compare with FILE.")
@click.option(
    "--set", "assignments", metavar="KEY=VALUE", multiple=True, help="A data setting, such as sheet=2."
)
@click.option(
    "--format", "output_format", type=click.Choice(["text", "json"]), default="text", show_default=True
)
def check(
    file: str,
    dev: str | None,
    test: str | None,
    assignments: tuple[str, ...],
    output_format: str,
    **options: Any,
) -> None:
    """Report on a labelled FILE: its columns, classes, lengths, duplicates, and what to ignore."""
    from tp_rationale import checking

    settings = _settings(assignments, options | {"dev_file": dev, "test_file": test})
    report = checking.check(file, settings, _ignoring(settings))
    for notice in report["notices"]:
        click.echo(notice, err=True)
    click.echo(json.dumps(report, indent=2) if output_format == "json" else _as_text(report))


def _ignoring(settings: "DataSettings") -> "Ignoring | None":
    """Only the tokenizer knows what is ignored, so only then is TensorFlow loaded."""
    if not settings.ignore and not settings.ignore_pattern:
        return None
    from tp_rationale.runtime import load_tensorflow

    load_tensorflow()
    from tp_rationale.text.ignoring.ignored import Ignored
    from tp_rationale.text.ignoring.remains import remains

    return functools.partial(remains, ignored=Ignored.of(settings))


def _settings(assignments: tuple[str, ...], flags: dict[str, Any]) -> "DataSettings":
    from pydantic import ValidationError

    from tp_rationale.settings.data_settings import DataSettings

    known = [name for name in DataSettings.model_fields if name not in ("dataset", "aspect", "train_file")]
    values: dict[str, Any] = {}
    for assignment in assignments:
        key, equals, value = assignment.partition("=")
        if not equals or key not in known:
            raise UsageError(
                f"--set takes KEY=VALUE with a data setting, but got {quoted(assignment)}. "
                f"The settings are {', '.join(known)}."
            )
        values[key] = None if value in ("", "null") else value
    try:
        return DataSettings.model_validate(values | {k: v for k, v in flags.items() if v not in (None, ())})
    except ValidationError as error:
        problem = error.errors()[0]
        rule = problem["msg"].removeprefix("Value error, ").removeprefix("Input ")
        raise UsageError(
            f"The setting {problem['loc'][0]} {rule}, but got {quoted(problem['input'])}."
        ) from error


def _as_text(report: dict[str, Any]) -> str:
    from tp_rationale.settings.data_settings import as_names

    words = report["words"]
    texts, labels = (
        listed([quoted(c) for c in as_names(report[k])]) for k in ("text_column", "label_column")
    )
    lines = [
        f"Rows       {report['rows']:,} usable, {report['skipped']:,} skipped",
        f"Columns    texts in {texts}, labels in {labels}",
        f"Words      median {words['median']:,}, 95% up to {words['p95']:,}, longest {words['max']:,}",
    ]
    if report["rationales"]:
        lines.append(f"Rationales {report['rationales']:,}")
    if report["labels"] or "values" in report:
        lines += _answers(report, report["rows"], "Tags" if "targets" in report else "Classes")
    for name, target in report.get("targets", {}).items():
        lines += ["", f"Target     {quoted(name)}, missing in {counted(target['missing'], 'row')}"]
        lines += _answers(target, report["rows"] - target["missing"], "Classes")
    if report["ignored"]:
        lines += ["", "Ignored, in this many texts:"]
        lines += [f"{each['texts']:>10,}  {printable(each['value'])}" for each in report["ignored"]]
    if report["ignore_suggestions"]:
        lines += ["", "If these are no evidence, give their flags to `train`:"]
        for each in report["ignore_suggestions"]:
            lines += [f"  {each['sentence']}", f"      {each['flag']}"]
    return "\n".join(
        [*lines, "", *([f"Warning: {warning}" for warning in report["warnings"]] or ["No warnings."])]
    )


def _answers(facts: dict[str, Any], rows: int, heading: str) -> list[str]:
    if (values := facts.get("values")) and rows:
        return [f"Values     {values['min']:g} to {values['max']:g}, median {values['median']:g}"]
    counts = list(facts.get("labels", {}).items())
    lines = [f"{heading:<11}{len(counts):,}"]
    lines += [f"{n:>10,} {n / rows:6.1%}  {printable(label[:80])}" for label, n in counts[:_SHOWN_CLASSES]]
    if rest := counts[_SHOWN_CLASSES:]:
        lines.append(f"           and {counted(len(rest), 'smaller one')}; --format json lists all")
    return lines
