"""Finds which row of a grid, if any, names the columns."""

from collections import Counter
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path
from statistics import median
from typing import Any

from gistline.notices import some_of
from gistline.tables.cells import as_text
from gistline.tables.names import KNOWN, is_numbering, key_of
from gistline.tables.table import Reading
from gistline_models.errors import GistlineError

SAMPLED_ROWS, MOST_ABOVE_HEADER = 1000, 30
LONGEST_NAME, MOST_NAME_WORDS = 40, 4

Grid = Callable[[], Iterator[tuple[int, list[Any]]]]  # the rows that are not empty, numbered
Sample = list[tuple[int, list[str]]]


def sample_of(grid: Grid) -> Sample:
    rows = islice(grid(), SAMPLED_ROWS)
    return [(number, [key_of(as_text(cell)) for cell in cells]) for number, cells in rows]


def named_header(sample: Sample, reading: Reading) -> int | None:
    """The number of the row that has the most of the names that columns are expected to have."""
    if not sample:
        return None
    given = {key_of(name) for name in reading.named if not name.isdecimal()}
    first_full, scores = _first_full(sample), {}
    for place, (number, keys) in enumerate(sample[:MOST_ABOVE_HEADER]):
        asked, known = len(given.intersection(keys)), len(KNOWN.intersection(keys))
        # An ordinary word may also be a label, or open a note above the table.
        if place == first_full:
            fits = asked or known > 1 or (known and not _recurs(sample, place))
        else:
            stands_apart = sample[place - 1][0] < number - 1 if place else "text" in keys
            fits = (asked or known > 1 or (known and stands_apart)) and not (
                any(_is_data(key) for key in keys if key not in given) or _recurs(sample, place)
            )
        if fits:
            scores[number] = (3 * asked + known, place == first_full)
    return max(scores, key=scores.__getitem__, default=None)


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


def _is_data(key: str) -> bool:
    return _is_number(key) or len(key) > LONGEST_NAME or key.count(" ") >= MOST_NAME_WORDS


def guess_header(file: Path, sample: Sample) -> int:
    place = _first_full(sample)
    number, keys = sample[place]
    if len(keys) > 1 and is_numbering(keys):
        return number
    if _recurs(sample, place) or any(map(_is_data, keys)):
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
