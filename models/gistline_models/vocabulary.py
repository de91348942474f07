"""Numbers the words that a summarizer can write for one source.

Ids below `len(vocabulary)` are the same for every source. A source word outside the vocabulary
takes the id `len(vocabulary) + its first position`.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gistline_models.pieces import WordReading
from gistline_models.words import Word

END = 0  # also stands before the first word
UNKNOWN = 1  # pads a source, and stands for a reference word that cannot be written
RESERVED = 2


@dataclass(frozen=True)
class Source(WordReading):
    word_ids: list[int]


class Vocabulary:
    def __init__(self, entries: Sequence[str]) -> None:
        """An entry is a lower-case word, after a space unless it attaches to the word before."""
        self.words = [Word("", "")] * RESERVED
        self.words += [Word(entry.lstrip(), " " * entry.startswith(" ")) for entry in entries]
        self.ids_by_word = {word.text: index for index, word in enumerate(self.words) if word.text}
        self._sizes = np.array([(0, 0, 0)] * RESERVED + [w.size for w in self.words[RESERVED:]])

    def __len__(self) -> int:
        return len(self.words)

    def source(self, reading: WordReading) -> Source:
        first_seen: dict[str, int] = {}
        word_ids = [
            self.ids_by_word.get(word.key) or first_seen.setdefault(word.key, position)
            for position, word in enumerate(reading.words, start=len(self))
        ]
        return Source(**vars(reading), word_ids=word_ids)

    def sizes(self, source: Source, width: int) -> NDArray[np.int64]:
        """The `Size` of each word id below `width`: [width, 3]."""
        sizes = np.zeros((width, 3), dtype=np.int64)
        sizes[: len(self)] = self._sizes
        sizes[source.word_ids] = 0
        np.maximum.at(sizes, source.word_ids, [word.size for word in source.words])
        return sizes

    def ids(self, summary: Sequence[Word], source: Source) -> list[int]:
        copies = {word.key: id_ for word, id_ in zip(source.words, source.word_ids, strict=True)}
        return [copies.get(word.key) or self.ids_by_word.get(word.key, UNKNOWN) for word in summary]
