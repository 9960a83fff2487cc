"""Parquet."""

from collections.abc import Iterator
from contextlib import contextmanager

import pyarrow as pa
import pyarrow.parquet as pq

from evalaware.errors import UserError
from evalaware.prompts.reader import limits
from evalaware.prompts.reader.table import Row, Table


def read_parquet(data: bytes) -> Table:
    with _reporting_damage():
        file = pq.ParquetFile(pa.BufferReader(data))
        groups = map(file.metadata.row_group, range(file.num_row_groups))
        limits.check_size(sum(group.total_byte_size for group in groups))
        limits.check_rows(file.metadata.num_rows)
        limits.check_columns(len(file.schema_arrow))
        return Table(file.schema_arrow.names, _rows(file))


def _rows(file: pq.ParquetFile) -> Iterator[Row]:
    number = size = 0
    with _reporting_damage():
        for batch in file.iter_batches(batch_size=256):
            # The file's own figure counts a repeated value once.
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
