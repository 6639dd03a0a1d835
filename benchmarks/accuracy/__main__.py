"""`python -m benchmarks.accuracy`: measure the named sides, then print the tables and draw the plots."""

import itertools
from pathlib import Path

import click

from benchmarks.accuracy import summary
from benchmarks.accuracy.cells import SETS, SIZES, Cell
from benchmarks.accuracy.sides import TITLES, measure
from benchmarks.measuring import one_thread, save, saved
from benchmarks.peers import static_option


@click.command()
@click.option(
    "--side", "sides", multiple=True, type=click.Choice(TITLES), help="Left out, nothing is measured."
)
@click.option("--set", "sets", multiple=True, type=click.Choice(SETS), default=list(SETS))
@click.option("--size", "sizes", multiple=True, type=click.Choice(SIZES), default=SIZES)
@click.option("--again", is_flag=True, help="Also measure those of the cells that have a result.")
@static_option
@click.option("--out", default="runs/accuracy", show_default=True, type=click.Path(path_type=Path))
def main(
    sides: list[str], sets: list[str], sizes: list[str], again: bool, static: str | None, out: Path
) -> None:
    """Compare with the peers. Each result is a file in --out, and the tables and plots show all that are there."""
    one_thread()
    cells = [cell for cell in itertools.starmap(Cell, itertools.product(sets, sizes)) if cell.exists]
    if not cells:
        raise click.UsageError("None of these sets is measured at these sizes.")
    for cell, side in itertools.product(cells, sides):
        file = out / f"{cell.name}.{cell.size}.{side}.json"
        if again or saved(file).get("digest") != cell.digest():
            save(file, figures := measure(side, cell, static, out))
            click.echo(
                f"{file.stem}: {figures['accuracy']:.1%} in {figures['train_seconds']:.0f} s", err=True
            )
    if not (results := summary.group([saved(file) for file in out.glob("*.json")])):
        raise click.UsageError(f"{out} has no results. Name a side to measure, as in --side tfidf.")
    click.echo(summary.tables(results))
    summary.draw_curve(results, out / "curve.png")
    summary.draw_speed(results, out / "speed.png")


if __name__ == "__main__":
    main()
