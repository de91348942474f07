"""The starter models through Python, the command line and HTTP, and a worker's memory."""

import re
import subprocess
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import psutil

import gistline
from benchmarks.timing import Answerer, milliseconds_for_one, rates
from benchmarks.workspace import GISTLINE, DataSet
from examples.local_service import LocalService, local_service
from gistline_service.web.schemas import MOST_TEXTS

CLIENTS = 8


def by_command(verb: str, texts: Sequence[str]) -> None:
    lines = "\n".join(texts).encode()
    subprocess.run([*GISTLINE, verb], input=lines, check=True, capture_output=True)


def in_one_request(service: LocalService, verb: str, texts: Sequence[str]) -> None:
    service.post(f"/v1/{verb}", texts=texts)


def one_by_one(service: LocalService, verb: str, texts: Sequence[str]) -> None:
    with ThreadPoolExecutor(CLIENTS) as pool:
        list(pool.map(lambda text: in_one_request(service, verb, [text]), texts))


def measure(root: Path) -> str:
    jobs = [
        ("summarize", DataSet(root, "summarizer", "google_compression"), MOST_TEXTS),
        ("summarize", DataSet(root, "summarizer", "arxiv"), 200),
        ("classify", DataSet(root, "classifier", "banking77"), MOST_TEXTS),
    ]
    lines = [
        f"| | Python | Command line | HTTP, one request | HTTP, {CLIENTS} clients of one text |",
        "|---|---|---|---|---|",
    ]
    with local_service() as service:
        for verb, data, count in jobs:
            texts = data.texts("test")[:count]
            doors: list[Answerer] = [
                getattr(gistline.load(f"starter-{data.task}"), verb),
                partial(by_command, verb),
                partial(in_one_request, service, verb),
                partial(one_by_one, service, verb),
            ]
            speeds = rates(dict(enumerate(doors)), texts).values()
            singles = [milliseconds_for_one(door, texts[:15]) for door in doors[:3]]
            job = f"`{verb}`, {data.name}"
            lines += [
                f"| {job}: {count:,} texts, texts/s | {' | '.join(f'{s:,.0f}' for s in speeds)} |",
                f"| {job}: one text, ms | {' | '.join(f'{ms:.1f}' for ms in singles)} | |",
            ]
        [worker] = psutil.Process(service.process.pid).children()
        status = Path(f"/proc/{worker.pid}/status").read_text()
        [peak_kib] = re.findall(r"VmHWM:\s+(\d+)", status)
        torch = any("libtorch" in mapped.path for mapped in worker.memory_maps())
    return "\n".join(lines) + (
        f"\n\nThrough all of this, the worker that held both starters peaked at "
        f"{int(peak_kib) * 1024 / 1e6:.0f} MB, and {'loaded' if torch else 'never loaded'} torch."
    )
