"""Parquet, a few thousand rows at a time."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import Any

import pyarrow
import pyarrow.parquet

from gistline.tables.table import Row, Table
from gistline_models.errors import GistlineError

ROWS_AT_ONCE = 2048


@contextmanager
def _opened(file: Path) -> Iterator[Any]:
    try:
        with pyarrow.parquet.ParquetFile(file, buffer_size=2**20, pre_buffer=False) as source:
            yield source
    except (pyarrow.ArrowException, OSError, UnicodeError) as error:
        raise GistlineError(f"{file} is not a whole Parquet file: {error}") from None


def read(file: Path) -> Table:
    with _opened(file) as source:
        schema, length = source.schema_arrow, source.metadata.num_rows

    def rows() -> Iterator[Row]:
        numbers = count(1)
        with _opened(file) as source:
            for batch in source.iter_batches(ROWS_AT_ONCE, use_threads=False):
                cells = map(list, zip(*map(_values, batch.columns), strict=True))
                yield from ((next(numbers), row, None) for row in cells)

    return Table(file, schema.names, length, rows, "Parquet", "row", schema.types)


def _values(column: Any) -> list[Any]:
    if getattr(column.type, "unit", None) == "ns":  # Python's own times stop at microseconds
        whole = pyarrow.types.is_duration(column.type)
        column = column.cast(pyarrow.int64() if whole else pyarrow.string())
    return column.to_pylist()
