"""Many texts' word pieces in one array, and their layout as the windows that a network reads."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import zip_longest
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

Integers = NDArray[np.int64]
Floats = NDArray[np.floating[Any]]
Flags = NDArray[np.bool_]

SENTENCE_MARKS = ".!?\u3002\uff01\uff1f"
SHORTEST_SENTENCE = 3  # in pieces; a shorter one joins the next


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

    def shapes(self, passages: Passages) -> tuple[Integers, Integers]:
        """Each passage's count of windows, and their padded width."""
        counts, spans = self._cut(passages.lengths)
        return counts, self._widths(spans)

    def arrays(self, passages: Passages) -> dict[str, NDArray[Any]]:
        """Both [text, window, piece]."""
        counts, spans = self._cut(passages.lengths)
        starts = np.arange(counts.max()) * spans[:, None]
        filled = np.minimum(passages.lengths[:, None] - starts, spans[:, None])
        return self._laid_out(passages, starts, filled)

    def edges(self, length: int) -> Integers:
        """Where a passage may be parted, to read its parts on their own."""
        [count], [span] = self._cut(np.array([length]))
        return np.arange(1, count) * span

    def _laid_out(
        self, passages: Passages, starts: Integers, filled: Integers
    ) -> dict[str, NDArray[Any]]:
        """From where in its passage each window starts, and its length: both [text, window]."""
        places, filled = np.arange(self._widths(filled).max()), filled[:, :, None]
        firsts = (passages.starts[:, None] + starts)[:, :, None]
        pieces = passages.pieces.take(np.add(firsts, places - 1), mode="clip") * (places <= filled)
        pieces[:, :, 0] = self.markers[0]
        pieces[places == filled + 1] = self.markers[1]
        return {"pieces": pieces, "piece_mask": (places < filled + 2) & (filled > 0)}

    def _widths(self, spans: Integers) -> Integers:
        return spans + 2 + -(spans + 2) % self.width_step

    def _cut(self, lengths: Integers) -> tuple[Integers, Integers]:
        counts = np.maximum(-(-lengths // (self.size - 2)), 1)
        return counts, -(-lengths // counts)


@dataclass(frozen=True)
class Sentences(Windows):
    """A window for each sentence, or several for one that does not fit."""

    ends: frozenset[int] = frozenset()  # the pieces that can end a sentence

    def lengths_in(self, pieces: Integers) -> list[int]:
        lengths = [0]
        for piece in pieces.tolist():
            lengths[-1] += 1
            ended = piece in self.ends and lengths[-1] >= SHORTEST_SENTENCE
            if ended or lengths[-1] == self.size - 2:
                lengths.append(0)
        return lengths if lengths[-1] else lengths[:-1]

    def shapes(self, passages: Passages) -> tuple[Integers, Integers]:
        filled = self._filled(passages)
        return np.count_nonzero(filled, axis=1), self._widths(filled.max(axis=1))

    def arrays(self, passages: Passages) -> dict[str, NDArray[Any]]:
        filled = self._filled(passages)
        return self._laid_out(passages, filled.cumsum(axis=1) - filled, filled)

    def edges(self, length: int) -> Integers:
        return np.zeros(0, dtype=np.int64)

    def _filled(self, passages: Passages) -> Integers:
        rows = map(self.lengths_in, passages.rows())
        return np.array(list(zip_longest(*rows, fillvalue=0))).T
