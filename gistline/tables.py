"""Reads CSV and JSON Lines, gzipped or not, as named columns of cells that stay as typed."""

import csv
import gzip
import json
import zlib
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import TextIO

from gistline_models.errors import GistlineError

SEPARATORS = ",;\t|"
LARGEST_CELL = 2**31 - 1


@dataclass(frozen=True)
class Table:
    columns: list[str]
    rows: dict[int, list[object]]  # by the line that each starts on; a row may stop short


def read_table(file: Path) -> Table:
    name = file.name.lower()
    readers = {".csv": _read_csv, ".tsv": _read_csv, ".jsonl": _read_jsonl, ".ndjson": _read_jsonl}
    reader = readers.get(Path(name.removesuffix(".gz")).suffix)
    try:
        with (gzip.open if name.endswith(".gz") else open)(
            file, "rt", encoding="utf-8-sig", newline=""
        ) as stream:
            if reader is None:
                raise GistlineError(
                    f"Cannot tell the format of {file}. gistline reads CSV and JSON Lines: "
                    f"{', '.join(readers)}, each also with .gz."
                )
            table = reader(stream, file)
    except UnicodeDecodeError:
        raise GistlineError(
            f'{file} is not UTF-8 text. Save it as UTF-8: in Excel, choose "CSV UTF-8".'
        ) from None
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise GistlineError(f"{file} is not a whole gzip file: {error}.") from None
    except OSError as error:
        raise GistlineError(f"Cannot read {file}: {error.strerror}.") from None
    if not table.rows:
        raise GistlineError(f"{file} is empty: it has no rows of data.")
    return table


def _read_csv(stream: TextIO, file: Path) -> Table:
    opening = []
    for line in stream:
        opening.append(line)
        if line.strip(SEPARATORS + " \r\n"):
            break
    separator = max(SEPARATORS, key="".join(opening[-1:]).count)
    csv.field_size_limit(LARGEST_CELL)
    # Strict, or an unclosed quote would swallow the rows after it in silence.
    records = csv.reader(
        chain(opening, stream), delimiter=separator, skipinitialspace=True, strict=True
    )
    columns: list[str] = []
    rows: dict[int, list[object]] = {}
    start = 1
    try:
        for cells in records:
            while cells and not cells[-1].strip():
                cells.pop()
            if not columns:
                columns = [cell.strip() for cell in cells]
            elif len(cells) > len(columns):
                raise GistlineError(
                    f"{file}, line {start}: {len(cells)} cells, but the header names "
                    f"{len(columns)}. The first line must name every column, and a cell that "
                    f"holds {separator!r} needs quotes."
                )
            elif cells:
                rows[start] = list(cells)
            start = records.line_num + 1
    except csv.Error as error:
        raise GistlineError(
            f"{file}, line {start}: a quote is not closed, or not doubled inside a cell ({error})."
        ) from None
    return Table(columns, rows)


def _read_jsonl(stream: TextIO, file: Path) -> Table:
    columns: dict[str, None] = {}
    rows = {}
    for number, line in enumerate(stream, start=1):
        if not line.strip():
            continue
        try:
            # Numbers stay as typed, so that the labels 1 and 1.0 differ.
            record = json.loads(line, parse_int=str, parse_float=str, parse_constant=lambda _: None)
        except (ValueError, RecursionError) as error:
            cause = getattr(error, "msg", "nested too deeply")
            raise GistlineError(f"{file}, line {number}: not valid JSON ({cause}).") from None
        if not isinstance(record, dict):
            raise GistlineError(f"{file}, line {number}: each line must hold one JSON object.")
        columns |= dict.fromkeys(record)
        rows[number] = [record.get(column) for column in columns]
    return Table(list(columns), rows)
