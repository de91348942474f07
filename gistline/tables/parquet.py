"""Parquet, a few thousand rows at a time."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import Any

import pyarrow
import pyarrow.parquet
from pyarrow import types

from gistline.tables.cells import Foreign
from gistline.tables.table import Row, Table
from gistline_models.errors import GistlineError

ROWS_AT_ONCE = 2048
BYTES = (pyarrow.binary(), pyarrow.large_binary())


@contextmanager
def _opened(file: Path) -> Iterator[Any]:
    try:
        # In nanoseconds, Arrow's default for Spark's times, the year 9999 wraps round to 1816.
        with pyarrow.parquet.ParquetFile(
            file, buffer_size=2**20, pre_buffer=False, coerce_int96_timestamp_unit="us"
        ) as source:
            yield source
    except (pyarrow.ArrowException, OSError, UnicodeError) as error:
        raise GistlineError(f"{file} is not a whole Parquet file: {error}") from None


def _batches(file: Path, names: list[str] | None = None) -> Iterator[Any]:
    with _opened(file) as source:
        yield from source.iter_batches(ROWS_AT_ONCE, columns=names, use_threads=False)


def read(file: Path) -> Table:
    with _opened(file) as source:
        schema, length = source.schema_arrow, source.metadata.num_rows
    unmarked = [field.type in BYTES and _is_text(file, field.name) for field in schema]

    def rows() -> Iterator[Row]:
        numbers = count(1)
        for batch in _batches(file):
            cells = map(list, zip(*map(_values, batch.columns, unmarked), strict=True))
            yield from ((next(numbers), row, None) for row in cells)

    return Table(file, schema.names, length, rows, "Parquet", "row", schema.types)


def _is_text(file: Path, name: str) -> bool:
    """Impala and older writers do not mark their strings as UTF-8."""
    try:
        for batch in _batches(file, [name]):
            for column in batch.columns:
                column.cast(pyarrow.large_string())
    except pyarrow.ArrowException:
        return False
    return True


def _values(column: Any, unmarked_text: bool) -> list[Any]:
    if unmarked_text:
        return column.cast(pyarrow.large_string()).to_pylist()
    # Python's own times stop at microseconds, and at the years 1 and 9999.
    with suppress(pyarrow.ArrowInvalid, OverflowError):
        if "[ns" in str(column.type):  # pandas' usual unit, even for whole days
            return column.cast(_retyped(column.type, _in_microseconds)).to_pylist()
        return column.to_pylist()
    shown = column.cast(_retyped(column.type, _without_times)).to_pylist()
    return [None if one is None else Foreign(one, column, row) for row, one in enumerate(shown)]


def _retyped(kind: Any, change: Callable[[Any], Any]) -> Any:
    """With each type inside it changed, however deep."""
    if types.is_struct(kind):
        return pyarrow.struct([(field.name, _retyped(field.type, change)) for field in kind])
    if types.is_map(kind):
        return pyarrow.map_(_retyped(kind.key_type, change), _retyped(kind.item_type, change))
    if types.is_nested(kind):
        return pyarrow.large_list(_retyped(kind.value_type, change))
    return change(kind)


def _in_microseconds(kind: Any) -> Any:
    if types.is_timestamp(kind):
        return pyarrow.timestamp("us", kind.tz)
    if types.is_duration(kind):
        return pyarrow.duration("us")
    return pyarrow.time64("us") if types.is_time64(kind) else kind


def _without_times(kind: Any) -> Any:
    if types.is_duration(kind):
        return pyarrow.int64()
    return pyarrow.string() if types.is_temporal(kind) else kind
