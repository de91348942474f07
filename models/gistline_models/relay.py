"""Runs work of two legs on several threads, so that their second legs seldom meet.

An encoder leaves Python's lock free, and a search takes and drops it hundreds of times. Two
searches side by side mostly wake each other up, where a search beside an encoder runs freely.
"""

from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from threading import Lock
from typing import Generic, TypeVar

Item = TypeVar("Item")
Baton = TypeVar("Baton")


class Relay(Generic[Item, Baton]):
    def __init__(self, first: Callable[[Item], Baton], second: Callable[[Baton], None]) -> None:
        self._first, self._second = first, second
        self._lock = Lock()
        self._waiting: deque[Item] = deque()
        self._handed: deque[Baton] = deque()
        self._in_second = 0

    def run(self, items: Sequence[Item], threads: int) -> None:
        self._waiting.extend(items)
        if (threads := min(threads, len(items))) <= 1:
            return self._work(1)
        with ThreadPoolExecutor(threads - 1) as pool:
            helpers = [pool.submit(self._work, threads) for _ in range(threads - 1)]
            self._work(threads)
        for helper in helpers:
            helper.result()

    def _work(self, threads: int) -> None:
        try:
            self._take_legs(threads)
        finally:  # after a fault or Ctrl-C, the other threads begin nothing new
            with self._lock:
                self._waiting.clear()

    def _take_legs(self, threads: int) -> None:
        while True:
            with self._lock:
                # A long line of batons would hold much memory.
                pressing = not self._waiting or len(self._handed) > threads
                if second := bool(self._handed) and (pressing or 2 * self._in_second < threads):
                    baton = self._handed.popleft()
                    self._in_second += 1
                elif self._waiting:
                    item = self._waiting.popleft()
                else:
                    return
            if second:
                self._second(baton)
                with self._lock:
                    self._in_second -= 1
            else:
                self._handed.append(self._first(item))
