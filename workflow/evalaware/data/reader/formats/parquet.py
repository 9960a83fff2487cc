"""Parquet."""

from collections.abc import Iterator
from contextlib import contextmanager

import pyarrow as pa
import pyarrow.parquet as pq

from evalaware.data.reader import limits
from evalaware.data.reader.table import Row, Table
from evalaware.errors import UserError


def read_parquet(data: bytes) -> Table:
    with _reporting_damage():
        file = pq.ParquetFile(pa.BufferReader(data))
        sizes = [file.metadata.row_group(group).total_byte_size for group in range(file.num_row_groups)]
        limits.check_size(sum(sizes))
        limits.check_rows(file.metadata.num_rows)
        limits.check_columns(len(file.schema_arrow))
        # A size counts a repeated value once, so each row could unpack to the size of its whole group.
        batch_size = min(256, limits.MAX_BYTES // max([1, *sizes]))
        return Table(file.schema_arrow.names, _rows(file, batch_size))


def _rows(file: pq.ParquetFile, batch_size: int) -> Iterator[Row]:
    number = size = 0
    with _reporting_damage():
        for batch in file.iter_batches(batch_size):
            size += batch.nbytes
            limits.check_size(size)
            for cells in batch.to_pylist():
                number += 1
                yield Row(f"row {number}", cells)


@contextmanager
def _reporting_damage() -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, OSError, ValueError, OverflowError) as error:
        raise UserError(f"is a damaged Parquet file ({error})") from None
