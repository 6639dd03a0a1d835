"""Parquet files, a batch of rows at a time."""

from collections.abc import Iterator
from typing import IO, Any

from tp_rationale.data.table import Reading, Row, Table, keyed_table
from tp_rationale.errors import RationaleError

_BATCH_ROWS = 256


def read_parquet(file: IO[bytes], reading: Reading) -> Table:
    """Read a Parquet file, if the extra that reads them is installed."""
    return keyed_table(reading.name, _rows(file, reading.name), "row")


def _rows(file: IO[bytes], name: str) -> Iterator[Row]:
    for number, cells in enumerate(_records(file, name), 1):
        yield Row(number, cells)


def _records(file: IO[bytes], name: str) -> Iterator[dict[str, Any]]:
    try:
        import pyarrow
        import pyarrow.parquet
    except ImportError as error:
        raise RationaleError(
            f"{name} is a Parquet file, and reading those needs pyarrow. Run: pip install 'tp-rationale[parquet]'"
        ) from error
    try:
        parquet = pyarrow.parquet.ParquetFile(file, buffer_size=1 << 20, pre_buffer=False)
        for batch in parquet.iter_batches(_BATCH_ROWS, use_threads=False):
            yield from batch.to_pylist()
    except (pyarrow.ArrowException, OSError, ValueError, OverflowError) as error:
        raise RationaleError(f"{name} is a damaged or cut Parquet file. Save or copy it again.") from error
