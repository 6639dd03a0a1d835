"""`python -m benchmarks.scale`: what ten times the rows, or ten times the length, costs `train` and `explain`."""

import tempfile
from pathlib import Path

import click
import numpy as np

from benchmarks.accuracy.cells import ALL, Cell, Labelled
from benchmarks.measuring import cli, grid, one_thread

_TIMES = 10


def _texts(tweets: Labelled, rows: int, parts: int) -> Labelled:
    """Return synthetic texts, each made of some random tweets of one class."""
    random, labels = np.random.default_rng(0), np.array(tweets.labels)
    of_class = {label: np.flatnonzero(labels == label) for label in set(tweets.labels)}
    chosen = random.choice(labels, rows).tolist()
    texts = ["\n".join(tweets.texts[row] for row in random.choice(of_class[each], parts)) for each in chosen]
    return Labelled(texts, chosen)


@click.command(context_settings={"ignore_unknown_options": True})
@click.option("--rows", default=500, show_default=True, help="Of the smallest training.")
@click.argument("options", nargs=-1, type=click.UNPROCESSED)
def main(rows: int, options: tuple[str, ...]) -> None:
    """Train on texts of 2 tweets, on ten times as many, and on texts of 20. OPTIONS go to `train`.

    `explain` answers the same texts with the first model, since another may have other members. Its start-up is
    left out. Tweets recur, and an encoder reads each once, so beyond a few thousand rows this flatters it.
    """
    one_thread()
    tweets = Cell("tweets", ALL).split()[0]
    lines = [["rows", "words a text", "`train`, s", "times", "peak GB", "`explain`, s", "times"]]
    costs = []
    with tempfile.TemporaryDirectory() as folder:
        for number, (count, parts) in enumerate(((rows, 2), (_TIMES * rows, 2), (rows, 2 * _TIMES))):
            made = _texts(tweets, count, parts)
            file, first = made.write(Path(folder, "texts.csv")), Path(folder, "0")
            trained = cli("train", file, "--out", Path(folder, str(number)), *options)
            start = cli("explain", "--model", first, "It looks good.")
            bulk = cli(
                "explain", "--model", first, "--input", file, "--output", Path(folder, "answers.jsonl")
            )
            costs.append(np.array([trained.cpu_seconds, bulk.cpu_seconds - start.cpu_seconds]))
            (train, explain), times = costs[-1], costs[-1] / costs[0]
            figures = (train, times[0], trained.gigabytes, explain, times[1])
            words = np.mean([len(text.split()) for text in made.texts])
            lines.append([f"{count:,}", f"{words:.0f}", *(f"{each:,.1f}" for each in figures)])
    click.echo(grid(lines))


if __name__ == "__main__":
    main()
