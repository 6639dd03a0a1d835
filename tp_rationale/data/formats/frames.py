"""Data frames and Hugging Face's data sets: in memory, or saved as Parquet or Arrow."""

import json
from collections.abc import Iterable, Iterator, Mapping, Set
from dataclasses import replace
from numbers import Integral
from typing import IO, Any

from tp_rationale import limits
from tp_rationale.data.cells import is_compound
from tp_rationale.data.streams import check_rows, check_unpacked_size, row_too_long
from tp_rationale.data.table import SAMPLE_CHARACTERS, Reading, Row, Table, keyed_table
from tp_rationale.data.tags import places
from tp_rationale.errors import RationaleError, UsageError
from tp_rationale.examples import Schema

PARQUET, ARROW_FILE, ARROW_STREAM = b"PAR1\x15", b"ARROW1\0\0", b"\xff\xff\xff\xff"
_BATCH_ROWS = 256


def is_frame(data: Any) -> bool:
    """Tell whether this has named columns: a data frame of any library, or a dict of columns."""
    return isinstance(data, Mapping) or hasattr(data, "column_names") or hasattr(type(data), "columns")


def as_list(values: Any, what: str) -> list[Any]:
    """Return the items of a sequence, an array, a series or a single column, by position."""
    values = _plain(values)
    if isinstance(values, str | bytes | Set | Mapping) or not isinstance(values, Iterable):
        raise UsageError(f"The {what} must be a list, an array or a series, but got {type(values).__name__}.")
    shape = tuple(getattr(values, "shape", ()))
    if len(shape) > 1:
        if shape[1:] != (1,):
            raise UsageError(f"The {what} must be one column, but got an array of shape {shape}.")
        rows: Any = values.to_numpy() if hasattr(values, "to_numpy") else values
        return [row[0] for row in rows]
    return values.to_pylist() if hasattr(values, "to_pylist") else list(map(_plain, values))


def frame_table(frame: Any, name: str) -> Table:
    """Read a data frame. Its rows are numbered from 0, by position."""
    columns = _columns(frame, name)
    by_row = enumerate(zip(*columns.values(), strict=True))
    rows = (Row(number, dict(zip(columns, cells, strict=True))) for number, cells in by_row)
    return Table(name, list(columns), rows, "position")


def _columns(frame: Any, name: str) -> dict[str, list[Any]]:
    keys = list(
        frame if isinstance(frame, Mapping) else getattr(frame, "column_names", None) or frame.columns
    )
    if len(set(map(str, keys))) < len(keys):
        raise UsageError(f"Columns must have different names, but {name} repeats one. Rename or drop it.")
    columns = {str(key): as_list(frame[key], f"column {key!r}") for key in keys}
    if len(set(lengths := [len(column) for column in columns.values()])) > 1:
        raise UsageError(f"Columns must be equally long, but those of {name} have {lengths} items.")
    return columns


def label_columns(labels: Any, name: str, expected: Schema) -> dict[str, list[Any]]:
    """Return labels by column: those of a frame or a matrix, or else the one."""
    if labels is None:
        raise UsageError(f"Texts need labels, but {name} has none. Pass one for each text, or a data frame.")
    if is_frame(labels):
        return _columns(labels, name)
    shape = tuple(getattr(labels, "shape", ()))
    if len(shape) != 2 or shape[1] == 1:
        return {"label": as_list(labels, "labels")}
    matrix = _plain(labels.toarray() if hasattr(labels, "toarray") else labels)
    return {key: list(matrix[:, index]) for index, key in enumerate(places(shape[1], expected))}


def _plain(values: Any) -> Any:
    """Return a tensor as an array."""
    return values.numpy() if hasattr(values, "numpy") else values


def read_arrow(file: IO[bytes], head: bytes, reading: Reading) -> Table:
    """Read either format, if the extra that reads them is installed."""
    features: dict[str, Any] = {}
    rows = (Row(number, cells) for number, cells in enumerate(_records(file, head, features, reading), 1))
    return with_class_names(keyed_table(reading.name, rows, "row"), features)


