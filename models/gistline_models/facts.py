"""Tells names and numbers from other words."""

import re
from collections.abc import Sequence

from gistline_models.lexicon import (
    DANGLERS,
    NAME_PREFIXES,
    SENTENCE_ENDS,
    UNITS,
    family,
    is_ordinary,
    states_a_figure,
)
from gistline_models.words import Word, clean, is_ideograph, split_words

BEFORE_CAPITALS = SENTENCE_ENDS | frozenset(':"\u201c')
_PART = re.compile(r"[-+\u2212]?(?:[\d#]+[.,:])*[\d#]+|[^\W\d_]+|[$\u00a3\u20ac\u00a5%]")


def only_copied(key: str, english: bool) -> bool:
    """Whether a word could state a name or a number, whatever its case."""
    return states_a_figure(key) or key in NAME_PREFIXES or (english and not is_ordinary(key))


def case_tells_names(words: Sequence[Word]) -> bool:
    """Not so in lower case, in capitals, or in a title that capitalizes every word."""
    return any(word.text[0].isupper() for word in words) and any(
        word.text.islower() and word.text not in DANGLERS for word in words
    )


def find_names(words: Sequence[Word], english: bool) -> list[bool]:
    by_case = case_tells_names(words)
    names, before = [], "."
    for word in words:
        text, key = word.text, word.key
        if not text[0].isalpha() or key in DANGLERS or states_a_figure(key) or family(key):
            names.append(False)
        elif by_case and before not in BEFORE_CAPITALS:
            names.append(text != key and key != "i")
        else:
            unknown = english and key not in UNITS and not is_ordinary(key)
            names.append(unknown and not is_ideograph(key) and (text != key or not by_case))
        before = text
    return names


def unsupported(summary: str, text: str, english: bool) -> list[str]:
    """The names and numbers of a summary that its text lacks."""
    held = set(_PART.findall(clean(text).lower()))
    words = split_words(clean(summary))
    return [
        word.text
        for word, name in zip(words, find_names(words, english), strict=True)
        if (name or states_a_figure(word.key)) and not held.issuperset(_PART.findall(word.key))
    ]
