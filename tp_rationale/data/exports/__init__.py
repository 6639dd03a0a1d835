"""Readers of other tools' exports. Each knows its tool's table, and gives it ordinary columns.

To add a tool, write a module here with `read(table, reading) -> Table | None`, which returns None for a table
that is not its tool's, and name it in `TOOLS`.
"""

from importlib import import_module

from tp_rationale.data.table import Reading, Table

TOOLS = (
    "explained",
    "argilla",
    "label_studio",
    "prodigy",
    "doccano",
)
"""In the order in which they are asked: those with the surest signs first."""


def read_export(table: Table, reading: Reading) -> Table:
    """Return the table as the first tool that knows it reads it, or else as it is."""
    for tool in TOOLS:
        if found := import_module(f"{__name__}.{tool}").read(table, reading):
            return found
    return table
