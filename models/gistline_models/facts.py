"""Tells names and numbers from other words."""

import re
from collections.abc import Sequence
from itertools import repeat

from gistline_models.lexicon import (
    DANGLERS,
    SENTENCE_ENDS,
    UNITS,
    family,
    is_ordinary,
    remembered,
    states_a_figure,
)
from gistline_models.words import UNSPACED, Word, clean, is_ideograph, split_words

BEFORE_CAPITALS = SENTENCE_ENDS | frozenset(':"\u201c')
_PART = re.compile(
    r"(?:(?<![a-z\d#])[-+\u2212])?(?:[\d#]+[.,:])*[\d#]+"
    rf"|[^\W\d_{UNSPACED}]+|[{UNSPACED}$\xa3\u20ac\xa5%]"
)


def only_copied(key: str, english: bool) -> bool:
    """Whether a word could state a name or a number, whatever its case."""
    initial = len(key) == 1 and key.isalpha() and key != "a"
    return states_a_figure(key) or (english and (initial or not is_ordinary(key)))


def case_tells_names(words: Sequence[Word]) -> bool:
    """Not so in lower case, in capitals, or in a title that capitalizes every word."""
    return any(text[0].isupper() for text, _ in words) and any(
        word.text.islower() and word.text not in DANGLERS for word in words
    )


def find_names(words: Sequence[Word], by_case: bool, english: bool) -> list[bool]:
    texts = [text for text, _ in words]
    opening = map(BEFORE_CAPITALS.__contains__, [".", *texts]) if by_case else repeat(False)
    return list(map(_is_name, texts, repeat(by_case), opening, repeat(english)))


@remembered
def _is_name(text: str, by_case: bool, opens_sentence: bool, english: bool) -> bool:
    key = text.lower()
    if not text[0].isalpha() or key in DANGLERS or states_a_figure(key) or family(key):
        return False
    if by_case and (text == key or not opens_sentence):
        return text not in (key, "I")
    return english and not (key in UNITS or is_ordinary(key) or is_ideograph(key))


def unsupported(summary: str, text: str, english: bool) -> list[str]:
    """The names and numbers of a summary that its text lacks."""
    held = set(_PART.findall(clean(text).lower()))
    words = split_words(clean(summary))
    names = find_names(words, case_tells_names(words), english)
    return [
        word.text
        for word, name in zip(words, names, strict=True)
        if (name or states_a_figure(word.key)) and not held.issuperset(_PART.findall(word.key))
    ]
