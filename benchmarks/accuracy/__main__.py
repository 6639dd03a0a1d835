"""`python -m benchmarks.accuracy`: measure the cells that have no result yet, then write the table and the curve."""

import itertools
import json
import os
from pathlib import Path

import click

from benchmarks import tables
from benchmarks.accuracy.cells import SAMPLES, SETS, SIZES, Cell
from benchmarks.accuracy.sides import SIDES, measure
from benchmarks.accuracy.summary import draw_curve, headline, table
from benchmarks.processes import ROOT, call
from tp_rationale.errors import RationaleError
from tp_rationale.files import atomic_file


@click.command()
@click.option("--set", "sets", multiple=True, type=click.Choice(SETS), default=list(SETS))
@click.option("--size", "sizes", multiple=True, type=click.Choice(SIZES), default=SIZES)
@click.option("--side", "sides", multiple=True, type=click.Choice(SIDES), default=list(SIDES))
@click.option("--samples", default=SAMPLES, show_default=True, help="Of each small size. 0 runs nothing.")
@click.option(
    "--isolate", is_flag=True, help="Give each cell a process: slower, but its peak memory is its own."
)
@click.option("--out", default="runs/accuracy", show_default=True, type=click.Path(path_type=Path))
@click.option("--write-docs", is_flag=True, help="Put the tables and the curve into the manual.")
def main(
    sets: list[str],
    sizes: list[str],
    sides: list[str],
    samples: int,
    isolate: bool,
    out: Path,
    write_docs: bool,
) -> None:
    """Compare accuracy with TF-IDF and a frozen encoder. Delete a result's JSON file to measure it again."""
    if samples and not os.environ.get("TP_RATIONALE_DATA"):
        raise click.UsageError("The benchmark needs the real data. Set TP_RATIONALE_DATA to its folder.")
    out.mkdir(parents=True, exist_ok=True)
    for sample, name, size, side in itertools.product(range(samples), sets, sizes, sides):
        cell, file = Cell(name, size, sample), out / f"{name}.{size}.{sample}.{side}.json"
        if not cell.exists or (file.exists() and json.loads(file.read_text())["digest"] == cell.digest()):
            continue
        arguments = (side, tuple(cell), str(out.resolve()))
        try:
            figures = call("accuracy.sides", "measure", *arguments) if isolate else measure(*arguments)
        except (RationaleError, SystemExit) as error:
            click.echo(f"{file.stem} has no result: {error}", err=True)
            continue
        with atomic_file(file) as stream:
            json.dump(figures, stream, indent=1)
        click.echo(f"{file.stem}: {figures['accuracy']:.1%} in {figures['cpu_seconds']:.0f} s", err=True)
    if results := [json.loads(file.read_text()) for file in out.glob("*.json")]:
        click.echo(markdown := table(results))
        draw_curve(results, (ROOT / "docs" if write_docs else out) / "curve.png")
        if write_docs:
            tables.write("accuracy", markdown, tables.RESULTS)
            tables.write("accuracy", headline(results), "README.md")


main()
