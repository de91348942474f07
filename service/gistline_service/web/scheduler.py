"""Runs requests in shared batches, on a few threads. Nothing waits while a thread is free."""

import asyncio
import logging
import traceback
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from typing import Any

from gistline_service.web.metrics import Metrics
from gistline_service.web.replies import Refusal, overloaded
from gistline_service.web.turns import Job, Lanes, Share

log = logging.getLogger("bentoml.gistline")

# Only large requests meet this limit, so they cannot crowd the others out.
MOST_WAITING_TEXTS, FEW_TEXTS = 16_000, 16
# After a turn, enough to send its replies and read what has arrived, which then shares the next.
LOOP_PASSES = 4

Outcome = list[Any] | Refusal


class Scheduler:
    """Its state belongs to the event loop. The threads only compute."""

    def __init__(self, threads: int, max_queue: int, metrics: Metrics) -> None:
        self._pool = ThreadPoolExecutor(threads, thread_name_prefix="answers")
        self._threads, self._max_queue, self._metrics = threads, max_queue, metrics
        self._lanes = Lanes()
        self._requests, self._texts = Counter[str](), Counter[str]()
        self._runners: set[asyncio.Task[None] | None] = set()
        self._note_due = False

    def check_room(self, owner: str, texts: int) -> None:
        if self._requests[owner] >= self._max_queue:
            raise overloaded(f"The model's queue of {self._max_queue:,} requests is full.")
        if texts > FEW_TEXTS and self._texts[owner] + texts > MOST_WAITING_TEXTS:
            raise overloaded(f"The model's queue of {MOST_WAITING_TEXTS:,} texts is full.")

    async def run(self, job: Job) -> list[Any]:
        """Cancelling it drops the turns that have not begun."""
        self._requests[job.owner] += 1
        self._texts[job.owner] += len(job.texts)
        self._note_queues_soon()
        self._lanes.add(job)
        self._start_runner()
        try:
            return await job.outcome
        finally:
            self._requests[job.owner] -= 1
            self._texts[job.owner] -= len(job.texts)
            self._note_queues_soon()

    def stop(self) -> None:
        self._pool.shutdown()

    def _note_queues_soon(self) -> None:
        """Once for all the requests of one pass of the loop."""
        if not self._note_due:
            self._note_due = True
            asyncio.get_running_loop().call_soon(self._note_queues)

    def _note_queues(self) -> None:
        self._note_due = False
        for owner, requests in self._requests.items():
            self._metrics.queue(owner, requests)

    async def _keep_a_thread_busy(self) -> None:
        loop = asyncio.get_running_loop()
        try:
            while turn := self._lanes.next_turn():
                self._start_runner()
                self._deliver(turn, await loop.run_in_executor(self._pool, _compute, turn))
                for _ in range(LOOP_PASSES):
                    await asyncio.sleep(0)
                self._lanes.finish(turn)
        finally:
            self._runners.discard(asyncio.current_task())

    def _start_runner(self) -> None:
        if len(self._runners) < self._threads and self._lanes.ready:
            self._runners.add(asyncio.create_task(self._keep_a_thread_busy()))

    def _deliver(self, turn: list[Share], outcomes: list[Outcome]) -> None:
        answered = []
        for (job, places), outcome in zip(turn, outcomes, strict=True):
            if job.outcome.done():
                continue
            if isinstance(outcome, Refusal):
                job.outcome.set_exception(outcome)
                continue
            answered += outcome
            for place, result in zip(places, outcome, strict=True):
                job.results[place] = result
            job.answered += len(places)
            if job.answered == len(job.texts):
                job.outcome.set_result(job.results)
        self._metrics.batch(turn[0].job.owner, sum(len(share.places) for share in turn), answered)


def _compute(turn: list[Share]) -> list[Outcome]:
    """If a shared batch fails, each request runs alone, so that only the guilty one does."""
    leader, texts = turn[0].job, [text for share in turn for text in share.texts]
    try:
        results = iter(leader.model.answer(texts, **leader.options))
    except Exception as error:
        if len(turn) > 1:
            return [outcome for share in turn for outcome in _compute([share])]
        return [internal_error(error)]
    return [list(islice(results, len(share.places))) for share in turn]


def internal_error(error: Exception) -> Refusal:
    """Logs where it arose, but not its message, which may quote a text."""
    frames = "".join(traceback.format_tb(error.__traceback__))
    log.error(f"A request failed with {type(error).__name__}:\n{frames}")
    return Refusal(500, "The service could not answer this request. Its log says where it failed.")
