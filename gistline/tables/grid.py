"""The layout of a grid of cells, from a CSV or a sheet: which row, if any, names the columns."""

import logging
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path
from statistics import median
from typing import Any

from gistline.notices import some_of
from gistline.tables.cells import NOT_UNICODE, as_text, is_writable, mended
from gistline.tables.names import KNOWN, key_of
from gistline.tables.table import Reading, Row, Table, check_width
from gistline_models.errors import GistlineError

log = logging.getLogger("gistline")

SAMPLED_ROWS, MOST_ABOVE_HEADER = 1000, 30
LONGEST_NAME, MOST_NAME_WORDS = 40, 4

Grid = Callable[[], Iterator[tuple[int, list[Any]]]]  # the rows that are not empty, numbered
Sample = list[tuple[int, list[str]]]


def sample_of(grid: Grid) -> Sample:
    rows = islice(grid(), SAMPLED_ROWS)
    return [(number, [key_of(as_text(cell)) for cell in cells]) for number, cells in rows]


def named_header(sample: Sample, reading: Reading) -> int | None:
    """The number of the row that has the columns' expected names."""
    given = {key_of(name) for name in reading.named if not name.isdecimal()}
    opening = sample[:MOST_ABOVE_HEADER]
    if not opening:
        return None
    first_full = _first_full(sample)
    scores = [
        3 * len(given.intersection(keys))
        + len(KNOWN.intersection(keys))
        + (place == first_full) / 2
        for place, (_, keys) in enumerate(opening)
    ]
    best = scores.index(max(scores))
    # One ordinary word could also be a label, or the start of a note above the table.
    stands_apart = best == first_full or (best and sample[best - 1][0] < sample[best][0] - 1)
    if scores[best] >= 2 or (scores[best] >= 1 and stands_apart and not _recurs(sample, best)):
        return sample[best][0]
    return None


def _first_full(sample: Sample) -> int:
    """The first row with as many cells as most have. Titles and group names have fewer."""
    filled = [sum(map(bool, keys)) for _, keys in sample]
    usual = max(Counter(filled).items(), key=lambda item: item[::-1])[0]
    return next(
        place
        for place, (_, keys) in enumerate(sample)
        # An index column has no name.
        if filled[place] + (filled[place] > 1 and not keys[0]) >= usual
    )


def _below(sample: Sample, place: int, column: int) -> list[str]:
    rows = (keys for _, keys in sample[place + 1 :] if keys != sample[place][1])
    return [keys[column] for keys in rows if column < len(keys) and keys[column]]


def _recurs(sample: Sample, place: int) -> bool:
    return any(key in _below(sample, place, at) for at, key in enumerate(sample[place][1]))


def _is_number(key: str) -> bool:
    return key.lstrip("+-").replace(".", "", 1).isdecimal()


def _guess_header(file: Path, sample: Sample) -> int:
    place = _first_full(sample)
    number, keys = sample[place]
    if len(keys) > 1 and keys == list(map(str, range(len(keys)))):  # as pandas saves no names
        return number
    if _recurs(sample, place) or any(
        _is_number(key) or len(key) > LONGEST_NAME or key.count(" ") >= MOST_NAME_WORDS
        for key in keys
    ):
        return 0
    unlike = []
    for column, key in enumerate(keys):
        if key and (below := _below(sample, place, column)):
            is_category = len(below) > 4 * len(set(below))
            longer = len(keys) > 1 and median(map(len, below)) > 3 * len(key)
            unlike.append(is_category or all(map(_is_number, below)) or (longer and " " not in key))
    if any(unlike):
        return number
    raise GistlineError(
        f"{file}: cannot tell whether row {number} names the columns or is data: "
        f"{some_of(list(filter(None, keys)))!a}.\nGive --header-row {number} or --no-header."
    )


def read(file: Path, grid: Grid, reading: Reading, form: str, unit: str = "line") -> Table:
    sample = sample_of(grid)
    if not sample:
        return Table(file, [], 0, lambda: iter(()), form)
    header = reading.header_row
    if header is None and (header := named_header(sample, reading)) is None:
        header = _guess_header(file, sample)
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
            if not is_writable(cells):
                cells, fault = mended(cells), NOT_UNICODE
            yield number, cells, fault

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
