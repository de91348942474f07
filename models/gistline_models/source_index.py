"""A batch of sources as tables [source, word id], in which the search's rules look words up."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gistline_models.batching import pad, word_width
from gistline_models.search import Flags, Ids, Step
from gistline_models.vocabulary import END, UNKNOWN, Source, Vocabulary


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
        if ("continues", context) not in step.known:
            step.known["continues", context] = self._continues(step, context)
        return step.known["continues", context]

    def _continues(self, step: Step, context: int) -> Flags:
        if step.history.shape[2] <= context:
            return np.zeros(step.words.shape, dtype=bool)
        ids = self.word_ids[step.texts, None]
        matches = ids[:, :, context - 1 : -1] == step.last
        for back in range(2, context + 1):
            matches &= ids[:, :, context - back : -back] == step.history[:, :, -back, None]
        text, hypothesis, start = np.nonzero(matches)
        following = np.zeros((*matches.shape[:2], self.length + 1), dtype=bool)
        following[text, hypothesis, self._first[step.texts[text], start + context]] = True
        following[:, :, self.length] = False
        return per_hypothesis(following, step.read(self.places, step.words))


def per_hypothesis(table: NDArray[Any], ids: Ids) -> NDArray[Any]:
    """np.take_along_axis on the last of three axes, several times as fast."""
    starts = np.arange(0, table.size, table.shape[2]).reshape(*table.shape[:2], 1)
    return table.take(ids + starts)
