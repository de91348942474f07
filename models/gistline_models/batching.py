"""Forms batches in which a text's answer cannot depend on its batch mates, and runs them.

Floating-point sums change with the length of a row, and int8 rounding magnifies the change. So
a text is padded to a width that follows from its own length, and shares a call only with texts
of the same width.
"""

from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any, TypeVar

import joblib
import numpy as np
from numpy.typing import ArrayLike, NDArray

from gistline_models.pieces import WordReading
from gistline_models.vocabulary import UNKNOWN, Source

Arrays = dict[str, NDArray[Any]]
Item = TypeVar("Item")
Answer = TypeVar("Answer")

# Larger calls spill out of the CPU's cache and run slower.
PIECES_PER_CALL = 384


def piece_width(reading: WordReading) -> int:
    return len(reading.pieces) + len(reading.pieces) % 2


def word_width(source: Source) -> int:
    return padded_words(len(source.words))


def padded_words(count: int) -> int:
    return count + -count % 16


def pad(rows: Sequence[Sequence[int]], width: int, filler: int = 0) -> NDArray[np.int64]:
    padded = np.full((len(rows), width), filler, dtype=np.int64)
    for target, row in zip(padded, rows, strict=True):
        target[: len(row)] = row
    return padded


def piece_arrays(readings: Sequence[WordReading]) -> Arrays:
    width = max(map(piece_width, readings))
    lengths = np.array([len(reading.pieces) for reading in readings])
    return {
        "pieces": pad([reading.pieces for reading in readings], width),
        "piece_mask": np.arange(width) < lengths[:, None],
    }


def source_arrays(sources: Sequence[Source]) -> Arrays:
    width = max(map(word_width, sources))
    return piece_arrays(sources) | {
        "first_pieces": pad([source.first_pieces for source in sources], width),
        "word_ids": pad([source.word_ids for source in sources], width, UNKNOWN),
    }


def equal_shape_batches(
    axes: Sequence[ArrayLike], capacity: int, lengths: ArrayLike | None = None
) -> list[NDArray[np.intp]]:
    """Groups items into batches of one shape each, with `capacity` cells at most. Largest first.

    Each of `axes` has a size for every item. Within a shape, similar `lengths` go together.
    """
    shapes = np.array(axes)
    if shapes.shape[1] == 1:  # a lone text is spared the sorting
        return [np.zeros(1, dtype=np.intp)]
    order = np.lexsort(-shapes[::-1] if lengths is None else -np.vstack([lengths, shapes[::-1]]))
    changes = np.flatnonzero(np.diff(shapes[:, order]).any(axis=0)) + 1
    batches = []
    for rows in np.split(order, changes):
        most = max(capacity // max(shapes[:, rows[0]].prod(), 1), 1)
        batches += np.array_split(rows, -(-len(rows) // most))
    return batches


@cache
def usable_cores() -> int:
    """Honours a container's CPU quota, which os.cpu_count does not."""
    return int(joblib.cpu_count())


def side_by_side(run: Callable[[Item], Answer], items: list[Item], threads: int) -> list[Answer]:
    """One-thread calls side by side beat one many-thread call."""
    if min(threads, len(items)) <= 1:
        return list(map(run, items))
    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(run, items))


def run_batches(
    answer: Callable[[list[Item]], Iterable[Answer]],
    items: Sequence[Item],
    batches: list[list[int]],
    threads: int,
) -> list[Answer]:
    """Answers in the items' order."""

    def run(batch: list[int]) -> list[tuple[int, Answer]]:
        return list(zip(batch, answer([items[index] for index in batch]), strict=True))

    by_index = dict(pair for pairs in side_by_side(run, batches, threads) for pair in pairs)
    return [by_index[index] for index in range(len(items))]
