"""Decoders that want what a test tells them to, to try the search and its guards."""

import numpy as np

from gistline_models.batching import word_width
from gistline_models.manifest import Style
from gistline_models.vocabulary import END

STYLE = Style(shortest=1, usual=20, longest=20, word_bonus=1)


class TableDecoder:
    def __init__(self, table):
        self.table = table

    def step(self, state, previous, room):
        state = [
            [(source, (*prefix, word)) for (source, prefix), word in zip(row, words, strict=True)]
            for row, words in zip(state, previous.tolist(), strict=True)
        ]
        scores = [[self.table(source, prefix[1:]) for source, prefix in row] for row in state]
        return np.array(scores, dtype=np.float32), state

    def reorder(self, state, texts, parents):
        return [[state[text][p] for p in row] for text, row in zip(texts, parents, strict=True)]


def start(sources):
    return [[(source, ())] for source in sources]


def stubborn(vocabulary, favourites=(), only=None):
    """Always wants the same words and never wants to end, or else can write `only` one summary."""

    def table(source, prefix):
        scores = np.full(len(vocabulary) + word_width(source), -np.inf if only else -5.0)
        if only:
            scores[[*only, END][min(len(prefix), len(only))]] = 0
        else:
            scores[END] = -10
            scores[favourites] = -np.arange(len(favourites)) / 100
        return scores

    return TableDecoder(table)
