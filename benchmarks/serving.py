"""The service under load: beside a plain BentoML service, and through promotions and overload."""

import json
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from pathlib import Path
from statistics import median

import psutil

import gistline
from benchmarks.load import NUMBER, Load, load
from benchmarks.pages import table
from benchmarks.timing import milliseconds_for_one, seconds
from benchmarks.workspace import DataSet, trained
from examples.local_service import SERVE, LocalService, local_service
from gistline.deployment import BENTOML
from gistline_models.batching import usable_cores
from gistline_models.manifest import read_manifest
from gistline_service.registry import Entry
from gistline_service.web.routes import CLASSIFY, SUMMARIZE

CLIENTS, ROUNDS, SECONDS = 32, 9, 3
STARTER = "starter-summarizer"
SWAPS, OVERLOAD_SECONDS, DISTINCT_REQUESTS, TIMED_KILLS = 20, 60, 200_000, 50


def _banking(root: Path) -> DataSet:
    return DataSet(root, "classifier", "banking77")


def _news(root: Path) -> list[str]:
    return DataSet(root, "summarizer", "gigaword").texts("test")


def fast_classifier(root: Path) -> Entry:
    file = _banking(root).file("train")
    return trained("classifier", "banking77-fast", file, "--preset", "fast")


def _megabytes(service: LocalService) -> float:
    return sum(w.memory_info().rss for w in psutil.Process(service.process.pid).children()) / 1e6


def _plain(model: str, settings: dict[str, object]) -> list[str]:
    arguments = [f"--arg={name}={value}" for name, value in {"model": model, **settings}.items()]
    here = f"--working-dir={Path(__file__).parent}"
    return [*BENTOML, "serve", "plain_service:Plain", here, *arguments]


def _best_plain(model: str, texts: list[str]) -> dict[str, object]:
    def rate(settings: dict[str, object]) -> float:
        with local_service(_plain(model, settings)) as service:
            load(f"{service.url}/answer", texts, CLIENTS, 3)  # its batcher learns as it runs
            return load(f"{service.url}/answer", texts, CLIENTS, 3).rate

    cores = usable_cores()
    return max(
        (
            {"style": style, "workers": workers, "threads": threads}
            for style in ("async", "sync", "batchable")
            for workers, threads in [(cores, 1), (1, cores)][: 1 if style == "async" else 2]
        ),
        key=rate,
    )


def throughput(root: Path, _: Path) -> str:
    rows = []
    for title, flag, path, name, texts in (
        ("`starter-summarizer`", "--summarizer", SUMMARIZE, STARTER, _news(root)),
        (
            "`fast`",
            "--classifier",
            CLASSIFY,
            fast_classifier(root).pinned,
            _banking(root).texts("test"),
        ),
    ):
        model, settings = gistline.load(name), _best_plain(name, texts)
        with ExitStack() as running:
            ours = running.enter_context(local_service([*SERVE, flag, name])).url + path
            plain = running.enter_context(local_service(_plain(name, settings))).url + "/answer"
            rounds = []
            for _ in range(ROUNDS + 1):
                bulk = len(texts) / seconds(model.answer, texts)
                a, b = (load(url, texts, CLIENTS, SECONDS) for url in (ours, plain))
                rounds.append(
                    [bulk, a.rate, b.rate, a.rate / bulk, a.rate / b.rate, a.p99_ms, b.p99_ms]
                )
        bulk, rate, peer, share, lead, p99, peer_p99 = map(median, zip(*rounds[1:], strict=True))
        best = "{style}, workers={workers}, threads={threads}".format(**settings)
        cells = [f"{bulk:,.0f}", f"{rate:,.0f} ({share:.0%})", f"{peer:,.0f} ({best})"]
        rows.append([title, *cells, f"{lead:.2f}x", f"{p99:.0f} / {peer_p99:.0f}"])
    head = ["Model", "Python, in bulk", "gistline", "Plain BentoML, at its best", "Lead"]
    return table([*head, "99th percentile, ms"], rows)


def _one_client(root: Path) -> str:
    texts, model = _news(root)[:200], gistline.load(STARTER)
    with local_service([*SERVE, "--summarizer", STARTER]) as service:
        url, rounds = service.url + SUMMARIZE, []
        for _ in range(3):
            direct, idle = milliseconds_for_one(model.summarize, texts), load(url, texts, 1, 2)
            load(url, texts, CLIENTS, 5)
            rounds.append([direct, idle.median_ms, load(url, texts, 1, 2).median_ms])
    direct, idle, after = map(median, zip(*rounds, strict=True))
    return (
        f"Median {idle:.1f} ms when idle and {after:.1f} ms just after a burst: "
        f"{idle / direct:.2f} and {after / direct:.2f} times the direct call"
    )


