"""Finds the words of a source that a summary must not part, and those that it must not join.

Each word gets two sets of bits, for its left and its right side. Two words clash when the sides
that meet share a bit, unless the source itself has the two side by side.
"""

from collections.abc import Sequence
from itertools import compress, pairwise
from operator import eq
from typing import NamedTuple

from gistline_models import lexicon
from gistline_models.facts import case_tells_names, find_names
from gistline_models.lexicon import DANGLERS, MONTHS, STOPS, UNITS, family, is_number, is_ordinary
from gistline_models.scopes import governors
from gistline_models.vocabulary import Source

# What the first word is, and what the second is.
DANGLING = 1  # a word such as "the"; a stop, or the end
LEADING = 2  # bound to the word after it; any
TRAILING = 4  # any; bound to the word before it
COUNTING = 8  # a number; a number, a unit, or what a number counts
NEGATING = 16  # a negation; a source word that none governs
DETERMINING = 32  # an article or a possessive; another linking word
PLACING = 64  # a preposition; a preposition
PAUSING = 128  # a stop, or the start; a stop
NAME_HEAD = 256  # a name that goes on; a name
NAME_TAIL = 512  # a name; a later word of a name
OPEN_NAME = 1024  # an ordinary word that opens a name, as in "Red Bull"; any
MID_NAME = 2048  # any; an ordinary word later in a name, as in "Leeds United"
COMPOUNDING = 4096  # "white"; "house"
WITHIN_NAME = NAME_HEAD | NAME_TAIL | OPEN_NAME | MID_NAME  # lifted for a skip inside one name

ANY_RIGHT, ANY_LEFT = TRAILING | MID_NAME, LEADING | OPEN_NAME
START_RIGHT, END_LEFT = ANY_RIGHT | PAUSING, ANY_LEFT | DANGLING


class Ties(NamedTuple):
    """All by position."""

    right: list[int]
    left: list[int]
    name_starts: list[int]  # one more than where the word's name starts; 0 outside a name
    governors: list[int]


@lexicon.remembered
def sides(key: str) -> tuple[int, int]:
    """The right and left bits that a word has in any text."""
    right, left = ANY_RIGHT, ANY_LEFT
    if key in DANGLERS:
        right |= DANGLING
        left |= DETERMINING
    if key in STOPS:
        right |= PAUSING
        left |= PAUSING | DANGLING
    if key in lexicon.DETERMINERS:
        right |= DETERMINING
    if key in lexicon.PREPOSITIONS:
        right |= PLACING
        left |= PLACING
    if is_number(key) or (key in MONTHS and not family(key)):
        right |= COUNTING
        left |= COUNTING
    if key in UNITS:
        left |= COUNTING
    if family(key) & lexicon.NEGATING:
        right |= NEGATING
    if key == "n't":  # of a tokenized text, where it completes the word before it
        left |= TRAILING
    if key in lexicon.NAME_PREFIXES:
        right |= NAME_HEAD
    if key in lexicon.COMPOUND_HEADS:
        right |= COMPOUNDING
    if key in lexicon.COMPOUND_TAILS:
        left |= COMPOUNDING
    return right, left


@lexicon.remembered
def _ungoverned_sides(key: str) -> tuple[int, int]:
    right, left = sides(key)
    return right, left | NEGATING * (key not in DANGLERS and not left & PAUSING)


