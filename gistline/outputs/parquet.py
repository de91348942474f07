"""Parquet."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import pyarrow
import pyarrow.parquet

from gistline.outputs import Block, Plan, distinct
from gistline.tables.cells import ABSENT, Foreign, as_text

GROUP_BYTES = 8 * 2**20
TYPES = {
    str: pyarrow.string(),
    bool: pyarrow.bool_(),
    int: pyarrow.int64(),
    float: pyarrow.float64(),
    list[str]: pyarrow.list_(pyarrow.string()),
    dict[str, float]: pyarrow.map_(pyarrow.string(), pyarrow.float64()),
}


def write(draft: Path, plan: Plan, blocks: Iterable[Block]) -> None:
    types = [TYPES.get(kind, kind) for kind in plan.types()]
    schema = pyarrow.schema(zip(distinct(plan.names), types, strict=True))
    with draft.open("wb") as stream, pyarrow.parquet.ParquetWriter(stream, schema) as writer:
        group: list[Any] = []
        for block in blocks:
            group.append(pyarrow.record_batch(list(map(_array, block, types)), schema=schema))
            if sum(batch.nbytes for batch in group) > GROUP_BYTES:
                writer.write_table(pyarrow.Table.from_batches(group))
                group.clear()
        writer.write_table(pyarrow.Table.from_batches(group, schema))


def _array(cells: Sequence[Any], kind: Any) -> Any:
    try:
        return pyarrow.array(cells, kind)
    except (pyarrow.ArrowException, TypeError):
        pass
    if kind != TYPES[str] and Foreign in map(type, cells):
        return pyarrow.array([c.column[c.row] if type(c) is Foreign else c for c in cells], kind)
    # Numbers come as text, and a column of mixed kinds becomes text.
    nothing = (None, ABSENT) if kind == TYPES[str] else (None, ABSENT, "")
    if pyarrow.types.is_nested(kind):
        return pyarrow.array([None if cell in nothing else cell for cell in cells], kind)
    texts = [None if cell in nothing else as_text(cell) for cell in cells]
    return pyarrow.array(texts, pyarrow.string()).cast(kind)
