"""Decides whose texts run next. A turn is one batch, short enough that others can wait for it."""

import asyncio
import time
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Hashable
from itertools import accumulate
from typing import Any, NamedTuple

from gistline_models.classifier import Classifier
from gistline_models.summarizer import Summarizer

# What a text costs beside its bytes, which follow the work better than characters do.
TEXT_WEIGHT = 20
INSTANT_SHARE = 0.06  # of a turn
# So a rare kind of job waits at most this many times as long as a common one.
COUNTED_WAITS = 4


class Job:
    """One request's texts. They run by length, since like lengths batch best."""

    def __init__(
        self, owner: str, model: Summarizer | Classifier, texts: list[str], options: dict[str, Any]
    ) -> None:
        self.owner, self.model, self.texts, self.options = owner, model, texts, options
        self.room = model.characters_per_turn(**options)
        self.order = sorted(range(len(texts)), key=lambda index: len(texts[index]))
        most = model.reader.most_characters
        weights = (len(texts[index][:most].encode()) + TEXT_WEIGHT for index in self.order)
        self.weights = list(accumulate(weights, initial=0))
        shape = model.shape_of(texts[0]) if len(texts) == 1 else None
        self.kind = (model, shape, *options.values())  # jobs of one kind may share a turn
        self.since = time.monotonic()
        self.taken = self.answered = 0
        self.results: list[Any] = [None] * len(texts)
        self.outcome: asyncio.Future[list[Any]] = asyncio.get_running_loop().create_future()

    @property
    def weight_left(self) -> int:
        return self.weights[-1] - self.weights[self.taken]

    def take(self) -> "Share":
        """As many of the texts left as fit in a turn, and at least one."""
        start, self.since = self.taken, time.monotonic()
        self.taken = max(bisect_right(self.weights, self.weights[start] + self.room) - 1, start + 1)
        return Share(self, self.order[start : self.taken])


class Share(NamedTuple):
    job: Job
    places: list[int]

    @property
    def texts(self) -> list[str]:
        return [self.job.texts[place] for place in self.places]


class Lanes:
    """Each model has a lane for jobs that fit in a turn, and one for larger ones.

    The lanes take turns, and so do the large jobs within theirs. So no kind of work starves.
    """

    def __init__(self) -> None:
        self._lanes: dict[Hashable, list[Job]] = {}
        self._held: dict[Hashable, list[Share]] = {}

    @property
    def ready(self) -> list[Hashable]:
        return [key for key in self._lanes if key not in self._held]

    def add(self, job: Job) -> None:
        self._lanes.setdefault((job.owner, job.weights[-1] > job.room), []).append(job)

    def next_turn(self) -> list[Share]:
        """Empty if nothing waits. Jobs that have failed or been dropped leave here."""
        for key in self.ready:
            if lane := [job for job in self._lanes.pop(key) if not job.outcome.done()]:
                turn, rest = _divide(lane)
                if rest:
                    self._lanes[key] = rest
                if _is_instant(turn):
                    self._held[key] = turn
                return turn
        return []

    def finish(self, turn: list[Share]) -> None:
        self._held = {key: other for key, other in self._held.items() if other is not turn}


def _is_instant(turn: list[Share]) -> bool:
    """A second such turn beside it would only contend for Python's lock, and halve the batches."""
    leader = turn[0].job
    weight = sum(share.job.weights[-1] for share in turn)
    return leader.model.is_light and weight <= INSTANT_SHARE * leader.room


def _divide(lane: list[Job]) -> tuple[list[Share], list[Job]]:
    """Serves the kind that has waited longest in all, which makes for full batches."""
    now, waits = time.monotonic(), defaultdict[Hashable, list[float]](list)
    for job in lane:
        waits[job.kind].append(now - job.since)
    kind = max(waits, key=lambda kind: sum(waits[kind][:COUNTED_WAITS]))
    turn, rest, begun, used = list[Share](), [], [], 0
    for job in lane:
        if job.kind == kind and (not turn or used + job.weight_left <= job.room):
            used += job.weight_left
            turn.append(job.take())
            begun += [job] * (job.weight_left > 0)
        else:
            rest.append(job)
    return turn, rest + begun
