"""Tells whether a file's texts are English, which settles the encoder and the word lists."""

import re
from collections.abc import Sequence

from gistline_models.lexicon import is_ordinary

SAMPLED_TEXTS, SAMPLED_CHARACTERS = 1000, 600
# A text is foreign where under this share of its letters are in ordinary English words,
ORDINARY_LETTERS = 0.6
# and a file where this share of its letters are in such texts.
FOREIGN_LETTERS = 0.2
_LETTERS = re.compile(r"[^\W\d_]+")
_ADDRESS = re.compile(r"\S*[@/_\\=]\S*")


def is_english(texts: Sequence[str]) -> bool:
    letters = foreign = 0
    for text in texts[:: len(texts) // SAMPLED_TEXTS + 1]:
        words = _LETTERS.findall(_ADDRESS.sub(" ", text[:SAMPLED_CHARACTERS]))
        # Names say nothing of the language.
        words = [word for word in words if word == word.lower()] or list(map(str.lower, words))
        count = sum(map(len, words))
        letters += count
        if sum(len(word) for word in words if is_ordinary(word)) < ORDINARY_LETTERS * count:
            foreign += count
    return foreign <= FOREIGN_LETTERS * letters
