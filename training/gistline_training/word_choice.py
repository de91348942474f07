"""Chooses the words that a summarizer may write without finding them in its source."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from gistline_models.facts import BEFORE_CAPITALS, only_copied
from gistline_models.words import Word, is_ideograph

FEWEST_ROWS = 2
# With no list of a language's names and numbers, only its commonest words are safe to add.
FOREIGN_SHARE = 0.02
_PLAIN = re.compile(r"[^\W\d_]+(?:['\u2019-][^\W\d_]+)*|['\u2019]s|[,.:?]")


def choose_words(
    pairs: Sequence[tuple[list[Word], list[Word]]], english: bool, inherited: Sequence[str] = ()
) -> dict[str, int]:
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
