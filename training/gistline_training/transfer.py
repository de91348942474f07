"""What a student copies its teacher on: the training rows, spliced and thinned."""

import time
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np

from gistline_models.batching import usable_cores
from gistline_models.passages import Floats, Integers, Passages
from gistline_models.tiers import Tier
from gistline_training.labelled import Labelled

LONGEST = 64
DROPPED_SHARE = 0.2
MOST_VARIATIONS_OF_A_ROW = 20
PIECES_A_ROUND = 40_000


class Lessons(NamedTuple):
    passages: list[Integers]
    logits: Floats  # the teacher's


def teach(teacher: Tier, data: Labelled, pieces: int, deadline: float, seed: int) -> Lessons:
    """Has the teacher label variations, up to so many pieces or until the deadline."""
    lengths = np.minimum(data.passages.lengths, LONGEST)
    pieces = min(pieces, MOST_VARIATIONS_OF_A_ROW * int(data.passages.lengths.sum()))
    rounds = -(-pieces // PIECES_A_ROUND)
    made = variations(data, seed)
    passages, logits = [], []
    for _ in range(rounds):
        rows = list(islice(made, int(pieces / rounds / lengths.mean()) + 1))
        passages += rows
        logits.append(teacher.consult(Passages.of(rows), usable_cores()).logits)
        if time.monotonic() > deadline:
            break
    return Lessons(passages, np.concatenate(logits))


def variations(data: Labelled, seed: int) -> Iterator[Integers]:
    """Without end. Rows of rare labels are drawn more often."""
    rng = np.random.default_rng(seed)
    rows = data.passages.rows()
    weights = np.array([data.rarity[places].max(initial=1) for places in data.label_places])

    def stretch(row: int) -> Integers:
        start = rng.integers(max(len(rows[row]) - LONGEST, 0) + 1)
        return rows[row][start : start + LONGEST]

    while True:
        for pair in rng.choice(len(rows), (4096, 2), p=weights / weights.sum()):
            one, other = map(stretch, pair)
            if rng.random() < 0.5:
                cut = rng.random()
                yield np.append(one[: int(cut * len(one)) + 1], other[int(cut * len(other)) :])
            else:
                kept = rng.random(len(one)) > DROPPED_SHARE
                yield one[kept] if kept.any() else one
