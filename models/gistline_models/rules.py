"""Everything that steers the search beside the model: features, guards and a length."""

from collections.abc import Sequence

import numpy as np

from gistline_models.features import Features
from gistline_models.guards import FactGuard, FragmentGuard, LoopGuard, SourceGuard
from gistline_models.lengths import Goal, LengthRule
from gistline_models.manifest import Style
from gistline_models.search import Ids, Scores, Step
from gistline_models.source_index import SourceIndex

Guard = LoopGuard | FactGuard | FragmentGuard | SourceGuard


class SummaryRules:
    def __init__(
        self,
        index: SourceIndex,
        style: Style,
        salience: Scores | None = None,
        goals: Sequence[Goal] | None = None,
        guarded: bool = True,
    ) -> None:
        self.offered = index.offered
        self.features = Features(index, style, salience)
        self._guards: list[Guard] = [LoopGuard(index)]
        if guarded:
            self._guards.append(FactGuard(index))
        if guarded and FragmentGuard.concerns(index):
            self._guards.append(FragmentGuard(index))
        free = 0 if style.extractive else style.free_words if guarded else None
        if free is not None:
            self._guards.append(SourceGuard(index, free))
        self._length = LengthRule(index, goals) if goals else None

    def room(self, texts: Ids, history: Ids) -> Ids:
        if self._length:
            return self._length.room(texts, history)
        return np.zeros((*history.shape[:2], 2), dtype=np.int64)

    def gains(self, step: Step) -> Scores:
        gains = self.features.gains(step)
        if self._length:
            gains += self._length.gains(step)
        for guard in self._guards:
            gains[guard.forbids(step)] = -np.inf
        return gains
