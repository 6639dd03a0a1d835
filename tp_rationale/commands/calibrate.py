"""`calibrate`: a new version with another required accuracy."""

import click

from tp_rationale.commands import shared


@click.command()
@shared.model_option
def calibrate(model: str | None) -> None:
    """Set the required accuracy, as a new version."""
    raise NotImplementedError
