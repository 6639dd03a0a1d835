"""`promote`: compare a candidate with the served model and serve it, or roll back."""

import json
from typing import Any

import click

from tp_rationale.commands import shared
from tp_rationale.errors import RationaleError, UsageError
from tp_rationale.messages import printable

_TARGETS_SHOWN = 20


@click.command()
@click.argument("folder")
@click.option(
    "--data", metavar="FILE", help="Compare on these labelled rows, not on the candidate's test split."
)
@shared.text_column_option
@shared.label_column_option
@click.option("--dry-run", is_flag=True, help="Only compare.")
@click.option("--force", is_flag=True, help="Promote without comparing.")
@click.option(
    "--rollback", is_flag=True, help="Withdraw the served version, so that the one before it is served."
)
@click.option(
    "--format", "output_format", type=click.Choice(["text", "json"]), default="text", show_default=True
)
def promote(
    folder: str,
    data: str | None,
    dry_run: bool,
    force: bool,
    rollback: bool,
    output_format: str,
    **columns: str | None,
) -> None:
    """Make the newest candidate in the base FOLDER the served version, unless it is worse.

    FOLDER may also be one candidate, or one withdrawn version.
    """
    from tp_rationale import promotion
    from tp_rationale.model import Model
    from tp_rationale.store.folders import versions

    if dry_run + force + rollback > 1:
        raise UsageError("Give only one of --dry-run, --force and --rollback.")
    if rollback:
        shared.notify(f"Rolled back. Now served: {promotion.roll_back(folder).id}")
        return
    candidate = promotion.find_candidate(folder)
    served = versions(candidate.parent.parent)
    if served and not force:
        result = promotion.compare(Model(served[-1]), Model(candidate), data, **columns)
        for notice in result["notices"]:
            shared.notify(notice)
        click.echo(json.dumps(result, indent=2) if output_format == "json" else _as_text(result))
        if result["objections"]:
            raise RationaleError(
                f"Not promoted: {'; '.join(result['objections'])}. --force promotes it all the same."
            )
    if dry_run:
        shared.notify(
            "The candidate can be promoted." if served else "Nothing is served yet to compare it with."
        )
    else:
        shared.notify(f"Promoted. Now served: {promotion.promote(candidate).id}")


def _as_text(result: dict[str, Any]) -> str:
    from tp_rationale.reports.tables import figure, main_key

    lines = [
        f"On the same {result['examples']:,} rows{' (synthetic sample)' if result['synthetic'] else ''}:"
    ]
    for side in ("served", "candidate"):
        scores = ", ".join(
            f"{key} {figure(key, value)}"
            for key, value in result[side].items()
            if key != "model" and (value or key != "whole_text_fraction")
        )
        lines.append(f"  {side:<10} {result[side]['model']}: {scores}")
    form = "+.4f" if result["measure"] == "mse" else "+.1%"
    low, high = result["gain_interval"]
    lines.append(
        f"Gain{' in macro F1' if result['measure'] == 'macro_f1' else ''}: {result['gain']:{form}} "
        f"(95% interval {low:{form}} to {high:{form}})"
    )
    for name, each in result.get("targets", {}).items():
        if each["worse"] or len(result["targets"]) <= _TARGETS_SHOWN:
            key = main_key(each["served"])
            scores = " -> ".join(figure(key, each[side][key]) for side in ("served", "candidate"))
            lines.append(f"  {name}: {key} {scores}{', worse beyond chance' if each['worse'] else ''}")
    turns = f" ({result['now_right']:,} now right, {result['now_wrong']:,} now wrong)"
    lines.append(f"Changed labels: {result['changed_labels']:,}{turns if result['changed_labels'] else ''}")
    lines += [
        f"  {change['rows']:>6,}  {change.get('target', '')}{': ' if 'target' in change else ''}"
        f"{change['from']} -> {change['to']}"
        for change in result["commonest_changes"]
    ]
    lines += [
        f"{what.capitalize()} {how}: {', '.join(result[f'{how}_{what}']) or 'none'}"
        for what in ("classes", "targets")[: 1 + ("targets" in result)]
        for how in ("added", "removed")
    ]
    return "\n".join(map(printable, lines))
