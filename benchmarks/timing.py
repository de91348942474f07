"""Times contenders side by side."""

import gc
import platform
import time
from collections.abc import Callable, Mapping, Sequence
from statistics import median
from typing import TypeVar

import torch

from gistline_models.batching import usable_cores

Key = TypeVar("Key")
Answerer = Callable[[Sequence[str]], object]
ROUNDS = 3


def seconds(answer: Answerer, texts: Sequence[str]) -> float:
    gc.freeze()  # or collecting this process's many libraries would count against the contender
    started = time.perf_counter()
    answer(texts)
    return time.perf_counter() - started


def rates(
    contenders: Mapping[Key, Answerer], texts: Sequence[str], rounds: int = ROUNDS
) -> dict[Key, float]:
    """Median texts a second. Contenders take turns, so that a slow spell hits them all."""
    for answer in contenders.values():
        answer(texts[:16])
    times = [{key: seconds(a, texts) for key, a in contenders.items()} for _ in range(rounds)]
    return {key: len(texts) / median(row[key] for row in times) for key in contenders}


def milliseconds_for_one(answer: Answerer, texts: Sequence[str]) -> float:
    return 1000 * median(seconds(answer, [text]) for text in texts)


def machine() -> str:
    cpu = torch.cpu.get_capabilities()
    features = [name for name in ("avx2", "avx512_vnni", "avx512_bf16") if cpu.get(name)]
    return f"{cpu['cpu_name']} ({', '.join(features)}), {usable_cores()} cores, {platform.system()}"