def _records(
    file: IO[bytes], head: bytes, features: dict[str, Any], reading: Reading
) -> Iterator[dict[str, Any]]:
    kind = "Parquet" if head.startswith(PARQUET) else "Arrow"
    try:
        import pyarrow as arrow
        import pyarrow.parquet
    except ImportError as error:
        raise RationaleError(
            f"{reading.name} is in the {kind} format, which needs pyarrow. Run: pip install 'tp-rationale[parquet]'"
        ) from error
    try:
        file.seek(0)
        if kind == "Parquet":
            parquet = pyarrow.parquet.ParquetFile(file, buffer_size=1 << 20, pre_buffer=False)
            schema = parquet.schema_arrow
            batches = parquet.iter_batches(_batch_rows(parquet.metadata, reading), use_threads=False)
        else:
            file.seek(len(ARROW_FILE) if head.startswith(ARROW_FILE) else 0)  # such a file holds a stream
            batches = arrow.ipc.open_stream(file)
            schema = batches.schema
        features |= (
            json.loads((schema.metadata or {}).get(b"huggingface", "{}")).get("info", {}).get("features", {})
        )
        coarse = arrow.schema([field.with_type(_without_nanoseconds(field.type)) for field in schema])
        for batch in batches:
            yield from (batch if coarse == schema else batch.cast(coarse, safe=False)).to_pylist()
    except (arrow.ArrowException, OSError, ValueError, OverflowError) as error:
        raise RationaleError(
            f"{reading.name} is a damaged or cut {kind} file. Save or copy it again."
        ) from error


def _without_nanoseconds(kind: Any) -> Any:
    """Python's own times stop at microseconds."""
    import pyarrow as arrow

    if arrow.types.is_struct(kind):
        return arrow.struct([field.with_type(_without_nanoseconds(field.type)) for field in kind])
    if arrow.types.is_list(kind):
        return arrow.list_(kind.value_field.with_type(_without_nanoseconds(kind.value_type)))
    if getattr(kind, "unit", None) != "ns":
        return kind
    if arrow.types.is_timestamp(kind):
        return arrow.timestamp("us", kind.tz)
    return arrow.duration("us") if arrow.types.is_duration(kind) else arrow.time64("us")


def _batch_rows(metadata: Any, reading: Reading) -> int:
    """Check the stated sizes against the limits, and return how many rows to unpack at once."""
    groups = [metadata.row_group(index) for index in range(metadata.num_row_groups)]
    size = sum(group.total_byte_size for group in groups)
    check_unpacked_size(reading.name, size, size, reading.texts_only)
    check_rows(reading.name, 0 if reading.texts_only else metadata.num_rows)
    row_bytes = max((group.total_byte_size // max(group.num_rows, 1) for group in groups), default=0)
    if row_bytes > 4 * limits.MAX_ROW_CHARACTERS:
        raise row_too_long(reading.name, "one of its rows")
    return min(_BATCH_ROWS, SAMPLE_CHARACTERS // max(row_bytes, 1) + 1)


def with_class_names(table: Table, features: Mapping[str, Any]) -> Table:
    """Name the numbers in each column that is a `ClassLabel`, or a list of them. -1 is no label."""
    classes = {column: found for column, feature in features.items() if (found := _names(feature))}
    if not classes:
        return table
    rows = (
        row._replace(
            cells=row.cells | {column: _named(row.get(column), names) for column, names in classes.items()}
        )
        for row in table.rows
    )
    return replace(table, rows=rows, labels=list(classes) if len(classes) == 1 else ())


def _names(feature: Any) -> list[str] | None:
    if isinstance(feature, list) and feature:
        return _names(feature[0])
    if not isinstance(feature, Mapping):
        return None
    return feature.get("names") if feature.get("_type") == "ClassLabel" else _names(feature.get("feature"))


def _named(value: Any, names: list[str]) -> Any:
    if is_compound(value):
        return [_named(item, names) for item in value]
    if not isinstance(value, Integral) or int(value) >= len(names):
        return value
    return names[int(value)] if int(value) >= 0 else None
