from itertools import product

import numpy as np
import pytest

from gistline_models.rules import Goal, LengthRules, RepeatRules, TieRules
from gistline_models.search import search
from gistline_models.vocabulary import END, UNKNOWN, Vocabulary
from gistline_models.words import split_words
from tests.support import source_of

WORDS = 4
LONGEST = 4


def chances(seed, prefix, words=WORDS):
    """Random log-probabilities that depend on the whole prefix, so a wrong reorder shows."""
    return np.log(np.random.default_rng([seed, len(prefix), *prefix]).dirichlet([0.7] * words))


class TableDecoder:
    def __init__(self, table=chances):
        self.table = table

    def encode(self, sources, beam):
        return [[(source, ())] * beam for source in sources]

    def step(self, state, previous, room):
        state = [
            [(source, (*prefix, word)) for (source, prefix), word in zip(row, words, strict=True)]
            for row, words in zip(state, previous.tolist(), strict=True)
        ]
        scores = [[self.table(source, prefix[1:]) for source, prefix in row] for row in state]
        return np.array(scores, dtype=np.float32), state

    def reorder(self, state, texts, parents):
        return [[state[text][p] for p in row] for text, row in zip(texts, parents, strict=True)]


class NoRules:
    def room(self, texts, history):
        return None

    def forbid(self, scores, texts, history):
        pass


@pytest.mark.parametrize("bonuses", [[0] * LONGEST, [1.5] * LONGEST, [2, 2, 0, 0]])
def test_a_full_beam_equals_exhaustive_search(bonuses):
    def total(seed, summary):
        steps = enumerate([*summary, END])
        return sum(chances(seed, summary[:i])[w] for i, w in steps) + sum(bonuses[: len(summary)])

    everything = [s for n in range(LONGEST + 1) for s in product(range(1, WORDS), repeat=n)]
    seeds = range(20)
    expected = [list(max(everything, key=lambda s: total(seed, s))) for seed in seeds]
    assert search(TableDecoder(), seeds, NoRules(), WORDS * 3**3, bonuses) == expected
    assert search(TableDecoder(), seeds, NoRules(), 1, bonuses) != expected


def test_a_beam_of_one_is_greedy():
    def greedy(seed):
        summary = []
        while len(summary) < LONGEST and (word := chances(seed, summary).argmax()) != END:
            summary.append(word)
        return summary

    found = search(TableDecoder(), range(30), NoRules(), 1, [0] * LONGEST)
    assert found == list(map(greedy, range(30)))


def stubborn(vocabulary, favourites):
    """A decoder that always wants the same words, and never wants to end."""

    def table(source, prefix):
        scores = np.full(len(vocabulary) + len(source.words), -50.0)
        scores[END] = -10
        scores[favourites] = -np.arange(len(favourites)) / 100
        return scores

    return TableDecoder(table)


@pytest.mark.parametrize(
    ("text", "times"), [("error " * 50, 2), ("Bora Bora flights", 2), ("error in the log", 1)]
)
def test_no_marker_and_no_loop_but_a_doubled_name_survives(text, times):
    vocabulary = Vocabulary([])
    source = source_of(text, vocabulary)
    first = source.word_ids[0]
    decoder = stubborn(vocabulary, [UNKNOWN, first])
    found = search(decoder, [source], RepeatRules([source], vocabulary), 2, [1] * 20)
    assert found == [[first] * times]


@pytest.mark.parametrize(
    ("least", "most", "length"),
    [(0, (3, 99), 3), (0, (99, 6), 2), (4, (99, 99), 4), (0, (9, 1), 0)],
)
def test_length_rules_bind(least, most, length):
    vocabulary = Vocabulary([])
    source = source_of("aa bb cc dd ee ff", vocabulary)
    rules = LengthRules([source], vocabulary, [Goal(least, most, (0, 0))])
    decoder = stubborn(vocabulary, [END, *source.word_ids] if least else source.word_ids)
    [found] = search(decoder, [source], rules, 2, [0] * 9)
    assert len(found or []) == length


@pytest.mark.parametrize(
    ("text", "summary", "allowed"),
    [
        ("Council will not close the library", "Council will not close library", True),
        ("Council will not close the library", "Council will close the library", False),
        ("Council will not close the library", "Council closes", False),
        ("Minister denies taking payment", "Minister taking payment", False),
        ("Users can't log in, staff say", "Users log", False),
        ("Users can't log in, staff say", "staff say", True),
        ("It did not deny taking payment", "It deny taking payment", False),
        ("It not only grew but also hired", "It grew", True),
        ("Firm lost $2 million last year", "Firm lost $2 million", True),
        ("Firm lost $2 million last year", "Firm lost $2 last year", False),
        ("Firm lost $2 million last year", "Firm lost $2", False),
        ("Bread rose for a third month.", "Bread rose for a.", False),
        ("Bread rose for a third month.", "Bread rose to", False),
        ("Some users cannot log in", "users cannot log in", True),
    ],
)
def test_ties_hold(text, summary, allowed):
    vocabulary = Vocabulary([" closes", " to"])
    source = source_of(text, vocabulary)
    ids = [*vocabulary.ids(split_words(summary), source), END]
    assert UNKNOWN not in ids

    def only_that(source, prefix):
        scores = np.full(len(vocabulary) + len(source.words), -np.inf)
        scores[ids[len(prefix)]] = 0
        return scores

    found = search(TableDecoder(only_that), [source], TieRules([source], vocabulary), 1, [0] * 9)
    assert found == [ids[:-1] if allowed else None]
