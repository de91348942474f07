"""Chooses the words that a summarizer may write without finding them in its source."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from gistline_models.english import COPY_ONLY
from gistline_models.ties import SENTENCE_ENDS
from gistline_models.words import Word

FEWEST_ROWS = 2
_PLAIN = re.compile(r"[^\W\d_]+(?:['\u2019-][^\W\d_]+)*|['\u2019]s|[,.:?]")
_BEFORE_CAPITALS = SENTENCE_ENDS | {":"}


def choose_words(pairs: Sequence[tuple[list[Word], list[Word]]], most: int) -> dict[str, int]:
    """Vocabulary entries, each with the number of summaries that wrote it without a copy.

    Numbers and names are left out, so that they can only be copied. A name is a word that the
    examples capitalize in the middle of a sentence more often than not.
    """
    needed: Counter[str] = Counter()
    lower_case: Counter[str] = Counter()
    attached: Counter[str] = Counter()
    for text, summary in pairs:
        needed.update(sorted({word.key for word in summary} - {word.key for word in text}))
        for before, word in pairwise(text):
            if before.text not in _BEFORE_CAPITALS:
                lower_case[word.key] += 1 if word.text == word.key else -1
        for word in summary:
            lower_case[word.key] += word.text == word.key  # titles may capitalize anything
            attached[word.key] += 1 if word.attached else -1
    entries = [
        (key if attached[key] > 0 else " " + key, rows)
        for key, rows in needed.most_common()
        if rows >= FEWEST_ROWS and lower_case[key] > 0
        if _PLAIN.fullmatch(key) and COPY_ONLY.isdisjoint(key.split("-"))
    ]
    return dict(entries[:most])
