"""JSON Lines and CSV, in UTF-8. The same rows always give the same bytes."""

import csv
import gzip
import io
import re
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any

from gistline.outputs import Block, Plan, distinct
from gistline.tables.cells import ABSENT, as_json, as_text

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
_NUMBER = re.compile(r"[-+](\d[\d.,]*|[.,]\d+)([eE][-+]?\d+)?%?")


def write(draft: Path, plan: Plan, blocks: Iterable[Block]) -> None:
    with ExitStack() as stack:
        stream: Any = stack.enter_context(draft.open("wb"))
        if plan.ending.endswith(".gz"):
            stream = stack.enter_context(gzip.GzipFile("", "wb", 3, stream, mtime=0))
        if "json" in plan.ending:
            encode = partial(_json_lines, distinct(plan.names))
        else:
            encode = partial(_csv_lines, "\t" if "tsv" in plan.ending else ",")
            stream.write(encode([[name] for name in plan.header]))
        for block in blocks:
            stream.write(encode(block))


def _json_lines(names: list[str], block: Block) -> bytes:
    records = [dict(zip(names, row)) for row in zip(*block)]  # noqa: B905  (`strict` is slow)
    for name, cells in zip(names, block, strict=True):
        if ABSENT in cells:
            for record in records:
                if record[name] is ABSENT:
                    del record[name]
    return b"\n".join([*map(as_json, records), b""])


def _csv_lines(separator: str, block: Block) -> bytes:
    lines = io.StringIO()
    csv.writer(lines, delimiter=separator).writerows(zip(*map(_escaped, block), strict=True))
    return lines.getvalue().encode()


def _escaped(cells: Sequence[Any]) -> list[str]:
    """A spreadsheet would run a cell that starts like a formula. An apostrophe makes it text."""
    texts = cells if set(map(type, cells)) == {str} else map(as_text, cells)
    return [
        f"'{text}" if text.startswith(FORMULA_STARTS) and not _NUMBER.fullmatch(text) else text
        for text in texts
    ]
