"""Numbers the words that a summarizer can write for one source.

Ids below `len(vocabulary)` are the same for every source. A source word outside the vocabulary
takes the id `len(vocabulary) + its first position`.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gistline_models.lexicon import stem
from gistline_models.pieces import WordReading
from gistline_models.words import Word

END = 0  # also stands before the first word
UNKNOWN = 1  # pads a source, and stands for a reference word that cannot be written
RESERVED = 2


@dataclass(frozen=True)
class Source(WordReading):
    keys: list[str]
    word_ids: list[int]
    stem_ids: list[int]  # the same for every inflection of a word


class Vocabulary:
    def __init__(self, entries: Sequence[str], english: bool = True) -> None:
        """An entry is a lower-case word, after a space unless it attaches to the word before."""
        self.english = english
        self.words = [Word("", "")] * RESERVED
        self.words += [Word(entry.lstrip(), " " * entry.startswith(" ")) for entry in entries]
        self.ids_by_word = {word.text: index for index, word in enumerate(self.words) if word.text}
        self.ids_by_stem = {stem(word): id_ for word, id_ in self.ids_by_word.items()}
        self.stem_ids = np.array([END, UNKNOWN, *map(self._stem_id, self.words[RESERVED:])])
        self._sizes = np.array([(0, 0, 0)] * RESERVED + [w.size for w in self.words[RESERVED:]])

    def _stem_id(self, word: Word) -> int:
        return self.ids_by_stem[stem(word.text)]

    def __len__(self) -> int:
        return len(self.words)

    def source(self, reading: WordReading) -> Source:
        keys = [text.lower() for text, _ in reading.words]
        return Source(
            **vars(reading),
            keys=keys,
            word_ids=self._numbered(keys, self.ids_by_word),
            stem_ids=self._numbered(map(stem, keys), self.ids_by_stem),
        )

    def _numbered(self, keys: Iterable[str], known: dict[str, int]) -> list[int]:
        first_seen: dict[str, int] = {}
        return [
            known.get(key) or first_seen.setdefault(key, position)
            for position, key in enumerate(keys, start=len(self))
        ]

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
