"""`python -m benchmarks.marks`: what token F1 and accuracy gain from the marks of some training rows."""

import dataclasses
import tempfile
from pathlib import Path
from typing import Any

import click
import numpy as np

from benchmarks.measuring import Figures, data_folder, grid, one_thread, save, saved
from tp_rationale.datasets.sources import load_dataset
from tp_rationale.examples import Dataset
from tp_rationale.pipeline import train_on
from tp_rationale.settings.config import Config
from tp_rationale.settings.presets import load_config
from tp_rationale.training.events import Listener

SETS: dict[str, dict[str, Any]] = {
    "tweets": {
        "text_column": "text",
        "label_column": "sentiment",
        "rationale_column": "selected_text",
        "quality": "fastest",
    },
    "movies": {"rationale_column": "rationale", "fraction": 0.3},
    "hallmarks": {"rationale_column": "rationales", "fraction": 0.25},
}
COUNTS = ("0", "30", "100", "500", "all")


def load(name: str, count: str) -> tuple[Config, Dataset]:
    """Return a set in which `count` random training and dev rows keep their marks. Neutral tweets are left out."""
    folder = data_folder() / name
    files = {f"{path.stem}_file": path for path in folder.iterdir()}
    config = load_config(files.pop("train_file"), SETS[name] | files | {"learn_rationales": count != "0"})
    dataset = load_dataset(config)
    train, dev, test = (
        [row for row in rows if row.label != "neutral"] for rows in (dataset.train, dataset.dev, dataset.test)
    )
    rows = train + dev
    marked = [number for number, row in enumerate(rows) if row.rationale or row.marks]
    for number in np.random.default_rng(0).permutation(marked)[len(rows) if count == "all" else int(count) :]:
        rows[number] = dataclasses.replace(rows[number], rationale=None, marks=None)
    return config, dataclasses.replace(dataset, train=rows[: len(train)], dev=rows[len(train) :], test=test)


def measure(name: str, count: str, base: Path) -> Figures:
    """Train, and return `evaluate`'s test scores. Trainings into one base folder share what was encoded."""
    config, dataset = load(name, count)
    model = train_on(config, dataset, base, Listener())
    model.rows_file("train").unlink()  # which spares the baselines and the audit
    scores = model.evaluate(quick=True)
    return {
        "name": name,
        "rows": sum(bool(row.rationale or row.marks) for row in dataset.train + dataset.dev),
        "score": scores.get("micro_f1") or scores["accuracy"],
    } | {key: scores[key] for key in ("token_f1", "selected_fraction")}


def table(results: list[Figures]) -> str:
    """Return Markdown."""
    lines = [["data", "marked rows", "token F1", "accuracy or micro F1", "% selected"]]
    for each in results:
        shares = [f"{100 * each[key]:.1f}" for key in ("token_f1", "score", "selected_fraction")]
        lines.append([each["name"], f"{each['rows']:,}", *shares])
    return grid(lines)


def draw(results: list[Figures], path: Path) -> None:
    """Draw token F1 against the number of marked rows."""
    from matplotlib.figure import Figure

    figure = Figure(figsize=(6, 3.4), layout="constrained")
    panel = figure.subplots()
    for name, style in zip(SETS, ("o-", "s--", "^:"), strict=True):
        own = [each for each in results if each["name"] == name]
        panel.plot(
            [each["rows"] for each in own], [100 * each["token_f1"] for each in own], style, label=name
        )
    panel.set_xscale("symlog", linthresh=10, linscale=0.3)
    panel.set(xlabel="marked rows", ylabel="test token F1, %", xlim=(-2, None))
    panel.xaxis.set_major_formatter("{x:,.0f}")
    panel.grid(alpha=0.3)
    panel.legend(frameon=False, loc="center right")
    figure.savefig(path, dpi=110)


@click.command()
@click.option("--set", "sets", multiple=True, type=click.Choice(SETS), default=list(SETS))
@click.option("--marked", "counts", multiple=True, type=click.Choice(COUNTS), default=COUNTS)
@click.option("--out", default="runs/marks", show_default=True, type=click.Path(path_type=Path))
def main(sets: list[str], counts: list[str], out: Path) -> None:
    """Measure what has no result yet, print the table and draw the plot."""
    one_thread()
    for name in sets:
        with tempfile.TemporaryDirectory() as folder:
            for count in counts:
                if not (file := out / f"{name}.{count}.json").exists():
                    save(file, measure(name, count, Path(folder, "model")))
    results = [each for name in SETS for count in COUNTS if (each := saved(out / f"{name}.{count}.json"))]
    draw(results, out / "marks.png")
    click.echo(table(results))


if __name__ == "__main__":
    main()
