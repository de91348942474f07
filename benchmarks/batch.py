"""Batch jobs: their speed and memory, kills, and Ray. And how training's memory grows."""

import os
import random
import subprocess
import time
from itertools import cycle, islice
from pathlib import Path
from statistics import median

import gistline
from benchmarks import ray_nodes
from benchmarks.pages import table
from benchmarks.serving import STARTER, fast_classifier
from benchmarks.timing import measured, seconds
from benchmarks.workspace import GISTLINE, DataSet, save_pairs
from gistline import outputs
from gistline.tables import open_table
from gistline.tables.table import Reading
from gistline_models.batching import usable_cores
from gistline_models.model import TEXTS_AT_ONCE

ROUNDS, KILLS = 5, 20
FORMATS = (".jsonl", ".csv", ".parquet")
SUMMARY_ROWS, FEW_ROWS, MANY_ROWS = 6000, 200_000, 2_000_000
# Reports the peak of its child alone. A forked child's own figure starts from its parent's.


def _news(root: Path) -> list[str]:
    return DataSet(root, "summarizer", "gigaword").texts("train")[:SUMMARY_ROWS]


def _tickets(root: Path, count: int) -> list[str]:
    texts = DataSet(root, "classifier", "banking77").texts("test")
    random.Random(0).shuffle(texts)
    return [f"{text} Order A{n}" for n, text in enumerate(islice(cycle(texts), count))]


def _saved(texts: list[str], work: Path, ending: str) -> Path:
    (file := work / "batch" / f"in-{len(texts)}{ending}").parent.mkdir(exist_ok=True)
    blocks = (
        [[f"{n:08}" for n in range(start, start + len(part))], part]
        for start in range(0, len(texts), TEXTS_AT_ONCE)
        for part in [texts[start : start + TEXTS_AT_ONCE]]
    )
    outputs.write(file, outputs.Plan(ending, ["id", "text"], len(texts), lambda: [str] * 2), blocks)
    return file


def _job(model: str, source: Path, ending: str, *flags: str) -> tuple[list[str], Path]:
    output = source.with_name(f"out{ending}")
    output.unlink(missing_ok=True)
    return [*GISTLINE, "batch", model, str(source), str(output), *flags], output


def _bulk_rate(model: str, texts: list[str], threads: int | None = None) -> float:
    """In calls of a few thousand texts, which is faster than holding every result."""
    loaded = gistline.load(model, threads=threads)
    parts = [texts[start : start + TEXTS_AT_ONCE] for start in range(0, len(texts), TEXTS_AT_ONCE)]
    return len(texts) / sum(seconds(loaded.answer, part) for part in parts)


def speed(root: Path, work: Path) -> str:
    fast, few, rows = fast_classifier(root).pinned, _tickets(root, FEW_ROWS), []
    jobs = [("`starter-summarizer`", STARTER, _news(root), ".csv")]
    for title, model, texts, ending in jobs + [("`fast`", fast, few, ending) for ending in FORMATS]:
        source, rounds = _saved(texts, work, ending), []
        for _ in range(ROUNDS):
            bulk, job = _bulk_rate(model, texts), measured(_job(model, source, ending)[0])[0]
            rounds.append([bulk, len(texts) / job, len(texts) / job / bulk])
        bulk, rate, share = map(median, zip(*rounds, strict=True))
        rows.append(
            [title, f"{len(texts):,}, {ending}", f"{bulk:,.0f}", f"{rate:,.0f} ({share:.0%})"]
        )
    return table(["Model", "Rows", "Python, in bulk", "`gistline batch`"], rows)


def growth(root: Path, work: Path) -> str:
    fast, rows = fast_classifier(root).pinned, []
    for ending in FORMATS:
        found = []
        for count in (FEW_ROWS, MANY_ROWS):
            source = _saved(_tickets(root, count), work, ending)
            found.append(measured(_job(fast, source, ending)[0]))
            source.unlink()
        (short, small), (long, large) = found
        cells = [f"{taken:.1f} s, {size:.0f} MB" for taken, size in found]
        rows.append([ending, *cells, f"{long / short:.1f}x", f"{large / small - 1:+.0%}"])
    return table(["Format", f"{FEW_ROWS:,} rows", f"{MANY_ROWS:,} rows", "Time", "Memory"], rows)


def one_core(root: Path, work: Path) -> str:
    abstracts = DataSet(root, "summarizer", "arxiv").texts("test")
    plain_tickets = DataSet(root, "classifier", "banking77").texts("test")
    jobs = [
        ("`starter-summarizer`", STARTER, _news(root)[:3000]),
        ("`starter-summarizer`", STARTER, abstracts),
        ("`starter-classifier`", "starter-classifier", plain_tickets * 10),
        ("`fast`", fast_classifier(root).pinned, _tickets(root, FEW_ROWS)),
    ]
    core, rows = str(min(os.sched_getaffinity(0))), []
    for title, model, texts in jobs:
        command, output = _job(model, _saved(texts, work, ".jsonl"), ".jsonl")
        rate = len(texts) / measured(["taskset", "--cpu-list", core, *command])[0]
        words = median(len(text.split()) for text in texts)
        size = output.stat().st_size / len(texts) / 10
        rows.append(
            [title, f"{words:.0f}", f"{rate:,.0f}", f"{1e8 / rate / 3600:,.1f}", f"{size:.0f}"]
        )
    head = ["Model", "Median words", "Rows a second", "Core-hours for 100 million", "Output, GB"]
    return table(head, rows)


