"""Writes a summary again, to a length."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Generic, NamedTuple

import numpy as np

from gistline_models.results import Limits
from gistline_models.search import Decoder, Ids, Scores, State, Step
from gistline_models.source_index import SourceIndex
from gistline_models.vocabulary import END, Source
from gistline_models.words import count_words, join_words

# The cost of each word short of a minimum: high, but less than no summary at all.
SHORTFALL = 10.0


class Goal(NamedTuple):
    """Each pair is words, then characters."""

    least_words: int
    most: tuple[int, int]
    announced: tuple[int, int]  # what the decoder is told to aim at; 0 leaves that measure free


def goal_for(draft: str, source: Source, limits: Limits) -> Goal:
    """Aims at whichever limit the draft broke."""
    most = most_words, most_characters = (
        limits.max_words or sys.maxsize,
        limits.max_chars or sys.maxsize,
    )
    least_words = min(limits.min_words or 0, most_words, count_words(join_words(source.words)))
    characters_per_word = (len(draft) + 1) / count_words(draft)
    words = min(max(count_words(draft), least_words), most_words)
    if words * characters_per_word - 1 > most_characters:
        fitting = int((most_characters + 1) / characters_per_word)
        return Goal(min(least_words, fitting), most, announced=(0, most_characters))
    return Goal(least_words, most, announced=(words, 0))


def room_left(announced: Ids, used: Ids) -> Ids:
    return np.where(announced, np.maximum(announced - used, 0) + 1, 0)


class LengthRule:
    def __init__(self, index: SourceIndex, goals: Sequence[Goal]) -> None:
        self._least_words = np.array([goal.least_words for goal in goals])
        self._most = np.array([goal.most for goal in goals])
        self._announced = np.array([goal.announced for goal in goals])
        sizes = np.stack([index.vocabulary.sizes(source, index.width) for source in index.sources])
        self._words, self._characters, self._real_words = np.moveaxis(sizes, 2, 0).copy()

    def room(self, texts: Ids, history: Ids) -> Ids:
        step = Step(texts, history, history)
        used = np.concatenate([_used(step, self._words), _used(step, self._characters)], axis=2)
        return room_left(self._announced[texts, None], used)

    def gains(self, step: Step) -> Scores:
        missing = self._least_words[step.texts, None, None] - _used(step, self._real_words)
        gains = (step.words == END) * (np.maximum(missing, 0) * -SHORTFALL).astype(np.float32)
        # The first word's size counts a space that is never written.
        for measure, (sizes, spare) in enumerate([(self._words, 0), (self._characters, 1)]):
            total = _used(step, sizes) + step.read(sizes, step.words) - spare
            gains[total > self._most[step.texts, measure, None, None]] = -np.inf
        return gains


def _used(step: Step, sizes: Ids) -> Ids:
    return step.read(sizes, step.history).sum(axis=2, keepdims=True)


@dataclass(frozen=True)
class SecondOpinion(Generic[State]):
    """Runs a decoder twice: told how much room is left, and not told.

    Told, it plans for the length, but ends when the room does, even in mid-phrase. So the run
    that was not told judges where a summary may end, and has half the say in each word.
    """

    decoder: Decoder[State]

    def step(
        self, state: tuple[State, State], previous: Ids, room: Ids
    ) -> tuple[Scores, tuple[State, State]]:
        told, told_state = self.decoder.step(state[0], previous, room)
        free, free_state = self.decoder.step(state[1], previous, np.zeros_like(room))
        log_probs = (told + free) / 2
        log_probs[:, :, END] = free[:, :, END]
        return log_probs, (told_state, free_state)

    def reorder(self, state: tuple[State, State], texts: Ids, parents: Ids) -> tuple[State, State]:
        told, free = (self.decoder.reorder(part, texts, parents) for part in state)
        return told, free
