"""`review`: the texts that a person should look at next."""

import click

from tp_rationale.commands import shared


@click.command()
@shared.model_option
def review(model: str | None) -> None:
    """Rank doubtful labels, or what to label next."""
    raise NotImplementedError
