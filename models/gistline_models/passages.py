"""Many texts' word pieces in one array, and their layout as the windows that a network reads."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

Integers = NDArray[np.int64]
Floats = NDArray[np.floating[Any]]
Flags = NDArray[np.bool_]


@dataclass(frozen=True)
class Passages:
    """The part of each text that a model sees, without markers. A blank text has no pieces."""

    pieces: Integers
    starts: Integers
    lengths: Integers
    truncated: Flags

    @classmethod
    def of(cls, rows: Sequence[Integers]) -> Self:
        lengths = np.array(list(map(len, rows)))
        starts = lengths.cumsum() - lengths
        return cls(np.concatenate(rows), starts, lengths, np.zeros(len(rows), dtype=bool))

    def __len__(self) -> int:
        return len(self.starts)

    def rows(self) -> list[Integers]:
        ends = self.starts + self.lengths
        return [self.pieces[a:b] for a, b in zip(self.starts, ends, strict=True)]

    def take(self, rows: Sequence[int] | Integers) -> "Passages":
        return Passages(self.pieces, self.starts[rows], self.lengths[rows], self.truncated[rows])


@dataclass(frozen=True)
class Windows:
    """Cuts a passage into the fewest windows of even length, each between two markers."""

    size: int
    markers: tuple[int, int]
    width_step: int = 2

    def shapes(self, lengths: Integers) -> tuple[Integers, Integers]:
        """Each passage's count of windows, and their padded width."""
        counts, spans = self._cut(lengths)
        return counts, self._widths(spans)

    def arrays(self, passages: Passages) -> dict[str, NDArray[Any]]:
        """Both [text, window, piece]."""
        counts, spans = self._cut(passages.lengths)
        widths, spans = self._widths(spans), spans[:, None, None]
        windows, places = np.arange(counts.max())[:, None], np.arange(widths.max())
        filled = np.minimum(passages.lengths[:, None, None] - windows * spans, spans)
        firsts = passages.starts[:, None, None] + windows * spans
        pieces = passages.pieces.take(np.add(firsts, places - 1), mode="clip") * (places <= filled)
        pieces[:, :, 0] = self.markers[0]
        pieces[places == filled + 1] = self.markers[1]
        return {"pieces": pieces, "piece_mask": (places < filled + 2) & (filled > 0)}

    def _widths(self, spans: Integers) -> Integers:
        return spans + 2 + -(spans + 2) % self.width_step

    def _cut(self, lengths: Integers) -> tuple[Integers, Integers]:
        counts = np.maximum(-(-lengths // (self.size - 2)), 1)
        return counts, -(-lengths // counts)