def _promotions(root: Path, work: Path) -> str:
    name, texts, tags = "promoted", _banking(root).texts("test"), []
    with suppress(gistline.GistlineError):
        gistline.unalias(name, "live")
    cascade = trained("classifier", "banking77", _banking(root).file("train"))
    for entry in (cascade, fast_classifier(root)):
        copy = work / name / entry.manifest.version
        copy.mkdir(parents=True, exist_ok=True)
        for file in entry.folder.iterdir():
            (copy / file.name).write_bytes(file.read_bytes())
        read_manifest(copy).model_copy(update={"name": name}).write(copy)
        tags.append(gistline.import_model(copy))
    gistline.promote(tags[0], "live")
    with (
        local_service([*SERVE, "--classifier", f"{name}@live"]) as service,
        ThreadPoolExecutor(1) as pool,
    ):
        loads: list[Load] = []
        waits, memory = [], []

        def keep_loading() -> None:
            while len(waits) < SWAPS:
                loads.append(load(service.url + CLASSIFY, texts, CLIENTS, 5))

        loading = pool.submit(keep_loading)
        for swap in range(SWAPS):
            tag = gistline.rollback(name, "live") if swap % 2 else gistline.promote(tags[1], "live")
            started = time.monotonic()
            while service.post(CLASSIFY, texts=["a"])["model"] != tag:
                time.sleep(0.05)
            waited = time.monotonic() - started
            time.sleep(1)
            waits.append(waited)
            memory.append(_megabytes(service))
        loading.result()
    answered = sum(one.statuses.get(200, 0) for one in loads)
    return (
        f"{sum(one.failed for one in loads)} failed of {answered:,} requests. Slowest swap: "
        f"{max(waits):.1f} s. Memory: {memory[1]:.0f} MB after the first rollback, "
        f"{memory[-1]:.0f} MB after the last"
    )


def _overload(root: Path) -> str:
    texts = _news(root)
    with local_service([*SERVE, "--summarizer", STARTER]) as service, ThreadPoolExecutor(1) as pool:
        url, memory = service.url + SUMMARIZE, []
        before, usual = load(url, texts[:100], 1, 1), load(url, texts, CLIENTS, SECONDS)
        # Enough that the refused ones alone, which retry at once, offer ten times the capacity.
        clients = 256 + round(10 * usual.rate * 0.06)
        flood = pool.submit(load, url, texts, clients, OVERLOAD_SECONDS)
        while not flood.done():
            memory.append(_megabytes(service))
            time.sleep(0.05)
        after, found = load(url, texts[:100], 1, 1), flood.result()
    offered = sum(found.statuses.values()) / found.seconds / usual.rate
    statuses = ", ".join(
        f"{count:,} of {status}" for status, count in sorted(found.statuses.items())
    )
    return (
        f"{clients} clients offered {offered:.1f} times its usual rate. Replies: {statuses}; "
        f"{found.lost} lost. It answered at {found.rate / usual.rate:.0%} of that rate. Memory: "
        f"{memory[len(memory) // 6]:.0f} MB after 10 s, {memory[len(memory) // 2]:.0f} MB "
        f"after 30 s, {memory[-1]:.0f} MB at the end. "
        f"One client in the next second: median {after.median_ms:.1f} ms, against "
        f"{before.median_ms:.1f} ms before"
    )


def _distinct(root: Path) -> str:
    texts = [f"{text} Order A{NUMBER}" for text in _banking(root).texts("test")]
    with local_service([*SERVE, "--classifier", "starter-classifier"]) as service:
        sent, memory = 0, []
        while sent < DISTINCT_REQUESTS:
            found = load(service.url + CLASSIFY, texts, CLIENTS, 2, first=sent + 1000 * len(memory))
            assert not found.failed
            sent += found.statuses[200]
            memory.append((sent, _megabytes(service)))
    shown = [memory[(len(memory) - 1) * quarter // 4] for quarter in range(1, 5)]
    return ", ".join(f"{size:.0f} MB after {count:,}" for count, size in shown)


def _kills(root: Path) -> str:
    script = [sys.executable, "-m", "benchmarks.store_kills"]
    printed = subprocess.check_output([*script, fast_classifier(root).folder, str(TIMED_KILLS)])
    counts = json.loads(printed)
    placed = sum(counts[kind] for kind in ("save", "promote", "import", "delete"))
    return (
        f"Whole after each of {counts['random']} kills at random moments, and of {placed} placed "
        f"before each change to a file. 3 writers at once: all {counts['shared']} imports and "
        "promotions are on record"
    )


def endurance(root: Path, work: Path) -> str:
    rows = [
        ["One client of the summarizer", _one_client(root)],
        [f"{SWAPS} promotions and rollbacks, {CLIENTS} clients", _promotions(root, work)],
        [f"Overload of the summarizer for {OVERLOAD_SECONDS} s", _overload(root)],
        ["Distinct requests to `starter-classifier`", _distinct(root)],
        ["The store, with writers killed", _kills(root)],
    ]
    return table(["Trial", "Result"], rows)
