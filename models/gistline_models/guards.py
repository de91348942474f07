"""What the search may not write: a loop, an invented name or number, or a broken tie."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from gistline_models import ties
from gistline_models.facts import only_copied
from gistline_models.lexicon import DANGLERS, NAME_PREFIXES, family, remembered
from gistline_models.search import Flags, Ids, Step
from gistline_models.source_index import SourceIndex, per_hypothesis
from gistline_models.vocabulary import END, RESERVED, UNKNOWN, Vocabulary
from gistline_models.words import has_chinese

BRACKETS = ["()", "[]", '""', "\u201c\u201d", "\u00ab\u00bb", "\uff08\uff09", "\u300a\u300b"]
_PAIRS = [*BRACKETS, ("``", "''"), ("-lrb-", "-rrb-")]
# A word gives the bits of its `family`, or a bracket's bit above those, which it toggles.
FAMILY_BITS = 16
FAMILIES = (1 << FAMILY_BITS) - 1
_BRACKET_BITS = {
    word: 1 << FAMILY_BITS + index for index, pair in enumerate(_PAIRS) for word in pair
}
_CLOSERS = {closer for opener, closer in _PAIRS if closer != opener}
NEVER = 1 << 40  # a need that no word meets


class LoopGuard:
    """No marker, no word more often than the source has it, and no pair of words twice."""

    def __init__(self, index: SourceIndex) -> None:
        self._index = index
        self._allowed = np.zeros(index.stems.shape, dtype=np.int32)
        np.add.at(self._allowed, (index.rows, index.stem_ids), 1)
        self._lengths = np.array([len(source.words) for source in index.sources])

    def forbids(self, step: Step) -> Flags:
        if step.history.shape[2] == 1:
            return step.words < RESERVED
        used = step.read(self._index.stems, step.written)
        same = used[:, :, :, None] == used[:, :, None, :]
        spent = same.sum(axis=3) >= step.read(self._allowed, used)
        spent[:, :, 1:] |= same[:, :, -1, :-1]
        text, hypothesis, _ = np.nonzero(spent)
        banned = np.zeros((*used.shape[:2], self._index.width), dtype=bool)
        banned[text, hypothesis, used[spent]] = True
        banned[:, :, UNKNOWN] = True
        banned[self._lengths[step.texts] <= used.shape[2], :, END + 1 :] = True
        return per_hypothesis(banned, step.read(self._index.stems, step.words))


class SourceGuard:
    """A word must be in the source, unless it is among the vocabulary's first `free`."""

    def __init__(self, index: SourceIndex, free: int) -> None:
        self._index, self._free = index, RESERVED + free

    def forbids(self, step: Step) -> Flags:
        absent = step.read(self._index.places, step.words) == self._index.length
        return absent & (step.words >= self._free)


@remembered
def _is_bound(key: str) -> bool:
    return has_chinese(key) and key not in DANGLERS


@lru_cache(maxsize=8)
def _bound_words(vocabulary: Vocabulary) -> Flags:
    return np.array([_is_bound(word.text) for word in vocabulary.words])


class FragmentGuard:
    """A Chinese character is copied with a neighbour. Alone among others, it can spell a name."""

    def __init__(self, index: SourceIndex) -> None:
        self._index = index
        self._bound = index.table(_bound_words(index.vocabulary))
        bound = [list(map(_is_bound, source.keys)) for source in index.sources]
        self._bound[index.rows, index.word_ids] = index.by_position(bound)

    @staticmethod
    def concerns(index: SourceIndex) -> bool:
        in_sources = (has_chinese("".join(source.keys)) for source in index.sources)
        return bool(_bound_words(index.vocabulary).any()) or any(in_sources)

    def forbids(self, step: Step) -> Flags:
        alone = step.read(self._bound, step.last) & ~self._index.just_continued(step)
        return alone & ~self._index.continues(step, context=1)


