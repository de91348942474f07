"""Tunes the search's feature weights on dev rows, as the last step of training."""

from bisect import bisect_left
from collections.abc import Sequence
from statistics import fmean

import numpy as np

from gistline_models.batching import run_batches
from gistline_models.config import SearchConfig
from gistline_models.features import FEATURES, weights_of, with_weights
from gistline_models.manifest import Style
from gistline_models.rules import SummaryRules
from gistline_models.search import Beam, search
from gistline_models.source_index import SourceIndex
from gistline_models.summarizer import Summarizer, search_batches
from gistline_models.vocabulary import Source
from gistline_models.words import count_words
from gistline_models.writing import write
from gistline_training.examples import Example
from gistline_training.learner import Report
from gistline_training.mert import Floats, Scored, optimize
from gistline_training.metrics import overlap

# Each round adds candidates. Beyond the least, they go on while a weight still moves this far.
LEAST_ROUNDS, MOST_ROUNDS, UNSETTLED = 3, 8, 1.0
CANDIDATES, MARGIN = 24, 4.0
# A few hundred rows are easily overfitted, most of all by the features that are all or nothing.
COST_FACTORS = [{"word_bonus": 0, "salience": 1 / 30}.get(name, 1) for name in FEATURES]
HELD_OUT_EVERY = 3
FEWEST_FOR_MERT = 150
BONUS_STEPS, LEAST_TOP_BONUS = 15, 3.0


def tune(model: Summarizer, config: SearchConfig, dev: Sequence[Example], report: Report) -> Style:
    """Tunes on two rows in three. The features stay only if the other rows gain from them."""
    untuned = model.style
    length = [FEATURES.index("word_bonus")] if config.word_bonus is None else []
    if len(dev) < FEWEST_FOR_MERT or not config.features:
        return _matching_length(model, dev) if length else untuned
    held_out = dev[::HELD_OUT_EVERY]
    pools = _Pools(model, [row for index, row in enumerate(dev) if index % HELD_OUT_EVERY])

    costs = [config.feature_cost * factor for factor in COST_FACTORS]
    start = weights = np.array(list(weights_of(untuned).values()))
    for done in range(1, MOST_ROUNDS + 1):
        found = pools.extend(weights)
        if not found:
            return untuned
        free, before = [*length, *range(1, len(FEATURES))], weights
        weights = optimize(found, weights, free, costs)
        if done >= LEAST_ROUNDS and np.abs(weights - before).max() < UNSETTLED:
            break
    tuned = with_weights(untuned, weights)
    plain = with_weights(untuned, optimize(found, start, length, costs))

    def held_out_score(style: Style) -> float:
        model.style = style
        return mean_overlap(model, held_out)

    gain = held_out_score(tuned) - held_out_score(plain)
    report(
        f"The extractive features change ROUGE by {gain:+.2f} on {len(held_out):,} rows that did "
        f"not tune them, so they are {'kept' if gain > 0 else 'left out'}"
    )
    return tuned if gain > 0 else plain


def _matching_length(model: Summarizer, dev: Sequence[Example]) -> Style:
    """The least bonus that writes as much as the references. On few rows, ROUGE is too noisy."""
    texts, references = zip(*dev, strict=True)
    top = max(LEAST_TOP_BONUS, 2 * model.style.word_bonus)
    bonuses = np.linspace(0, top, BONUS_STEPS + 1).round(2).tolist()
    styles = [model.style.model_copy(update={"word_bonus": bonus}) for bonus in bonuses]

    def long_enough(style: Style) -> bool:
        model.style = style
        written = sum(count_words(result.summary) for result in model.summarize(texts))
        return written >= sum(map(count_words, references))

    return styles[bisect_left(styles, True, hi=len(styles) - 1, key=long_enough)]


def mean_overlap(model: Summarizer, examples: Sequence[Example]) -> float:
    results = model.summarize([example.text for example in examples])
    return fmean(overlap(r.summary, e.target) for r, e in zip(results, examples, strict=True))


class _Pools:
    """Every candidate found so far for each row. The rows are encoded once."""

    def __init__(self, model: Summarizer, examples: Sequence[Example]) -> None:
        self._model, self._examples = model, examples
        self._sources = model.read([example.text for example in examples])
        self._pools: list[dict[tuple[int, ...], Scored]] = [{} for _ in examples]
        self._batches = search_batches(self._sources)
        self._states = {rows[0]: model.decoder.encode(self._of(rows)) for rows in self._batches}

    def _of(self, rows: list[int]) -> list[Source]:
        return [self._sources[row] for row in rows]

    def extend(self, weights: Floats) -> list[list[Scored]]:
        style = with_weights(self._model.style, weights)
        every_row = range(len(self._pools))
        pools = run_batches(
            lambda rows: self._search(rows, style), every_row, self._batches, self._model.threads
        )
        return [list(pool.values()) for pool in pools if pool]

    def _search(self, rows: list[int], style: Style) -> list[dict[tuple[int, ...], Scored]]:
        model, state = self._model, self._states[rows[0]]
        rules = SummaryRules(SourceIndex(self._of(rows), model.vocabulary), style, state.salience)
        beam = Beam(model.beam, style.longest, MARGIN, CANDIDATES, style.recombined)
        weights = list(weights_of(style).values())
        for text, candidates in enumerate(search(model.decoder, state, rules, beam)):
            row = rows[text]
            new = [c for c in candidates if tuple(c.ids) not in self._pools[row]]
            if not new:
                continue
            sums = rules.features.sums(text, [c.ids for c in new])
            for candidate, features in zip(new, sums, strict=True):
                summary = write(candidate, self._sources[row], model.vocabulary, style).text
                self._pools[row][tuple(candidate.ids)] = Scored(
                    candidate.score - features @ weights,
                    features,
                    overlap(summary, self._examples[row].target),
                )
        return [self._pools[row] for row in rows]
