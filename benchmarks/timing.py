"""Times contenders side by side."""

import gc
import platform
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from statistics import median
from typing import TypeVar

from gistline_models.batching import usable_cores
from gistline_training.contest import TURNS, in_turns

Key = TypeVar("Key")
Answerer = Callable[[Sequence[str]], object]


def seconds(answer: Answerer, texts: Sequence[str]) -> float:
    gc.freeze()  # or collecting this process's many libraries would count against the contender
    started = time.perf_counter()
    answer(texts)
    return time.perf_counter() - started


def rates(
    contenders: Mapping[Key, Answerer], texts: Sequence[str], rounds: int = TURNS
) -> dict[Key, float]:
    """Median texts a second."""
    for answer in contenders.values():
        answer(texts[:16])
    times = in_turns({key: partial(seconds, a, texts) for key, a in contenders.items()}, rounds)
    return {key: len(texts) / taken for key, taken in times.items()}


def milliseconds_for_one(answer: Answerer, texts: Sequence[str]) -> float:
    return 1000 * median(seconds(answer, [text]) for text in texts)


def measured(command: Sequence[object], stdin: str = "") -> tuple[float, float]:
    """A command's seconds, and its peak memory in MB."""
    words = ["/usr/bin/time", "--format=%M", *map(str, command)]
    started = time.perf_counter()
    done = subprocess.run(words, input=stdin, capture_output=True, text=True, check=True)
    return time.perf_counter() - started, int(done.stderr.split()[-1]) * 1024 / 1e6


def machine() -> str:
    import torch

    cpu = torch.cpu.get_capabilities()
    features = [name for name in ("avx2", "avx512_vnni", "avx512_bf16") if cpu.get(name)]
    return f"{cpu['cpu_name']} ({', '.join(features)}), {usable_cores()} cores, {platform.system()}"