class _Marks(NamedTuple):
    right: Ids
    left: Ids
    gives: Ids
    needs: Ids


@lru_cache(maxsize=8)
def _vocabulary_marks(vocabulary: Vocabulary) -> _Marks:
    """A word that the source lacks. As a negation or hedge it needs one of its kind there."""
    rows = [(ties.START_RIGHT, ties.END_LEFT, 0, 0), (0, 0, 0, 0)]
    for word in vocabulary.words[RESERVED:]:
        never = NEVER * only_copied(word.text, vocabulary.english)
        right, left = ties.sides(word.text)
        right |= ties.DANGLING * (word.text in NAME_PREFIXES)
        rows.append((right, left, family(word.text), never))
    return _Marks(*np.array(rows).T)


class FactGuard:
    """Names and numbers come whole from the source, and negations and hedges keep their place."""

    def __init__(self, index: SourceIndex) -> None:
        self._index = index
        found = [ties.find_ties(source, index.vocabulary.english) for source in index.sources]
        right, left, name_starts, governors = map(index.by_position, zip(*found, strict=True))
        given = index.by_position([list(map(family, source.keys)) for source in index.sources])
        brackets, closers = self._find_brackets()
        self._right, self._left, self._gives, self._needs = map(
            index.table, _vocabulary_marks(index.vocabulary)
        )
        kinds_in_source = np.bitwise_or.reduce(given, axis=1, keepdims=True)
        self._needs[self._gives & ~kinds_in_source != 0] = NEVER

        # A word that stands twice is held only to what both places ask.
        cells = index.rows, index.word_ids
        for table, marks in ((self._right, right), (self._left, left)):
            table[cells] = marks
            np.bitwise_and.at(table, cells, marks)
        np.bitwise_or.at(self._left, cells, left & (ties.COUNTING | ties.NAME_HEAD))
        self._gives[cells] = given | brackets
        self._needs[cells] = brackets * closers
        self._needs |= index.through_stems(self._least_by_stem(governors))
        self._names = np.zeros_like(self._needs)
        self._names[cells] = name_starts

    def _find_brackets(self) -> tuple[Ids, Ids]:
        """Only the kinds that the source both opens and closes."""
        brackets, closers = [], []
        for source in self._index.sources:
            bits = [_BRACKET_BITS.get(key, 0) for key in source.keys]
            paired = {bit for bit in set(bits) if bit and bits.count(bit) % 2 == 0}
            brackets.append([bit * (bit in paired) for bit in bits] if paired else [])
            closers.append([key in _CLOSERS for key in source.keys] if paired else [])
        return self._index.by_position(brackets), self._index.by_position(closers)

    def _least_by_stem(self, governors: Ids) -> Ids:
        least = np.zeros_like(self._needs)
        cells = self._index.rows, self._index.stem_ids
        least[cells] = governors
        np.minimum.at(least, cells, governors)
        return least

    def forbids(self, step: Step) -> Flags:
        clashes = step.read(self._right, step.last) & step.read(self._left, step.words)
        places = self._index.places
        skips_ahead = step.read(places, step.words) > step.read(places, step.last)
        name = step.read(self._names, step.last)
        skips_ahead &= (step.read(self._names, step.words) == name) & (name > 0)
        clashes &= ~(skips_ahead * ties.WITHIN_NAME)

        stems = self._index.stems
        stutters = step.read(stems, step.words) == step.read(stems, step.last)

        given = step.read(self._gives, step.history)
        still_open = np.bitwise_xor.reduce(given & ~FAMILIES, axis=2, keepdims=True)
        written = np.bitwise_or.reduce(given & FAMILIES, axis=2, keepdims=True) | still_open
        return (
            (((clashes != 0) | stutters) & ~self._index.continues(step, context=1))
            | (step.read(self._needs, step.words) & ~written != 0)
            | ((step.words == END) & (still_open != 0))
        )
