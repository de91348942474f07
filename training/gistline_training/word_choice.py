"""Chooses the words that a summarizer has a place for, and may add to its source's."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import islice, pairwise
from typing import NamedTuple

from gistline_models.facts import BEFORE_CAPITALS, only_copied
from gistline_models.words import Word, is_ideograph

FEWEST_ROWS = 2
# With no list of a language's names and numbers, only its commonest words are safe to add.
FOREIGN_SHARE = 0.02
_PLAIN = re.compile(r"[^\W\d_]+(?:['\u2019-][^\W\d_]+)*|['\u2019]s|[,.:?]")


Pairs = Sequence[tuple[list[Word], list[Word]]]  # of a text and its summary


class Choice(NamedTuple):
    entries: dict[str, int]  # as `free_words` gives them
    free: int | None = None  # how many of them, from the first, are free, unless all are


def frequent_words(pairs: Pairs, english: bool, most: int, inherited: Sequence[str]) -> Choice:
    """For a decoder that needs a place for a word to write it, even if its source has it."""
    counts = Counter(key for _, summary in pairs for key in dict.fromkeys(w.key for w in summary))
    keys = [key for key, rows in counts.most_common() if rows >= FEWEST_ROWS]
    attached = {word.key for _, summary in pairs for word in summary if word.attached}
    spelled = {key: " " * (key not in attached) + key for key in keys}
    spelled |= {entry.lstrip(): entry for entry in inherited}
    chosen = dict(islice(spelled.items(), most))
    safe = free_words(pairs, english, list(chosen.values()) if english else ())
    free = {entry: rows for entry, rows in safe.items() if chosen.pop(entry.lstrip(), None)}
    return Choice(free | dict.fromkeys(chosen.values(), 0), len(free))


def free_words(pairs: Pairs, english: bool, inherited: Sequence[str] = ()) -> dict[str, int]:
    """Vocabulary entries, each with the number of summaries that wrote it without a copy.

    Numbers and names are left out, so that they can only be copied. The commonest come first,
    and then the `inherited` entries that are as safe.
    """
    needed: Counter[str] = Counter()
    lower_case: Counter[str] = Counter()
    attached: Counter[str] = Counter()
    capitals = 0
    for text, summary in pairs:
        needed.update(sorted({word.key for word in summary} - {word.key for word in text}))
        for before, word in pairwise(text):
            if before.text not in BEFORE_CAPITALS:
                lower_case[word.key] += 1 if word.text == word.key else -1
                capitals += word.text != word.key
        for word in summary:
            attached[word.key] += 1 if word.attached else -1

    def is_safe(key: str) -> bool:
        if not _PLAIN.fullmatch(key) or only_copied(key, english) or lower_case[key] < 0:
            return False
        shown_ordinary = lower_case[key] > 0 and capitals > len(pairs) / 10
        return english or shown_ordinary or is_ideograph(key) or not key[0].isalpha()

    fewest = max(FEWEST_ROWS, 0 if english else FOREIGN_SHARE * len(pairs))
    entries = {
        key: key if attached[key] > 0 else " " + key
        for key, rows in needed.most_common()
        if rows >= fewest
    }
    for entry in inherited:
        entries.setdefault(entry.lstrip(), entry)
    return {entry: needed[key] for key, entry in entries.items() if is_safe(key)}
