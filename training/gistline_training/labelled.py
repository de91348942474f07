"""Labelled rows as a classifier's networks take them: pieces, and the places of labels."""

import random
import re
import string
from collections import Counter
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from gistline_models.passages import Floats, Integers, Windows
from gistline_models.pieces import PieceReader
from gistline_models.tiers import TierKind
from gistline_training.examples import Case, label_key

MOST_RARITY = 10
_WORD_BREAK = re.compile(f"[ {re.escape(string.punctuation)}]+|(?<=[a-z])(?=[A-Z])")


def label_names(labels: Sequence[str]) -> list[Case]:
    """A label such as `card_arrival` is an example of itself, which counts where rows are few."""
    spelled = ((_WORD_BREAK.sub(" ", label).strip(), label) for label in labels)
    return [Case(text, [label]) for text, label in spelled if sum(map(str.isalpha, text)) > 1]


class Labelled:
    def __init__(
        self,
        cases: Sequence[Case],
        labels: list[str],
        multi_label: bool,
        reader: PieceReader,
        window: int,
    ) -> None:
        """Leaves out a row in which the tokenizer finds nothing, and a label not in `labels`."""
        self.labels, self.multi_label = labels, multi_label
        self.reader, self.window = reader, window
        passages = reader.read([case.text for case in cases])
        kept = np.flatnonzero(passages.lengths)
        self.passages = passages.take(kept)
        places = {label_key(label): place for place, label in enumerate(labels)}
        self.label_places = [
            [places[key] for key in map(label_key, cases[row].references) if key in places]
            for row in kept.tolist()
        ]

    def other(self, cases: Sequence[Case]) -> "Labelled":
        return Labelled(cases, self.labels, self.multi_label, self.reader, self.window)

    def windows(self, kind: TierKind) -> Windows:
        return kind.windows(self.window, self.reader)

    def truth(self, rows: Sequence[int] | None = None) -> Floats:
        """[row, label]: 1 where the row has the label."""
        chosen = self.label_places if rows is None else [self.label_places[row] for row in rows]
        truth = np.zeros((len(chosen), len(self.labels)), dtype=np.float32)
        for row, places in zip(truth, chosen, strict=True):
            row[places] = 1
        return truth

    @cached_property
    def rarity(self) -> Floats:
        """For each label, the root of how many times commoner its commonest rival is."""
        places = [place for row in self.label_places for place in row]
        counts = np.maximum(np.bincount(places, minlength=len(self.labels)), 1)
        rivals = len(self.passages) - counts if self.multi_label else counts.max()
        return np.sqrt(rivals / counts).clip(1, MOST_RARITY)

    def balanced_sample(self, pieces: int, least: int = 1) -> Integers:
        """Rows of each label in turn, up to so many pieces, but `least` of each that has them."""
        rows = random.Random(0).sample(range(len(self.passages)), len(self.passages))
        seen: Counter[int] = Counter()
        turns = []
        for row in rows:
            places = self.label_places[row] or [-1]
            turns.append(min(seen[place] for place in places))
            seen.update(places)
        ordered = np.array(rows)[np.argsort(turns, kind="stable")]
        fitting = (self.passages.lengths[ordered].cumsum() <= pieces).sum()
        return ordered[: max(fitting, sum(turn < least for turn in turns))]
