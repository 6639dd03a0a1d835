"""`calibrate`: a new version with another required accuracy or recall."""

import json
import os
import shlex
from pathlib import Path
from typing import Any

import click

from tp_rationale.commands import shared
from tp_rationale.messages import counted, printable

_LINES_SHOWN = 100


@click.command()
@shared.model_option
@click.option(
    "--required-accuracy",
    type=float,
    metavar="F",
    help="How often the answers that pass without review must be right, such as 0.9.",
)
@shared.required_recall_option
@click.option("--per-class", is_flag=True, help="Require that accuracy of each class.")
@click.option("--dev", metavar="FILE", help="Use these labelled rows, not those that training held out.")
@shared.text_column_option
@shared.label_column_option
@click.option("--out", metavar="DIR", help="The base folder to add the version to.  [default: the model's]")
@click.option("--candidate", is_flag=True, help="Keep the new version from TF Serving until it is promoted.")
@click.option(
    "--format", "output_format", type=click.Choice(["text", "json"]), default="text", show_default=True
)
def calibrate(model: str | None, output_format: str, **options: Any) -> None:
    """Copy a model as a new version, with the thresholds for an accuracy or a recall.

    For an accuracy, doubtful answers need review. For a recall, a class is given more readily.
    The new version's folder is printed.
    """
    from tp_rationale import calibrating
    from tp_rationale.store.folders import CANDIDATES

    new = calibrating.calibrate(model, **options)
    review = new.scores["review"]
    path = str(new.path) if Path(options["out"] or model or "").is_absolute() else os.path.relpath(new.path)
    for line in [*_summary(review), *review["notices"]]:
        shared.notify(line)
    following = f" Next: promote {shlex.quote(str(Path(path).parent.parent))}."
    shared.notify(f"Saved {new.id}.{following if new.path.parent.name == CANDIDATES else ''}")
    click.echo(
        json.dumps({"model": new.id, "path": path} | review, indent=2) if output_format == "json" else path
    )


def _summary(review: dict[str, Any]) -> list[str]:
    held, several = review["held_out"], "" not in review["thresholds"]
    if not review["required_accuracy"]:
        return []
    if held is None:
        return [f"Below a confidence of {review['required_accuracy']:.1%} an answer needs review."]
    rows = []
    for name, counts in held["targets"].items():
        needed = review["thresholds"][name]
        rows.append((name or "all", None if review["per_class"] else max(needed.values()), counts))
        if review["per_class"] or not several:
            rows += [(f"  {label}", needed[label], own) for label, own in counts["classes"].items()]
    names = [printable(name)[:40] for name, _, _ in rows[:_LINES_SHOWN]]
    width = max(map(len, ["answer", *names]))
    lines = [
        f"For an accuracy of {review['required_accuracy']:.1%}{' in each class' if review['per_class'] else ''}, "
        f"{held['handled']:.1%} of the texts are handled without review{' of any target' if several else ''} "
        f"({counted(held['rows'], 'held-out row')}, from {held['origin']}).",
        f"{'answer':<{width}}  {'threshold':>9}  {'handled':>7}  {'right':>6}",
    ]
    lines += [f"{name:<{width}}  {_figures(*row[1:])}" for name, row in zip(names, rows, strict=False)]
    if hidden := len(rows) - len(names):
        lines.append(f"and {hidden:,} more, which --format json lists.")
    short = sum(
        own["right"] < review["required_accuracy"] * own["passed"]
        for counts in held["targets"].values()
        for own in counts["classes"].values()
    )
    if short:
        lines.append(
            f"Below that accuracy: {counted(short, 'class', 'classes')}. --per-class holds each to it."
        )
    return lines


def _figures(threshold: float | None, counts: dict[str, int]) -> str:
    needed = "" if threshold is None else "never" if threshold > 1 else f"{threshold:.1%}"
    line = f"{needed:>9}  {counts['passed'] / max(counts['rows'], 1):>7.1%}"
    if counts["passed"]:
        line += f"  {counts['right'] / counts['passed']:>6.1%}  ({counts['right']:,} of {counts['passed']:,})"
    return line
