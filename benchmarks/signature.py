"""`python -m benchmarks.signature`: what a signature that lies costs, and what ignoring it wins back."""

import csv
import json
import os
import tempfile
from pathlib import Path

import click
import numpy as np

import tp_rationale
from benchmarks.accuracy.cells import Cell, Labelled
from benchmarks.processes import Figures
from tp_rationale.checking import check
from tp_rationale.settings.data_settings import DataSettings

_SIGNATURES = ("Ann Weber, Lakeside office", "Raj Patel, Harbour desk", "Mia Olsen, Airport counter")
_DEV_EVERY = 10


def _write(folder: Path, splits: dict[str, Labelled], signed: bool) -> Path:
    """Write the splits. Each class has its own signature, and in the test file the next class's."""
    classes = sorted(set(splits["train"].labels))
    folder.mkdir(parents=True, exist_ok=True)
    for name, rows in splits.items():
        with (folder / f"{name}.csv").open("w", encoding="utf-8", newline="") as stream:
            writer = csv.writer(stream)
            writer.writerow(["text", "label"])
            for text, label in zip(*rows, strict=True):
                signature = _SIGNATURES[(classes.index(label) + (name == "test")) % len(classes)]
                writer.writerow([f"{text}\n{signature}" if signed else text, label])
    return folder


def _measure(data: Path, out: Path, **settings: list[str]) -> Figures:
    held = {name: data / f"{name}.csv" for name in ("dev", "test")}
    model = tp_rationale.train(data / "train.csv", **held, out=out, progress=False, **settings)
    rows = model.split("test")
    answers = model.explain([row.text for row in rows])
    signed = [
        each.text.endswith(_SIGNATURES) and any(span.end > each.text.rindex("\n") for span in each.evidence)
        for each in answers
    ]
    return {
        "accuracy": float(
            np.mean([each.label == row.label for each, row in zip(answers, rows, strict=True)])
        ),
        "signature_in_rationale": float(np.mean(signed)),
    } | settings


@click.command()
@click.option("--rows", default=300, show_default=True, help="Labelled tweets, of which a tenth are dev.")
@click.option("--sample", default=0, show_default=True, help="Which random sample of them.")
@click.option("--out", type=click.Path(path_type=Path), help="Keep the files and the models in this folder.")
def main(rows: int, sample: int, out: Path | None) -> None:
    """Train on clean tweets, on signed ones, and on signed ones without the signatures that `check` finds."""
    if not os.environ.get("TP_RATIONALE_DATA"):
        raise click.UsageError("The benchmark needs the real data. Set TP_RATIONALE_DATA to its folder.")
    labelled, test = Cell("tweets", str(rows), sample).split()
    in_dev = np.arange(len(labelled.texts)) % _DEV_EVERY == 0
    train, dev = (labelled.take(np.flatnonzero(part)) for part in (~in_dev, in_dev))
    splits = {"train": train, "dev": dev, "test": test}
    with tempfile.TemporaryDirectory() as scratch:
        home = out or Path(scratch)
        clean, signed = (_write(home / name, splits, name == "signed") for name in ("clean", "signed"))
        ignored: dict[str, list[str]] = {}
        for each in check(signed / "train.csv", DataSettings())["ignore_suggestions"]:
            if each["predicts_label"]:
                ignored.setdefault(each["setting"], []).append(each["value"])
        figures = {
            "clean": _measure(clean, home / "models/clean"),
            "signed": _measure(signed, home / "models/signed"),
            "ignored": _measure(signed, home / "models/ignored", **ignored),
        }
    click.echo(json.dumps(figures, indent=1))


main()
