"""Turns word ids back into text, with the source's case and spacing."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from gistline_models.facts import case_tells_names
from gistline_models.lexicon import ARTICLES, DANGLERS, SENTENCE_ENDS, STOPS
from gistline_models.manifest import Style
from gistline_models.search import Candidate
from gistline_models.vocabulary import END, Source, Vocabulary
from gistline_models.words import Word, is_ideograph, join_words

_SPOKEN_AS_SPELLED = re.compile("[A-Za-z][a-z]{2}")  # unlike "MP" or "8-hour"
_VOWEL_SOUND = re.compile("(?!eu|one\\b|once|uni[^nm]|u[^n][aeiou])[aeiou]|hon[eo]|hour|heir")


class Written(NamedTuple):
    ids: list[int]
    words: list[Word]
    positions: Sequence[int | None]  # where in the source each word was copied from
    score: float

    @property
    def text(self) -> str:
        return join_words(self.words)

    @property
    def gist(self) -> tuple[str, ...]:
        keys = (word.key for word in self.words)
        return tuple(key for key in keys if key not in STOPS and key not in ARTICLES)


def copy_start(source: Source, count: int) -> Written:
    return Written(source.word_ids[:count], source.words[:count], range(count), score=0.0)


def write(candidate: Candidate, source: Source, vocabulary: Vocabulary, style: Style) -> Written:
    positions = positions_of(candidate.ids, source.word_ids)
    written: list[Word] = []
    previous: int | None = None
    for id_, position in zip(candidate.ids, positions, strict=True):
        word = vocabulary.words[id_] if position is None else source.words[position]
        if written and (position is None or position - 1 != previous):
            if position is not None:
                word = _moved(source, position, written[-1])
            if style.english and _is_article(source, previous):
                written[-1] = _agreeing(written[-1], word)
        if previous is not None and _opens_tightly(source.words, previous):
            word = Word(word.text, "")
        written.append(word)
        previous = position
    first = written[0]
    if style.capitalized and _is_plain(first.text) and source.words[0].text[0].isupper():
        written[0] = Word(first.text[0].upper() + first.text[1:], first.gap)
    return Written(candidate.ids, written, positions, candidate.score)


def _moved(source: Source, position: int, last: Word) -> Word:
    """A source word, to stand after another neighbour than its own."""
    word = source.words[position]
    unspaced = is_ideograph(last.text[-1]) and (not word.gap or is_ideograph(word.text))
    text = word.key if _is_capital_by_place(source, position) else word.text
    return Word(text, "" if word.attached or unspaced else " ")


def _is_article(source: Source, position: int | None) -> bool:
    """Unlike the "A" of "plan A"."""
    if position is None or source.words[position].text.islower():
        return True
    return _is_capital_by_place(source, position)


def _agreeing(article: Word, noun: Word) -> Word:
    """Without its adjective, "an old fort" is "a fort"."""
    if article.key not in ("a", "an") or not _SPOKEN_AS_SPELLED.match(noun.text):
        return article
    return Word(article.text[0] + "n" * bool(_VOWEL_SOUND.match(noun.key)), article.gap)


def _is_plain(text: str) -> bool:
    """Not "iPhone", a file's name or an address, whose case matters."""
    return text.islower() and text.replace("-", "").isalpha()


def _is_capital_by_place(source: Source, position: int) -> bool:
    """A word such as "The", which opens a sentence of the source."""
    opens = position == 0 or source.keys[position - 1] in SENTENCE_ENDS
    linking = source.keys[position] in DANGLERS and source.words[position].text.istitle()
    return opens and linking and case_tells_names(source.words)


def _opens_tightly(words: list[Word], position: int) -> bool:
    following = words[position + 1 : position + 2]
    return words[position].opens and any(not word.gap for word in following)


def positions_of(ids: Sequence[int], source_ids: list[int]) -> list[int | None]:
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
