"""Data frames and sequences that are already in memory."""

from collections.abc import Iterable, Mapping, Set
from typing import Any

from tp_rationale.data.table import Row, Table
from tp_rationale.errors import UsageError


def is_frame(data: Any) -> bool:
    """Tell whether this has named columns: a data frame of any library, or a dict of columns."""
    return isinstance(data, Mapping) or hasattr(data, "column_names") or hasattr(type(data), "columns")


def as_list(values: Any, what: str) -> list[Any]:
    """Return the items of a sequence, an array, a series or a single column, by position."""
    if isinstance(values, str | bytes | Set | Mapping) or not isinstance(values, Iterable):
        raise UsageError(f"The {what} must be a list, an array or a series, but got {type(values).__name__}.")
    shape = tuple(getattr(values, "shape", ()))
    if len(shape) > 1:
        if shape[1:] != (1,):
            raise UsageError(f"The {what} must be one column, but got an array of shape {shape}.")
        rows: Any = values.to_numpy() if hasattr(values, "to_numpy") else values
        return [row[0] for row in rows]
    return values.to_pylist() if hasattr(values, "to_pylist") else list(values)


def frame_table(frame: Any, name: str) -> Table:
    """Read a data frame. Its rows are numbered from 0, by position."""
    keys = list(
        frame if isinstance(frame, Mapping) else getattr(frame, "column_names", None) or frame.columns
    )
    columns = [str(key) for key in keys]
    if len(set(columns)) < len(columns):
        raise UsageError(f"Columns must have different names, but {name} repeats one. Rename or drop it.")
    values = [as_list(frame[key], f"column {key!r}") for key in keys]
    if len({len(column) for column in values}) > 1:
        raise UsageError(
            f"Columns must be equally long, but those of {name} have {[len(v) for v in values]} items."
        )
    rows = (
        Row(n, dict(zip(columns, cells, strict=True))) for n, cells in enumerate(zip(*values, strict=True))
    )
    return Table(name, columns, rows, "position")


def pair_table(texts: Any, labels: Any, name: str) -> Table:
    """Read texts with a label each."""
    if labels is None:
        raise UsageError(f"Texts need labels, but {name} has none. Pass one for each text, or a data frame.")
    columns = {"text": as_list(texts, "texts"), "label": as_list(labels, "labels")}
    if len(columns["text"]) != len(columns["label"]):
        raise UsageError(
            f"Each text needs one label, but {name} has {len(columns['text']):,} texts "
            f"and {len(columns['label']):,} labels."
        )
    return frame_table(columns, name)