def find_ties(source: Source, english: bool) -> Ties:
    """Few words have any, so each rule visits only those that it may concern."""
    keys, places = source.keys, range(len(source.keys))
    right, left = map(list, zip(*map(_ungoverned_sides, keys), strict=True))
    needs = governors(source.words, keys)
    for position in compress(places, needs):
        left[position] &= ~NEGATING
    ends_sentence = [*map(lexicon.SENTENCE_ENDS.__contains__, keys[1:]), True]
    for position in compress(places, ends_sentence):
        key, cut_short = keys[position], source.truncated and position == places[-1]
        if key not in lexicon.ARTICLES and key not in STOPS and not cut_short:
            right[position] &= ~DANGLING  # as in "cannot log in"
    for position in compress(places, map(family, keys)):
        if not ends_sentence[position] and needs[position + 1 : position + 3] != [0, 0]:
            right[position] |= DANGLING
    _tie_quantities(keys, right, left)
    if source.truncated and is_number(keys[-1]):
        right[-1] |= LEADING  # its scale or unit may lie past the window
    # With no spaces to go by, the characters of one word piece count as a word.
    for position in compress(places, map(eq, source.first_pieces, source.first_pieces[1:])):
        if DANGLERS.isdisjoint(keys[position : position + 2]):
            _bind(position, right, left)
    return Ties(right, left, _tie_names(source, english, right, left), needs)


def _bind(position: int, right: list[int], left: list[int]) -> None:
    """Neither this word nor the next may be written without the other."""
    right[position] |= LEADING
    left[position + 1] |= TRAILING


@lexicon.remembered
def _may_bind(key: str) -> bool:
    return (
        key in lexicon.NEGATING_PREFIXES or key in lexicon.SIGNS or key in UNITS or is_number(key)
    )


def _tie_quantities(keys: Sequence[str], right: list[int], left: list[int]) -> None:
    """Binds sign, currency, number, scale and unit, as in "minus $ 2 million"."""
    for position, (key, after) in compress(enumerate(pairwise(keys)), map(_may_bind, keys)):
        if key in lexicon.NEGATING_PREFIXES or (key in lexicon.SIGNS and _opens(keys, position)):
            _bind(position, right, left)
        elif is_number(key):
            if after in lexicon.SCALES or (after in lexicon.NUMBERS and key[-1].isalpha()):
                _bind(position, right, left)
            elif after in UNITS:
                right[position] |= LEADING
            elif after not in DANGLERS and after not in STOPS:
                left[position + 1] |= COUNTING
                if lexicon.CURRENCIES.intersection(keys[position + 2 : position + 3]):
                    right[position] |= LEADING  # "5 Canadian dollars"
                    right[position + 1] |= LEADING
        elif key in UNITS and after in UNITS and after != "per" and _is_counted(keys, position):
            right[position] |= LEADING  # "square miles", "per cent"


def _opens(keys: Sequence[str], position: int) -> bool:
    """Whether a sign belongs to the number after it. In "5 € 20" or "3 - 1" it does not."""
    after = keys[position + 1]
    return not _is_counted(keys, position) and (
        is_number(after) or (after in lexicon.SIGNS and after in UNITS)
    )


def _is_counted(keys: Sequence[str], position: int) -> bool:
    return position > 0 and is_number(keys[position - 1])


def _tie_names(source: Source, english: bool, right: list[int], left: list[int]) -> list[int]:
    keys, by_case = source.keys, case_tells_names(source.words)
    names = find_names(source.words, by_case, english)
    starts = [0] * len(keys)
    for position, key in enumerate(keys):
        if not (names[position] or right[position] & (NAME_HEAD | COMPOUNDING)):
            continue
        goes_on = position + 1 < len(keys) and names[position + 1]
        if (goes_on and key in lexicon.NAME_PREFIXES) or (
            right[position] & COMPOUNDING
            and tuple(keys[position : position + 2]) in lexicon.COMPOUND_NAMES
        ):
            names[position] = names[position + 1] = goes_on = True
            _bind(position, right, left)
        if not names[position]:
            continue
        follows = position > 0 and names[position - 1]
        starts[position] = starts[position - 1] if follows else position + 1
        # Lower-case headlines list names with no comma, as in "china japan sign".
        right[position] |= NAME_TAIL | NAME_HEAD * (goes_on or by_case)
        left[position] |= NAME_HEAD | NAME_TAIL * follows
        if goes_on and not follows and is_ordinary(key):
            right[position] |= OPEN_NAME
        if follows and key not in lexicon.TITLES and is_ordinary(key):
            left[position] |= MID_NAME
    return starts
