"""Explains a label by deleting parts of the text, and seeing how far its log-odds fall."""

from itertools import pairwise, starmap

import numpy as np

from gistline_models.cascade import Cascade, mixed
from gistline_models.passages import Floats, Integers
from gistline_models.pieces import PieceReader
from gistline_models.results import Evidence
from gistline_models.words import spans_in

# A text is cut into runs of words, and the weightiest are cut again: 48 deletions at most.
RUNS, REFINED_RUNS, PARTS = 24, 6, 4
MOST_SPANS, LEAST_WEIGHT = 10, 0.02
NOTHING_LEFT = -1e6  # the log-odds of a text whose only word is deleted

Run = tuple[int, int]  # the first word, and the one after the last


def driving_spans(
    text: str, reader: PieceReader, cascade: Cascade, label: int, depth: int, threads: int
) -> list[Evidence]:
    """`label` and `depth` are those of the text's answer, so the same networks are explained."""
    [reading] = reader.read_words([text])
    spans = spans_in(text, reading.words)
    calibration = cascade.calibration
    [pieces] = reader.read([text]).rows()
    starts = [*(first - 1 for first in reading.first_pieces), len(pieces)]
    # The windows stay as they were cut, so a deletion costs only those that it touches.
    edges = cascade.tiers[0].windows.edges(len(pieces))

    def without(start: int, end: int) -> list[Integers]:
        marked = pieces.copy()
        marked[start:end] = -1
        return [left for window in np.split(marked, edges) if len(left := window[window >= 0])]

    def log_odds(logits: Floats) -> Floats:
        if calibration.label_thresholds:
            return logits[:, label]
        return logits[:, label] - np.logaddexp.reduce(np.delete(logits, label, axis=1), axis=1)

    def weigh(runs: list[Run]) -> dict[Run, float]:
        cuts = ((starts[a], max(starts[b], starts[b - 1] + 1)) for a, b in runs)
        variants = [without(0, 0), *starmap(without, cuts)]
        left = [windows for windows in variants if windows]
        logits = [tier.logits_of(left, threads) for tier in cascade.tiers[:depth]]
        odds = np.full(len(variants), NOTHING_LEFT)
        odds[list(map(bool, variants))] = log_odds(mixed(logits, calibration.tiers[depth - 1]))
        return dict(zip(runs, (odds[0] - odds[1:]).tolist(), strict=True))

    drops = weigh(_divide((0, len(spans)), RUNS))
    if len(spans) > RUNS:
        weightiest = sorted(drops, key=drops.__getitem__, reverse=True)[:REFINED_RUNS]
        drops = weigh([part for run in weightiest for part in _divide(run, PARTS)])
    ranked = sorted(drops.items(), key=lambda item: -item[1])[:MOST_SPANS]
    kept = {(spans[a][0], spans[b - 1][1]): drop for (a, b), drop in ranked if drop > 0}
    total = sum(kept.values())
    return [
        Evidence(text=text[slice(*span)], span=span, weight=round(drop / total, 3))
        for span, drop in kept.items()
        if drop >= LEAST_WEIGHT * total
    ]


def _divide(run: Run, parts: int) -> list[Run]:
    edges = np.unique(np.linspace(*run, parts + 1).round().astype(int))
    return list(pairwise(edges.tolist()))
