"""Learns what the training texts are like, so that other texts can be told from them."""

from typing import NamedTuple

import numpy as np

from gistline_models.batching import usable_cores
from gistline_models.familiarity import Familiarity, unit
from gistline_models.passages import Floats, Integers, Passages
from gistline_models.pieces import RARE
from gistline_models.tiers import Tier
from gistline_training.labelled import Labelled

SAMPLE_PIECES = 50_000
SHRINKAGE = 0.03
FOLDS = 5
ROWS_TO_WIDEN_A_LABEL, VERY_RARE = 5, 3
# As if the training texts had this many more pieces, drawn from language at large.
BACKGROUND_PIECES = 2000


class TrainingDistances(NamedTuple):
    """Of training rows from the other training rows. Both are [row, measure]."""

    by_state: Floats
    by_wording: Floats

    def limits(self, held_out: Floats, enough: bool, share: float) -> list[float]:
        """For each measure, the distance that this share of familiar texts exceeds."""
        # A network puts the rows that trained it closer than new ones. A table does not.
        samples = [held_out[:, : self.by_state.shape[1]]] + [self.by_state] * (not enough)
        by_state = np.max([np.quantile(s, 1 - share, axis=0) for s in samples if len(s)], axis=0)
        return np.append(by_state, np.quantile(self.by_wording, 1 - share, axis=0)).tolist()


def learn_familiarity(
    tier: Tier, data: Labelled, table_size: int, wording: bool
) -> tuple[Familiarity, TrainingDistances]:
    sample = data.passages.take(data.balanced_sample(SAMPLE_PIECES))
    logits, states = tier.embed(sample, usable_cores())
    labels, count = logits.argmax(axis=1), len(data.labels)
    tables: Floats = np.zeros((0, table_size), dtype=np.float32)
    by_wording: Floats = np.zeros((1, 0))
    if wording:
        tables, by_wording = _oddness(data, table_size)

    scales = np.ones((count, states.shape[1]), dtype=np.float32)
    by_state = np.zeros(states.shape[:2])
    for fold, rest in _folds(len(states)):
        others = Familiarity(*_spread(states[rest], labels[rest], count), scales, tables)
        by_state[fold] = others.by_state(states[fold], labels[fold])
    # The spread is mostly that of the common labels, by which a rare one's rows would all be odd.
    usual = np.median(by_state, axis=0) + 1e-9
    for label in np.unique(labels):
        own = np.vstack([by_state[labels == label], *[usual] * ROWS_TO_WIDEN_A_LABEL])
        scales[label] = np.maximum(np.median(own, axis=0) / usual, 1)
    if not data.multi_label:
        # A network learns a very rare label's few rows by heart, so new ones fall wider still.
        scales *= np.sqrt(np.maximum(data.rarity / VERY_RARE, 1))[:, None]
    return (
        Familiarity(*_spread(states, labels, count), scales, tables),
        TrainingDistances(by_state / scales[labels], by_wording),
    )


def _folds(count: int) -> list[tuple[Integers, Integers]]:
    """Each fold, and the rest."""
    rows = np.random.default_rng(0).permutation(count)
    return [(f, np.setdiff1d(rows, f)) for f in np.array_split(rows, min(FOLDS, count))]


def _spread(states: Floats, labels: Integers, count: int) -> tuple[Floats, Floats]:
    states = unit(states)
    members = np.bincount(labels, minlength=count)[:, None, None]
    sums = np.zeros((count, *states.shape[1:]))
    np.add.at(sums, labels, states)
    centres = np.where(members, sums / np.maximum(members, 1), states.mean(axis=0))
    gaps = (states - centres[labels]).transpose(1, 0, 2)  # [view, row, dim]
    variances, directions = np.linalg.eigh(gaps.mT @ gaps / len(states))
    # Few rows leave most directions unmeasured, which must not count as directions of no spread.
    shrinkage = SHRINKAGE + states.shape[2] / len(states) / 4
    spreads = np.sqrt(variances + shrinkage * variances.mean(axis=1, keepdims=True) + 1e-9)
    whitenings = directions.mT / spreads[:, :, None]
    return whitenings.astype(np.float32, order="C"), centres.astype(np.float32)


def _oddness(data: Labelled, size: int) -> tuple[Floats, Floats]:
    """Two tables: how rare a piece is here, and how much rarer than in language at large.

    The first finds gibberish and other scripts, and the second other topics. Tokenizers number
    their words from the commonest on, so Zipf's law gives a word's frequency at large.
    """
    ranks = np.maximum(np.arange(size) - data.reader.read(["the"]).pieces[0], 0) + 10
    background = 1 / ranks / (1 / ranks).sum()
    # Copies of a row would vouch for each other.
    rows = Passages.of(list({row.tobytes(): row for row in data.passages.rows()}.values()))

    def tables(passages: Passages) -> Floats:
        counts = np.bincount(np.concatenate(passages.rows()), minlength=size)
        counts[data.reader.pieces_among([RARE])] = 0  # it is common, but stands for odd words
        both = -np.log([counts + 0.1, (counts + BACKGROUND_PIECES * background) / background])
        both -= (both @ counts / max(counts.sum(), 1))[:, None]
        both[:, list(data.reader.markers)] = 0
        return both.astype(np.float32)

    distances = []
    for fold, rest in _folds(len(rows)):
        others = tables(rows.take(rest if len(rest) else fold))
        distances += [others[:, row].sum(axis=1) / (len(row) + 2) for row in rows.take(fold).rows()]
    return tables(rows), np.array(distances)
