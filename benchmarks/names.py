"""`python -m benchmarks.names`: accuracy from the classes' names, as the true labels answer rounds of `review`."""

import tempfile
import warnings
from collections.abc import Iterator
from pathlib import Path

import click
import numpy as np

import tp_rationale
from benchmarks.accuracy.cells import ALL, Cell, Labelled
from benchmarks.measuring import Figures, grid, one_thread, save, saved, timed

SETS = ("banking77", "tweets", "stars")
COUNTS = (0, 20, 50, 100, 300)
_NAMES = {"low": "negative", "high": "positive"}


def _rounds(name: str, most: int, scratch: Path) -> Iterator[Figures]:
    """Labels alone get as many random rows, all to learn from. Their classes' names are hidden behind numbers."""
    train, test = (
        Labelled(rows.texts, [_NAMES.get(each, each) for each in rows.labels])
        for rows in Cell(name, ALL).split()
    )
    truth, classes = dict(zip(*train, strict=True)), sorted(set(train.labels))
    numbers = {label: str(number) for number, label in enumerate(classes)}
    order = np.random.default_rng(0).permutation(len(train.texts))
    common = {"out": scratch, "progress": False}
    sample = test.take(np.random.default_rng(0).permutation(len(test.texts))[:1000])

    def accuracy(model: tp_rationale.Model, texts: list[str], labels: list[str]) -> float:
        return float(
            np.mean([each.label == own for each, own in zip(model.explain(texts), labels, strict=True)])
        )

    model, seconds = timed(lambda: tp_rationale.train(train.texts, classes=classes, **common))
    yield {
        "labels": 0,
        "both": accuracy(model, *sample),
        "all_test_rows": accuracy(model, *test),
        "seconds": seconds,
    }
    answers: list[dict[str, str]] = []
    for count in (each for each in COUNTS[1:] if each <= most):
        answers += [
            {"text": each.text, "label": truth[each.text]}
            for each in model.review(limit=count - len(answers))
        ]
        model = tp_rationale.train(train.texts, corrections=answers, **common)
        texts, labels = train.take(order[:count])
        coded = (sample.texts, [numbers[each] for each in sample.labels])
        alone = tp_rationale.train(
            texts,
            [numbers[each] for each in labels],
            test=coded,
            out=scratch.with_name("alone"),
            progress=False,
        )
        yield {"labels": count, "both": accuracy(model, *sample), "alone": accuracy(alone, *coded)}


def draw(results: dict[str, list[Figures]], path: Path) -> None:
    """Draw a panel for each set."""
    from matplotlib.figure import Figure

    figure = Figure(figsize=(3.2 * len(results), 3), layout="constrained")
    for panel, (name, rounds) in zip(
        figure.subplots(1, len(results), squeeze=False)[0], results.items(), strict=True
    ):
        for key, style, title in (("both", "o-", "names and labels"), ("alone", "s--", "labels alone")):
            points = [(each["labels"], 100 * each[key]) for each in rounds if key in each]
            panel.plot(*zip(*points, strict=True), style, label=title)
        panel.axhline(100 * rounds[0]["both"], color="grey", linestyle=":", label="names alone")
        panel.set(title=name, xlabel="labels given")
        panel.grid(alpha=0.3)
    figure.axes[0].set_ylabel("test accuracy, %")
    figure.axes[0].legend(frameon=False, loc="lower right")
    figure.savefig(path, dpi=110)


@click.command()
@click.argument("names", nargs=-1, type=click.Choice(SETS))
@click.option("--most", default=COUNTS[-1], show_default=True, help="The labels after which to stop.")
@click.option("--out", default="runs/names", show_default=True, type=click.Path(path_type=Path))
def main(names: tuple[str, ...], most: int, out: Path) -> None:
    """Measure the named sets, then print the table and draw the plot of all that have a result."""
    one_thread()
    warnings.simplefilter("ignore")
    for name in names:
        with tempfile.TemporaryDirectory() as folder:
            rounds: list[Figures] = []
            for each in _rounds(name, most, Path(folder, "model")):
                rounds.append(each)
                save(out / f"{name}.json", {"rounds": rounds})
    results = {name: found["rounds"] for name in SETS if (found := saved(out / f"{name}.json"))}
    if not results:
        raise click.UsageError(f"{out} has no results. Name the sets to measure, such as stars.")
    rows = [["names alone", "all test rows", "CPU s"]]
    for name, (first, *_) in results.items():
        rows.append([name, f"{100 * first['all_test_rows']:.1f}", f"{first['seconds']:.0f}"])
    click.echo(grid(rows))
    draw({name: rounds for name, rounds in results.items() if rounds[1:]} or results, out / "names.png")


if __name__ == "__main__":
    main()
