"""Finds the words of a source that a summary must not part."""

import re
from dataclasses import dataclass
from itertools import pairwise

from gistline_models.english import CLAUSE_BREAKS, COPY_ONLY, DANGLERS, NEGATIONS, SCALES
from gistline_models.vocabulary import Source, Vocabulary

SENTENCE_ENDS = frozenset(".!?")
STOPS = SENTENCE_ENDS | frozenset(",:;")
_DIGIT = re.compile(r"[\d#]")
_ENDING = re.compile(r"(?<=...)(?:ing|e?d|e?s|e)$")
_ENDINGS = ("", "e", "s", "es", "ed", "ing")


@dataclass(frozen=True)
class Ties:
    """All by word id."""

    stops: list[int]  # punctuation that ends a phrase
    danglers: list[int]  # words that no stop may follow
    scales: dict[int, int]  # a number, and the word that must follow it
    negated: dict[int, int]  # a word, and the negation that must come before it


def find_ties(source: Source, vocabulary: Vocabulary) -> Ties:
    keys = [word.key for word in source.words]
    ids = dict(zip(keys, source.word_ids, strict=True))
    pairs = list(pairwise([*keys, "."]))

    def writable(words: frozenset[str] | set[str]) -> list[int]:
        return [id_ for word in words if (id_ := ids.get(word) or vocabulary.ids_by_word.get(word))]

    scales = {word: after for word, after in pairs if after in SCALES and _is_number(word)}
    bare = {word for word, after in pairs if word in scales and after != scales[word]}
    scales = {number: scale for number, scale in scales.items() if number not in bare}
    closing = {word for word, after in pairs if after in SENTENCE_ENDS}  # as in "cannot log in"
    return Ties(
        stops=writable(STOPS),
        danglers=writable(DANGLERS.union(scales) - closing),
        scales={ids[number]: ids[scale] for number, scale in scales.items()},
        negated={
            id_: ids[negation]
            for word, negation in _negated_forms(pairs).items()
            for id_ in writable({word})
        },
    )


def _is_number(word: str) -> bool:
    return word in COPY_ONLY or _DIGIT.search(word) is not None


def _negated_forms(pairs: list[tuple[str, str]]) -> dict[str, str]:
    """Words that the source has only under a negation, and their regular inflections."""
    negated: dict[str, str] = {}
    free = set()
    negation = None
    for word, after in pairs:
        if word in STOPS or word in CLAUSE_BREAKS:
            negation = None
        if negation and word not in DANGLERS:
            stem = _ENDING.sub("", word)
            for form in [word, *(stem + ending for ending in _ENDINGS)]:
                negated.setdefault(form, negation)
        else:
            free.add(word)
        if (word in NEGATIONS or word.endswith(("n't", "n\u2019t"))) and after != "only":
            negation = word
    return {
        form: negation
        for form, negation in negated.items()
        if form not in free and form not in DANGLERS and form != negation
    }