def _content(output: Path) -> object:
    if output.suffix in (".jsonl", ".csv"):
        return output.read_bytes()
    return list(open_table(output, Reading()).rows())


def kills(root: Path, work: Path) -> str:
    fast, rng, found = fast_classifier(root).pinned, random.Random(0), []
    for ending in (*FORMATS, ".xlsx"):
        source = _saved(_tickets(root, 30_000 if ending == ".xlsx" else 100_000), work, ".csv")
        command, output = _job(fast, source, ending)
        taken, whole, landed, jobs = measured(command)[0], _content(output), 0, 0
        while landed < KILLS:
            output.unlink()
            while not output.exists():
                with subprocess.Popen(
                    command, stdout=subprocess.PIPE, stderr=subprocess.PIPE
                ) as job:
                    try:
                        assert job.wait(rng.random() * taken * 0.8 if landed < KILLS else None) == 0
                    except subprocess.TimeoutExpired:
                        job.kill()
                        landed += 1
            assert _content(output) == whole
            jobs += 1
        found.append(f"{ending} ({jobs} jobs)")
    return (
        f"With {KILLS} kills at random moments for each of {', '.join(found)}, every job's output "
        "was an unbroken run's: byte for byte in the first two, and row for row in the others."
    )


def _rate_once_started(model: str, source: Path, *flags: str) -> tuple[float, float]:
    """From the first answers to the end, and the seconds before those."""
    command, output = _job(model, source, ".csv", *flags)
    journal, started = Path(f"{output}.unfinished/answers.jsonl"), time.perf_counter()
    marks = {}
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as job:
        while job.poll() is None:
            time.sleep(0.1)
            try:
                marks.setdefault(journal.read_bytes().count(b'"ok"'), time.perf_counter())
            except FileNotFoundError:
                continue
    # Each core's first chunk ends at about the same moment, so the count starts after them.
    counts = sorted(count for count in marks if count)
    first = next(count for count in counts if count > (usable_cores() - 0.5) * counts[0])
    return (counts[-1] - first) / (marks[counts[-1]] - marks[first]), marks[counts[0]] - started


def on_ray(root: Path, work: Path) -> str:
    texts = DataSet(root, "summarizer", "gigaword").texts("train")
    source, rounds = _saved(texts, work, ".csv"), []
    for _ in range(3):
        command, output = _job(STARTER, source, ".csv")
        local, whole = len(texts) / measured(command)[0], _content(output)
        rate, wait = _rate_once_started(STARTER, source, "--ray", "local")
        assert _content(output) == whole
        rounds.append([local, rate, rate / local, wait])
    local, rate, share, wait = map(median, zip(*rounds, strict=True))

    with ray_nodes.three_nodes() as (address, workers):
        command, output = _job(STARTER, source, ".csv", "--ray", address)
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as job:
            progress = (line for line in job.stderr if " left" in line)
            _, killed_at = next(progress), next(progress).split()[0]
            ray_nodes.kill(workers[0])
            job.communicate()
    assert job.returncode == 0 and _content(output) == whole
    return (
        f"On {len(texts):,} rows, `--ray local` gave its first answers after {wait:.0f} s, and "
        f"then {rate:,.0f} a second: {share:.0%} of a local job's {local:,.0f}. On a head and two "
        f"worker nodes, with one killed after {killed_at} rows, the output was a local job's, byte "
        "for byte."
    )


def training_memory(root: Path, work: Path) -> str:
    rows = []
    for data, column, most in (
        (DataSet(root, "classifier", "clinc150"), "label", 15_000),
        (DataSet(root, "summarizer", "arxiv"), "summary", 30_000),
    ):
        examples, sizes = data.examples("train"), []
        random.Random(0).shuffle(examples)
        for count in (most // 10, most):
            file = save_pairs(examples[:count], work / "batch" / "rows.jsonl", column)
            flags = [str(file), "--name", f"memory-{data.task}", "--minutes", "1"]
            sizes.append(measured([*GISTLINE, "train", data.task, *flags])[1])
            gistline.delete_model(gistline.show_model(f"memory-{data.task}")["model"])
        cells = [
            f"{size:,.0f} MB for {n:,}" for size, n in zip(sizes, (most // 10, most), strict=True)
        ]
        rows.append([f"{data.task}, {data.name}", *cells, f"{sizes[1] / sizes[0]:.1f}x"])
    return table(["`train --minutes 1`", "A tenth of the rows", "All", "Growth"], rows)
