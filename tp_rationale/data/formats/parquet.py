"""Parquet files, a batch of rows at a time."""

from collections.abc import Iterator
from typing import IO, Any

from tp_rationale import limits
from tp_rationale.data.streams import check_unpacked_size, row_too_long
from tp_rationale.data.table import SAMPLE_CHARACTERS, Reading, Row, Table, keyed_table
from tp_rationale.errors import RationaleError

_BATCH_ROWS = 256


def read_parquet(file: IO[bytes], reading: Reading) -> Table:
    """Read a Parquet file, if the extra that reads them is installed."""
    rows = (Row(number, cells) for number, cells in enumerate(_records(file, reading), 1))
    return keyed_table(reading.name, rows, "row")


def _records(file: IO[bytes], reading: Reading) -> Iterator[dict[str, Any]]:
    try:
        import pyarrow
        import pyarrow.parquet
    except ImportError as error:
        raise RationaleError(
            f"{reading.name} is a Parquet file, and reading those needs pyarrow. "
            "Run: pip install 'tp-rationale[parquet]'"
        ) from error
    try:
        parquet = pyarrow.parquet.ParquetFile(file, buffer_size=1 << 20, pre_buffer=False)
        for batch in parquet.iter_batches(_batch_rows(parquet.metadata, reading), use_threads=False):
            yield from batch.to_pylist()
    except (pyarrow.ArrowException, OSError, ValueError, OverflowError) as error:
        raise RationaleError(
            f"{reading.name} is a damaged or cut Parquet file. Save or copy it again."
        ) from error


def _batch_rows(metadata: Any, reading: Reading) -> int:
    """Check the stated sizes against the limits, and return how many rows to unpack at once."""
    groups = [metadata.row_group(index) for index in range(metadata.num_row_groups)]
    size = sum(group.total_byte_size for group in groups)
    check_unpacked_size(reading.name, size, size, reading.texts_only)
    row_bytes = max((group.total_byte_size // max(group.num_rows, 1) for group in groups), default=0)
    if row_bytes > 4 * limits.MAX_ROW_CHARACTERS:
        raise row_too_long(reading.name, "one of its rows")
    return min(_BATCH_ROWS, SAMPLE_CHARACTERS // max(row_bytes, 1) + 1)
