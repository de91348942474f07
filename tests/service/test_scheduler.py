"""The scheduler, with a model that records its batches and waits to be let go."""

import asyncio
import random
import threading
from types import SimpleNamespace
from unittest.mock import Mock

import pytest

from gistline_service.web import turns
from gistline_service.web.replies import Refusal
from gistline_service.web.scheduler import MOST_WAITING_TEXTS, Scheduler
from gistline_service.web.turns import TEXT_WEIGHT, Job

TURN = 10  # texts of four characters


class Echo:
    reader = SimpleNamespace(most_characters=100)
    is_light = False

    def __init__(self):
        self.batches, self.allowed = [], threading.Semaphore(0)

    def characters_per_turn(self, **options):
        return TURN * (TEXT_WEIGHT + 4)

    def shape_of(self, text):
        return text[:1]

    def answer(self, texts, suffix=""):
        self.batches.append(texts)
        assert self.allowed.acquire(timeout=30)
        if "boom" in texts:
            raise ValueError("a private text")
        return [text + suffix for text in texts]


def scenario(threads=1, max_queue=1000):
    def decorate(test):
        async def play(caplog):
            model, scheduler = Echo(), Scheduler(threads, max_queue, Mock())

            def submit(texts, **options):
                return asyncio.create_task(scheduler.run(Job("m", model, texts, options)))

            async def until(batches):
                async with asyncio.timeout(30):
                    while len(model.batches) < batches:
                        await asyncio.sleep(0.001)

            await test(SimpleNamespace(**locals(), log=caplog))

        return lambda caplog: asyncio.run(play(caplog))

    return decorate


@scenario()
async def test_a_lone_request_runs_at_once_and_those_that_wait_share_a_batch(on):
    first = on.submit(["a000"])
    await on.until(batches=1)
    others = [on.submit([f"a00{n}"]) for n in (1, 2, 3)] + [on.submit(["a004"], suffix="!")]
    on.model.allowed.release(9)
    assert (await asyncio.gather(first, *others))[-2:] == [["a003"], ["a004!"]]
    assert on.model.batches == [["a000"], ["a001", "a002", "a003"], ["a004"]]


@scenario()
async def test_small_and_large_requests_take_turns(on):
    large = [on.submit([f"{name}{n:03}" for n in range(100)]) for name in "xy"]
    for turn in range(1, 6):
        await on.until(batches=2 * turn - 1)
        small = on.submit(["a000"])
        on.model.allowed.release(1)
        await on.until(batches=2 * turn)
        on.model.allowed.release(1)
        if on.model.batches[-1] != ["a000"]:
            await on.until(batches=2 * turn + 1)
            assert on.model.batches[-1] == ["a000"]
    on.model.allowed.release(99)
    await asyncio.gather(small, *large)
    order = [batch[0][0] for batch in on.model.batches]
    assert "".join(order).replace("a", "") == "xy" * 10
    assert max(map(len, on.model.batches)) == TURN


@scenario()
async def test_a_request_that_breaks_its_batch_fails_alone_and_is_not_logged(on):
    on.model.allowed.release(99)
    jobs = [on.submit([text]) for text in ("b001", "boom", "b002")]
    first, failure, last = await asyncio.gather(*jobs, return_exceptions=True)
    assert on.model.batches[0] == ["b001", "boom", "b002"]
    assert (first, failure.status, last) == (["b001"], 500, ["b002"])
    assert "ValueError" in on.log.text
    assert "a private text" not in on.log.text.replace('raise ValueError("a private text")', "")


@scenario(max_queue=2)
async def test_a_full_queue_refuses_and_dropped_work_frees_it(on):
    gone = on.submit(["x000"] * (MOST_WAITING_TEXTS - 5))
    await on.until(batches=1)
    with pytest.raises(Refusal, match="texts is full"):
        on.scheduler.check_room("m", 100)
    on.scheduler.check_room("m", 10)
    kept = on.submit(["a000"])
    await asyncio.sleep(0)
    with pytest.raises(Refusal, match="2 requests is full"):
        on.scheduler.check_room("m", 1)
    on.scheduler.check_room("another model", 100)
    gone.cancel()
    on.model.allowed.release(9)
    await kept
    on.scheduler.check_room("m", 100)
    assert on.model.batches[1:] == [["a000"]]


def test_a_rare_kind_of_request_does_not_starve_behind_a_standing_queue(monkeypatch):
    clock = SimpleNamespace(now=0, monotonic=lambda: clock.now)
    monkeypatch.setattr(turns, "time", clock)

    async def turn_of_the_rare_one():
        lanes, model, backlog = turns.Lanes(), Echo(), 20
        for clock.now in range(1000):
            for _ in range(TURN):
                lanes.add(Job("m", model, ["a000"], {}))
            if clock.now == backlog:
                lanes.add(rare := Job("m", model, ["b000"], {}))
            if clock.now >= backlog and lanes.next_turn()[0].job is rare:
                return (clock.now - backlog) / backlog

    assert asyncio.run(turn_of_the_rare_one()) <= turns.COUNTED_WAITS + 0.1


@scenario(threads=3)
async def test_any_mix_of_requests_gets_its_own_answers_in_order(on):
    rng, jobs = random.Random(0), []
    on.model.allowed.release(10_000)
    for _ in range(200):
        count, suffix = rng.choice([1, 1, 1, 3, 40]), rng.choice(["", "!"])
        texts = [str(rng.random())[2:] * rng.choice([0, 1, 1, 30]) for _ in range(count)]
        jobs.append((on.submit(texts, suffix=suffix), [text + suffix for text in texts]))
        await asyncio.sleep(rng.choice([0, 0, 0.001]))
    for job, expected in jobs:
        assert await job == expected
    assert sum(map(len, on.model.batches)) == sum(len(expected) for _, expected in jobs)
