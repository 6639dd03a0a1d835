"""`reproduce`: the paper's tables, or the user's own comparison."""

import json
from pathlib import Path

import click

from tp_rationale.commands import shared
from tp_rationale.errors import UsageError
from tp_rationale.files import atomic_file


@click.command()
@click.argument("tables", metavar="TABLE...", nargs=-1)
@click.option(
    "--seed", "seeds", type=int, metavar="N", multiple=True, help="Run these seeds, not the table's."
)
@click.option("--arm", "arms", metavar="NAME", multiple=True, help="Run only these arms.")
@click.option(
    "--out", metavar="DIR", default="runs", show_default=True, help="For tables, plots and finished runs."
)
@click.option("--keep-models", is_flag=True, help="Keep each run's model in DIR/models.")
@shared.data_dir_option
@click.option("--download", is_flag=True, help="Fetch the beer reviews, which are for research only.")
@shared.set_option
@shared.plugin_option
def reproduce(
    tables: tuple[str, ...],
    seeds: tuple[int, ...],
    arms: tuple[str, ...],
    out: str,
    keep_models: bool,
    data_dir: str | None,
    download: bool,
    assignments: tuple[str, ...],
) -> None:
    """Train and score every arm of each TABLE, and write JSON, Markdown and a plot.

    TABLE is a YAML file of arms and seeds; a preset, for three seeds of it; or one of single-aspect,
    relations, appearance-10, appearance-20, pretraining, aroma, palate, recipes, ablation,
    ablation-aspects. Finished runs are not repeated.
    """
    from tp_rationale.reports.progress import TerminalProgress
    from tp_rationale.research import experiment_tables
    from tp_rationale.research.experiment_tables import summarise
    from tp_rationale.research.experiments import load_plan, run_plan, table_names
    from tp_rationale.settings.presets import parse_assignments

    if not tables:
        raise UsageError(f"Name a YAML file of arms and seeds, or a table: {', '.join(table_names())}.")
    plans, overrides = [load_plan(table) for table in tables], parse_assignments(assignments)
    for plan in plans:
        if unknown := set(arms) - set(plan.arms):
            raise UsageError(f"{plan.name} has no arm {min(unknown)!r}. Its arms are {', '.join(plan.arms)}.")
        plan.arms = {
            name: (own or {}) | overrides for name, own in plan.arms.items() if name in (arms or plan.arms)
        }
        plan.seeds = list(dict.fromkeys(seeds or plan.seeds))
    folder = Path(out)
    for plan in plans:
        summary = summarise(
            plan, list(run_plan(plan, folder, data_dir, download, keep_models, TerminalProgress))
        )
        table = experiment_tables.markdown(summary)
        for suffix, content in (("json", json.dumps(summary, indent=1)), ("md", table)):
            with atomic_file(folder / f"{plan.name}.{suffix}") as file:
                file.write(content)
        if experiment_tables.can_plot():
            experiment_tables.plot(summary, folder / f"{plan.name}.png")
        else:
            shared.notify('No plot was drawn. For one, install the extra: pip install ".[plots]"')
        click.echo(table)
        shared.notify(f"Wrote {folder / plan.name}.md and the files beside it.")
