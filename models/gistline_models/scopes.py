"""Finds what each negation, denial, refusal or hedge of a source governs."""

from collections.abc import Sequence
from itertools import compress

from gistline_models.facts import case_tells_names
from gistline_models.lexicon import (
    CLAUSE_BREAKS,
    DANGLERS,
    NEGATING,
    NOT_GOVERNED,
    NOUN_HEDGES,
    PREPOSITIONS,
    family,
    is_number,
)
from gistline_models.words import Word

NOUN_PHRASE_WORDS = 2
_BEFORE_MONTHS = PREPOSITIONS | {"last", "next", "since", "until", "early", "late", "to"}


def governors(words: Sequence[Word], keys: Sequence[str]) -> list[int]:
    """For each word, the `family` bits that a summary must have written before it."""
    needs = [0] * len(keys)
    for position, key in compress(enumerate(keys), map(family, keys)):
        if _is_idle(words, keys, position):
            continue
        bit = family(key)
        reach = NOUN_PHRASE_WORDS if key in NOUN_HEDGES else len(keys)
        for later in range(position + 1, min(position + 1 + reach, len(keys))):
            if keys[later] in CLAUSE_BREAKS:
                break
            if keys[later] not in DANGLERS or family(keys[later]):
                needs[later] |= bit & ~family(keys[later])
    return needs


def _is_idle(words: Sequence[Word], keys: Sequence[str], position: int) -> bool:
    """As in "not only", the "could" of "could not", and the month of May."""
    before = keys[position - 1] if position else ""
    after = keys[position + 1] if position + 1 < len(keys) else ""
    if keys[position] == "could":
        return family(after) & NEGATING > 0
    if keys[position] == "may":
        capital = words[position].text == "May" and case_tells_names(words)
        return capital or before in _BEFORE_MONTHS or is_number(after)
    return keys[position] == "not" and after in NOT_GOVERNED
