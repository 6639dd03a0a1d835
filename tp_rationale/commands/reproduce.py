import click


@click.command()
def reproduce() -> None:
    """Run tables."""
