"""Makes a table of a grid of cells, from a CSV or a sheet."""

import logging
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from gistline.notices import some_of
from gistline.tables.cells import as_text, checked_cells, mended
from gistline.tables.headers import Grid, guess_header, named_header, sample_of
from gistline.tables.table import Reading, Row, Table, check_width
from gistline_models.errors import GistlineError

log = logging.getLogger("gistline")


def read(file: Path, grid: Grid, reading: Reading, form: str, unit: str = "line") -> Table:
    sample = sample_of(grid)
    if not sample:
        return Table(file, [], 0, lambda: iter(()), form)
    header = reading.header_row
    if header is None and (header := named_header(sample, reading)) is None:
        header = guess_header(file, sample)
        found = f"{unit} {header} names the columns" if header else "there is no header"
        other = "--no-header" if header else "--header-row N"
        log.warning(f"{file}: it seems that {found}. If not, give {other}.")
    rest = grid()
    names: list[str] = []
    if header:
        number, cells = next(((n, cells) for n, cells in rest if n >= header), (0, []))
        if number != header:
            raise GistlineError(f"{file} has no header on {unit} {header}: it is empty.")
        names = mended(list(map(as_text, cells)))
        if above := [n for n, _ in sample if n < header]:
            log.warning(f"{file}: passed over what is above the header ({unit} {some_of(above)}).")
    expected = len(names) or Counter(len(keys) for _, keys in sample).most_common(1)[0][0]
    length, width, spilled = _measure(file, rest, names)
    columns = (names + [""] * width)[:width]

    def rows() -> Iterator[Row]:
        for number, cells in grid():
            if number <= header:
                continue
            fault = None
            if len(cells) != width or width != expected:
                if any(as_text(cell).strip() for cell in cells[expected:]):
                    fault = (
                        f"{len(cells)} cells, but the table has {expected}. A cell that holds the "
                        "separator needs quotes, and --separator names another"
                    )
                cells = (cells + [""] * width)[:width]
            yield number, *checked_cells(cells, fault)

    form += f", header on {unit} {header}" if header else ", no header"
    return Table(file, columns, length, rows, form, unit, spilled=spilled)


def _measure(
    file: Path, rows: Iterator[tuple[int, list[Any]]], names: list[str]
) -> tuple[int, int, list[int]]:
    """The rows, the columns without empty ones at the end, and the rows that pass the names."""
    width = named = _filled_width(names)
    length, spilled = 0, []
    for length, (number, cells) in enumerate(rows, start=1):  # noqa: B007
        if len(cells) > named and (filled := _filled_width(cells)) > named:
            width = max(width, filled)
            if named and filled <= len(names):
                spilled.append(number)
    check_width(file, width)
    return length, width, spilled


def _filled_width(cells: list[Any]) -> int:
    width = len(cells)
    while width and not as_text(cells[width - 1]).strip():
        width -= 1
    return width
