"""gistline against t5-small on Gigaword, after the same minutes of training."""

import json
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import product
from pathlib import Path
from statistics import fmean

import gistline
from benchmarks import t5_peer
from benchmarks.t5_peer import Settings, T5Summarizer
from benchmarks.timing import milliseconds_for_one, rates
from benchmarks.workspace import DataSet
from gistline_models.words import first_words
from gistline_training.evaluation import score
from gistline_training.metrics import rouge
from gistline_training.restore import load_in_torch

MINUTES = 10
LENGTH_SETTINGS = ((1.0, 1), (2.0, 1), (1.0, 12), (2.0, 12))
BATCHES = (8, 16, 32, 64)
MARKERS = {"<unk>", "UNK", "unk"}


def best_t5(data: DataSet, work: Path) -> tuple[Path, Settings]:
    """Trains at each rate, and picks the rate and the length settings on dev."""
    texts, references = zip(*data.examples("dev"), strict=True)
    candidates = []
    for rate in t5_peer.RATES:
        folder = work / f"t5-rate-{rate}"
        if not folder.exists():
            t5_peer.train(data.examples("train"), rate, MINUTES, folder)
        for penalty, least in LENGTH_SETTINGS:
            settings = Settings(length_penalty=penalty, min_pieces=least)
            kept = folder / f"dev-{penalty}-{least}.json"
            if not kept.exists():
                summaries = T5Summarizer(folder, settings).summarize(texts)
                kept.write_text(json.dumps(rouge(summaries, references)))
            candidates.append((fmean(json.loads(kept.read_text()).values()), folder, settings))
    return max(candidates, key=lambda candidate: candidate[0])[1:]


def fastest(folder: Path, settings: Settings, texts: Sequence[str], cores: int) -> Settings:
    choices = [
        replace(settings, batch=batch, workers=workers, threads=cores // workers)
        for batch, workers in product(BATCHES, {1, cores})
    ]
    speeds = rates({c: T5Summarizer(folder, c).summarize for c in choices}, texts, rounds=1)
    return max(choices, key=speeds.__getitem__)


def measure(root: Path, work: Path) -> str:
    data = DataSet(root, "summarizer", "gigaword")
    entry = data.trained("--dev", data.file("dev"), "--minutes", str(MINUTES))
    folder, settings = best_t5(data, work)
    model = gistline.load(entry.folder)
    tuning = data.texts("dev")[:384]
    beam = fastest(folder, settings, tuning, model.threads)
    greedy = fastest(folder, replace(settings, beam=1), tuning, model.threads)

    contenders: dict[str, Callable[[Sequence[str]], list[str]]] = {
        "gistline, beam 4": lambda texts: [result.summary for result in model.summarize(texts)],
        "t5-small, beam 4": T5Summarizer(folder, beam).summarize,
        "t5-small, greedy": T5Summarizer(folder, greedy).summarize,
    }
    # For one text, t5-small gets the better of its bulk settings and all cores on that text.
    on_all_cores = {
        name: [T5Summarizer(folder, replace(s, workers=1, threads=model.threads)).summarize]
        for name, s in (("t5-small, beam 4", beam), ("t5-small, greedy", greedy))
    }
    test = data.examples("test")
    texts, references = zip(*test, strict=True)
    speeds = rates(contenders, texts)

    lines = [
        "| | ROUGE-1 | ROUGE-2 | ROUGE-L | Generated `<unk>` | Texts/s | One text, ms |",
        "|---|---|---|---|---|---|---|",
    ]
    for name, summarize in contenders.items():
        summaries = summarize(texts)
        generated = sum(
            bool(MARKERS & set(summary.split())) and not MARKERS & set(text.split())
            for summary, text in zip(summaries, texts, strict=True)
        )
        ways = [summarize, *on_all_cores.get(name, [])]
        one = min(milliseconds_for_one(way, texts[:50]) for way in ways)
        scores = _cells(rouge(summaries, references))
        lines.append(f"| {name} | {scores} | {generated} | {speeds[name]:.0f} | {one:.1f} |")
    unexported = score(load_in_torch(entry.folder), test)
    lines.append(f"| gistline before export, float32 | {_cells(unexported)} | | | |")
    for count in (8, 12):
        baseline = rouge([first_words(text, count) for text in texts], references)
        lines.append(f"| First {count} words | {_cells(baseline)} | | | |")

    ours, *theirs = speeds.values()
    run = entry.manifest.run
    return "\n".join(lines) + (
        f"\n\nIn bulk, gistline is {ours / theirs[0]:.1f} times as fast as t5-small at beam 4, and "
        f"{ours / theirs[1]:.1f} times its greedy search. Its `train` took {run.seconds:.0f} s "
        f"and made {run.epochs:.1f} passes. t5-small's chosen settings: learning rate "
        f"{folder.name.removeprefix('t5-rate-')}, length penalty {beam.length_penalty}, minimum "
        f"length {beam.min_pieces}; at beam 4, batches of {beam.batch} on {beam.workers} workers "
        f"of {beam.threads} thread(s)."
    )


def _cells(scores: dict[str, float]) -> str:
    return " | ".join(f"{value:.2f}" for value in scores.values())
