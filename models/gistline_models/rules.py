"""What the search may write: no loop, no broken tie, and a length within the limits."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gistline_models.batching import pad
from gistline_models.search import Ids, Scores
from gistline_models.ties import find_ties
from gistline_models.vocabulary import END, UNKNOWN, Source, Vocabulary

# The room, in words and characters, that must be left after a word that cannot come last.
SHORT_WORD = np.array([1, 5])


class RepeatRules:
    """No marker, no word more often than the source has it, and no pair of words twice."""

    def __init__(self, sources: Sequence[Source], vocabulary: Vocabulary) -> None:
        self.width = len(vocabulary) + max(len(source.words) for source in sources)
        self._allowed = np.stack(
            [np.bincount(source.word_ids, minlength=self.width) for source in sources]
        )
        self._lengths = np.array([len(source.words) for source in sources])

    def room(self, texts: Ids, history: Ids) -> Ids:
        return np.zeros((*history.shape[:2], 2), dtype=np.int64)

    def forbid(self, scores: Scores, texts: Ids, history: Ids) -> None:
        scores[:, :, UNKNOWN] = -np.inf
        written = history.shape[2]
        if not written:
            scores[:, :, END] = -np.inf
            return
        same = history[:, :, :, None] == history[:, :, None, :]
        spent = same.sum(axis=3) >= self._allowed[texts[:, None, None], history]
        spent[:, :, 1:] |= same[:, :, -1, :-1]
        row, hypothesis, _ = np.nonzero(spent)
        scores[row, hypothesis, history[spent]] = -np.inf
        scores[self._lengths[texts] <= written, :, END + 1 :] = -np.inf


class TieRules(RepeatRules):
    """Also keeps negations and scales in place, and ends no phrase on a word such as "the"."""

    def __init__(self, sources: Sequence[Source], vocabulary: Vocabulary) -> None:
        super().__init__(sources, vocabulary)
        ties = [find_ties(source, vocabulary) for source in sources]
        self._stops = _padded([[END, *tie.stops] for tie in ties])
        self._negated = _padded([list(tie.negated) for tie in ties])
        self._negations = _padded([list(tie.negated.values()) for tie in ties])
        self._dangles = np.zeros((len(sources), self.width), dtype=bool)
        self._scales = np.full((len(sources), self.width), END)
        for text, tie in enumerate(ties):
            self._dangles[text, tie.danglers] = True
            self._scales[text, list(tie.scales)] = list(tie.scales.values())

    def forbid(self, scores: Scores, texts: Ids, history: Ids) -> None:
        super().forbid(scores, texts, history)
        written = history[:, :, :, None] == self._negations[texts, None, None, :]
        row, hypothesis, tie = np.nonzero(~written.any(axis=2))
        scores[row, hypothesis, self._negated[texts[row], tie]] = -np.inf
        if not history.shape[2]:
            return
        last = texts[:, None], history[:, :, -1]
        row, hypothesis = np.nonzero(self._dangles[last])
        scores[row[:, None], hypothesis[:, None], self._stops[texts[row]]] = -np.inf

        scales = self._scales[last]
        row, hypothesis = np.nonzero(scales)
        allowed = row, hypothesis, scales[row, hypothesis]
        kept = scores[allowed]
        scores[row, hypothesis] = -np.inf
        scores[allowed] = kept


def _padded(rows: list[list[int]]) -> Ids:
    return pad(rows, max(map(len, rows)), UNKNOWN)


class Goal(NamedTuple):
    """Each pair is words, then characters."""

    least_words: int
    most: tuple[int, int]
    announced: tuple[int, int]  # what the decoder is told to aim at; 0 leaves that measure free


class LengthRules(TieRules):
    """Also holds each summary to a length, and tells the decoder so that it can plan for it."""

    def __init__(
        self, sources: Sequence[Source], vocabulary: Vocabulary, goals: Sequence[Goal]
    ) -> None:
        super().__init__(sources, vocabulary)
        self._least_words = np.array([goal.least_words for goal in goals])
        self._most = np.array([goal.most for goal in goals])
        self._announced = np.array([goal.announced for goal in goals])
        self._sizes = np.stack([vocabulary.sizes(source, self.width) for source in sources])
        self._needs = self._sizes[:, :, :2] + self._dangles[:, :, None] * SHORT_WORD

    def room(self, texts: Ids, history: Ids) -> Ids:
        return room_left(self._announced[texts, None], self._used(texts, history)[:, :, :2])

    def forbid(self, scores: Scores, texts: Ids, history: Ids) -> None:
        super().forbid(scores, texts, history)
        used = self._used(texts, history)
        for measure in range(2):
            left = self._most[texts, None, measure] - used[:, :, measure]
            too_big = self._needs[texts, None, :, measure] > left[:, :, None]
            np.copyto(scores[:, :, : self.width], -np.inf, where=too_big)
        scores[:, :, END][used[:, :, 2] < self._least_words[texts, None]] = -np.inf

    def _used(self, texts: Ids, history: Ids) -> Ids:
        """The `Size` of each hypothesis: [text, beam, 3]."""
        return self._sizes[texts[:, None, None], history].sum(axis=2)


def room_left(announced: Ids, used: Ids) -> Ids:
    return np.where(announced, np.maximum(announced - used, 0) + 1, 0)
