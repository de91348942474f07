"""Turns word ids back into text, with the source's case and spacing."""

from collections.abc import Sequence

from gistline_models.vocabulary import END, Source, Vocabulary
from gistline_models.words import Word, join_words


def write(ids: Sequence[int], source: Source, vocabulary: Vocabulary) -> str:
    written: list[Word] = []
    previous: int | None = None
    for index, position in enumerate(_positions(ids, source.word_ids)):
        if position is None:
            word = vocabulary.words[ids[index]]
            if index == 0 and source.words[0].text[0].isupper():
                word = Word(word.text.capitalize(), word.gap)
        else:
            word = source.words[position]
            if position - 1 != previous:
                word = Word(word.text, "" if word.attached else " ")
        if previous is not None and _opens_tightly(source.words, previous):
            word = Word(word.text, "")
        written.append(word)
        previous = position
    return join_words(written)


def _opens_tightly(words: list[Word], position: int) -> bool:
    following = words[position + 1 : position + 2]
    return words[position].opens and any(not word.gap for word in following)


def _positions(ids: Sequence[int], source_ids: list[int]) -> list[int | None]:
    """Where each word was copied from: the occurrence whose neighbours match best."""
    occurrences: dict[int, list[int]] = {}
    for position, id_ in enumerate(source_ids):
        occurrences.setdefault(id_, []).append(position)
    followers = [*source_ids[1:], END]

    positions: list[int | None] = []
    last = -1
    for id_, following in zip(ids, [*ids, END][1:], strict=True):
        fits = [
            (0 < position == last + 1, followers[position] == following, position > last, -position)
            for position in occurrences.get(id_, ())
        ]
        if fits:
            last = -max(fits)[-1]
        positions.append(last if fits else None)
    return positions
