"""Answers a stream of texts on this machine's cores."""

import gc
import sys
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any

from gistline_models.classifier import Classifier
from gistline_models.summarizer import Summarizer
from gistline_service.batch import answers
from gistline_service.batch.answers import Answers

TURNS_A_CORE, MOST_TURNS = 20, 160


@contextmanager
def tuned_python() -> Iterator[None]:
    """Rows make no cycles to collect, and writing them must not keep a model's threads waiting."""
    thresholds, interval = gc.get_threshold(), sys.getswitchinterval()
    gc.set_threshold(200_000)
    sys.setswitchinterval(0.0002)
    try:
        yield
    finally:
        gc.set_threshold(*thresholds)
        sys.setswitchinterval(interval)


def answer(
    model: Summarizer | Classifier, texts: Iterable[str], options: dict[str, Any]
) -> Iterator[Answers]:
    turns = min(TURNS_A_CORE * model.threads, MOST_TURNS)
    running: deque[Future[Answers]] = deque()
    pool = ThreadPoolExecutor(1)  # the model works on while the caller reads and writes
    try:
        for chunk in answers.chunks_for(model, texts, options, turns):
            running.append(pool.submit(answers.answer, model, chunk, options))
            if len(running) > 1:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
