from itertools import product

import numpy as np
import pytest

from gistline_models.features import FEATURES, with_weights
from gistline_models.lengths import Goal, SecondOpinion
from gistline_models.rules import SummaryRules
from gistline_models.search import Beam, search
from gistline_models.source_index import SourceIndex
from gistline_models.vocabulary import END, UNKNOWN, Vocabulary
from gistline_models.words import split_words
from tests.decoders import STYLE, TableDecoder, start, stubborn
from tests.support import source_of

WORDS = 4
LONGEST = 4


def chances(seed, prefix):
    """Random log-probabilities that depend on the whole prefix, so a wrong reorder shows."""
    return np.log(np.random.default_rng([seed, len(prefix), *prefix]).dirichlet([0.7] * WORDS))


class BonusRules:
    def __init__(self, texts, bonus):
        self.offered = np.full((texts, 1), END)
        self.bonus = bonus

    def room(self, texts, history):
        return None

    def gains(self, step):
        return (step.words != END) * np.float32(self.bonus)


@pytest.mark.parametrize(("bonus", "margin"), [(0, 0), (1.5, np.inf)])
def test_a_full_beam_equals_exhaustive_search(bonus, margin):
    def total(seed, summary):
        steps = enumerate([*summary, END])
        return sum(chances(seed, summary[:i])[w] for i, w in steps) + bonus * len(summary)

    everything = [s for n in range(LONGEST + 1) for s in product(range(1, WORDS), repeat=n)]
    seeds, wanted = range(20), 3 if margin else 1
    ranked = [sorted(everything, key=lambda s: -total(seed, s))[:wanted] for seed in seeds]
    beam = Beam(3**LONGEST, LONGEST, margin, wanted)
    found = search(TableDecoder(chances), start(seeds), BonusRules(20, bonus), beam)
    assert [[tuple(candidate.ids) for candidate in row] for row in found] == ranked
    assert found[7][0].score == pytest.approx(total(7, ranked[7][0]), abs=1e-5)


def test_a_beam_of_one_takes_the_likeliest_word_each_time():
    beam = Beam(1, LONGEST, np.inf)
    found = search(TableDecoder(chances), start(range(30)), BonusRules(30, 1), beam)
    assert any(len(best.ids) > 2 for [best] in found)
    for seed, [best] in enumerate(found):
        steps = range(len(best.ids))
        assert best.ids == [1 + chances(seed, best.ids[:n])[1:].argmax() for n in steps]


def written(source, vocabulary, favourites, goals=None):
    rules = SummaryRules(SourceIndex([source], vocabulary), STYLE, goals=goals)
    [found] = search(stubborn(vocabulary, favourites), start([source]), rules, Beam(2, 20, 2))
    return found[0].ids if found else []


@pytest.mark.parametrize(
    ("text", "times"), [("error " * 50, 2), ("Bora Bora flights", 2), ("error in the log", 1)]
)
def test_no_marker_and_no_loop_but_a_doubled_name_survives(text, times):
    vocabulary = Vocabulary([])
    source = source_of(text, vocabulary)
    first = source.word_ids[0]
    assert written(source, vocabulary, [UNKNOWN, first]) == [first] * times


@pytest.mark.parametrize(
    ("least", "most", "length"),
    [(0, (3, 99), 3), (0, (99, 7), 2), (4, (99, 99), 4), (4, (99, 11), 3), (0, (9, 2), 0)],
)
def test_length_rules_bind(least, most, length):
    vocabulary = Vocabulary([])
    source = source_of("ant bee cat dog eel fox", vocabulary)
    favourites = [END] if least else source.word_ids
    assert len(written(source, vocabulary, favourites, [Goal(least, most, (0, 0))])) == length


def test_only_the_run_that_was_not_told_the_room_judges_the_end():
    class Obedient:
        def step(self, state, previous, room):
            return np.log([[[0.9, 0.1] if room.any() else [0.01, 0.99]]]), state

    log_probs, _ = SecondOpinion(Obedient()).step((0, 0), None, np.ones((1, 1, 2)))
    assert np.exp(log_probs[0, 0]) == pytest.approx([0.01, (0.1 * 0.99) ** 0.5])


def test_features_count_what_they_are_named_for_and_add_up_to_the_score():
    vocabulary = Vocabulary([" shuts", " closes"])
    source = source_of("rain closed the old school and the old road", vocabulary)
    salience = np.zeros((1, 16), dtype=np.float32)
    salience[0, 1] = 0.75
    ids = vocabulary.ids(split_words("the old road shuts school rain closes"), source)
    weights = [0.5, 1, 2, 3, -4, 5]
    style = with_weights(STYLE, weights)
    rules = SummaryRules(SourceIndex([source], vocabulary), style, salience)
    [sums] = rules.features.sums(0, [ids])
    assert dict(zip(FEATURES, sums, strict=True)) == {
        "word_bonus": 7,
        "unigram": 5,
        "bigram": 2,
        "trigram": 1,
        "reorder": 1,
        "salience": 0.75,
    }
    decoder = stubborn(vocabulary, only=ids)
    [[found]] = search(decoder, start([source]), rules, Beam(1, 9, margin=99))
    assert found.score == pytest.approx(sums @ weights)


def test_recombination_makes_a_narrow_beam_exact_for_a_short_memory():
    """Three words and a memory of two leave nine states, where there are 729 summaries."""

    def recent(seed, prefix):
        table = chances(seed, [len(prefix), *prefix[-2:]])
        return table if len(prefix) == 6 else [-np.inf, *table[1:]]

    def best(beam):
        found = search(TableDecoder(recent), start(range(60)), BonusRules(60, 0), beam)
        return [candidate.ids for [candidate] in found]

    exact = best(Beam(3**6, 6, np.inf))
    assert best(Beam(9, 6, np.inf, recombined=2)) == exact
    assert best(Beam(9, 6, np.inf)) != exact
