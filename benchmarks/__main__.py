"""`python -m benchmarks`: run some benchmarks or all, and keep each one's figures as it finishes."""

import json
import os
import tempfile
from collections.abc import Iterator
from pathlib import Path

import click

from benchmarks import tables
from benchmarks.processes import Figures
from benchmarks.suite import NAMES, Suite
from tp_rationale.datasets.sources import load_dataset
from tp_rationale.settings.presets import load_config


def _lines(figures: Figures, prefix: str) -> Iterator[str]:
    for key, value in figures.items():
        if isinstance(value, dict) and not prefix.endswith("scores."):
            yield from _lines(value, f"{prefix}{key}.")
        elif isinstance(value, int | float):
            yield f"{prefix + key:<56}{value:,.4g}"


@click.command()
@click.argument("names", nargs=-1, type=click.Choice(NAMES))
@click.option("--out", default="runs/benchmarks", show_default=True, help="Where the JSON files go.")
@click.option("--limit", default=30.0, show_default=True, help="Minutes that the race gives PyTorch.")
@click.option(
    "--models",
    type=click.Path(path_type=Path, file_okay=False, resolve_path=True),
    help="Keep the models that benchmarks share in this folder, and use those that it has.",
)
@click.option("--write-docs", is_flag=True, help="Put each table in its place in docs/.")
def main(names: tuple[str, ...], out: str, limit: float, models: Path | None, write_docs: bool) -> None:
    """Run the named benchmarks, or all. They need the extra `benchmarks`, the real data and an idle machine."""
    if not os.environ.get("TP_RATIONALE_DATA") or load_dataset(load_config("beer-single", {})).synthetic:
        raise click.UsageError("The benchmarks need the real data. Set TP_RATIONALE_DATA to its folder.")
    Path(out).mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        suite = Suite(Path(scratch), models or Path(scratch), limit)
        for name in names or NAMES:
            figures = getattr(suite, name)() | {"machine": tables.machine()}
            (Path(out) / f"{name}.json").write_text(json.dumps(figures, indent=1))
            click.echo("\n".join(_lines(figures, f"{name}.")))
            if "table" in figures:
                click.echo(table := tables.markdown(name, figures["table"], figures["machine"]))
                if write_docs:
                    tables.write(name, table, figures.get("page", tables.PAGE))


main()
