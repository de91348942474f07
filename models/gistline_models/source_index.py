"""A batch of sources as tables [source, word id], in which the search's rules look words up."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gistline_models.batching import pad, word_width
from gistline_models.search import Flags, Ids, Step
from gistline_models.vocabulary import END, UNKNOWN, Source, Vocabulary

LONGEST_CONTEXT = 2


class SourceIndex:
    def __init__(self, sources: Sequence[Source], vocabulary: Vocabulary) -> None:
        self.sources, self.vocabulary = sources, vocabulary
        self.length = max(map(word_width, sources))
        self.width = len(vocabulary) + self.length
        self.rows = np.arange(len(sources))[:, None]
        self.word_ids = self.by_position([source.word_ids for source in sources], UNKNOWN)
        self.stem_ids = self.by_position([source.stem_ids for source in sources], UNKNOWN)
        self.stems = self.table(vocabulary.stem_ids)
        self.stems[self.rows, self.word_ids] = self.stem_ids

        # A word's first position, or `length` if the source lacks it.
        self.places = np.full((len(sources), self.width), self.length)
        np.minimum.at(self.places, (self.rows, self.word_ids), np.arange(self.length))
        self.places[:, UNKNOWN] = self.length
        self._first = self.places[self.rows, self.word_ids]

    @property
    def offered(self) -> Ids:
        """END, UNKNOWN and each source word once. UNKNOWN also fills the gaps."""
        distinct = np.where(self._first == np.arange(self.length), self.word_ids, UNKNOWN)
        return np.concatenate([np.tile([END, UNKNOWN], (len(distinct), 1)), distinct], axis=1)

    def by_position(self, rows: Sequence[Sequence[int]], filler: int = 0) -> Ids:
        return pad(rows, self.length, filler)

    def table(self, of_vocabulary: NDArray[Any]) -> NDArray[Any]:
        """Starts a table from a value for each word of the vocabulary."""
        table = np.zeros((len(self.sources), self.width), dtype=of_vocabulary.dtype)
        table[:, : len(of_vocabulary)] = of_vocabulary
        return table

    def through_stems(self, by_stem: NDArray[Any]) -> NDArray[Any]:
        """Gives each inflection its stem's value."""
        return by_stem.take(self.stems + self.rows * self.width)

    def continues(self, step: Step, context: int) -> Flags:
        """Whether the source has the last `context` words and then the offer, side by side."""
        if step.history.shape[2] <= context:
            return np.zeros(step.words.shape, dtype=bool)
        if ("continues", context) not in step.known:
            recent, offered = self._places_at(step)
            side, texts = self.length + 1, step.texts[:, None, None]
            run = recent[:, :, -context, None]
            following = [*(recent[:, :, back, None] for back in range(1 - context, 0)), offered]
            for table, places in zip(self._runs, following, strict=False):
                run = table.take((texts * side + run) * side + places)
            step.known["continues", context] = run < self.length
        return step.known["continues", context]

    def just_continued(self, step: Step) -> Flags:
        """Whether the source has the last two words side by side."""
        recent = self._places_at(step)[0][:, :, -2:]
        pairs = self._runs[0][step.texts[:, None, None], recent[:, :, :1], recent[:, :, -1:]]
        return pairs < self.length

    def _places_at(self, step: Step) -> tuple[Ids, Ids]:
        """Of the last words, and of the offers."""
        if "places" not in step.known:
            recent = step.history[:, :, -LONGEST_CONTEXT:]
            step.known["places"] = (
                step.read(self.places, recent),
                step.read(self.places, step.words),
            )
        return step.known["places"]

    @cached_property
    def _runs(self) -> list[NDArray[np.int16]]:
        """A trie, a table a level: [source, run of words, place of the next word] to a longer run.

        A word's place numbers the run of that word alone, and `length` stands for no run.
        """
        tables, runs, side = [], self._first, self.length + 1
        for level in range(1, LONGEST_CONTEXT + 1):
            table = np.full((len(runs), side, side), self.length, dtype=np.int16)
            cells = self.rows, runs[:, :-1], self._first[:, level:]
            table[cells] = np.arange(self.length - level)
            table[:, self.length] = table[:, :, self.length] = self.length
            tables.append(table)
            runs = table[cells].astype(np.int64)
        return tables


def per_hypothesis(table: NDArray[Any], ids: Ids) -> NDArray[Any]:
    """np.take_along_axis on the last of three axes, several times as fast."""
    starts = np.arange(0, table.size, table.shape[2]).reshape(*table.shape[:2], 1)
    return table.take(ids + starts)
