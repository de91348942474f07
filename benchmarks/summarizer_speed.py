"""The Gigaword models' speed, with the settings that their quality is measured at."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import product
from pathlib import Path

import gistline
from benchmarks.summarizer_runs import GIGAWORD
from benchmarks.t5_peer import Settings, T5Summarizer
from benchmarks.timing import milliseconds_for_one, rates
from gistline_training.metrics import rouge

BATCHES = (8, 16, 32, 64)
BEAM, GREEDY = "t5-small, beam 4", "t5-small, greedy"


def fastest(folder: Path, settings: Settings, texts: Sequence[str], cores: int) -> Settings:
    choices = [
        replace(settings, batch=batch, workers=workers, threads=cores // workers)
        for batch, workers in product(BATCHES, {1, cores})
    ]
    speeds = rates({c: T5Summarizer(folder, c).summarize for c in choices}, texts, rounds=1)
    return max(choices, key=speeds.__getitem__)


def measure(root: Path, work: Path) -> str:
    data = GIGAWORD.data_set(root)
    model = gistline.load(GIGAWORD.ours(root, work).folder)
    folder, tuned = GIGAWORD.t5(root, work)
    tuning = data.texts("dev")[:384]
    peers = {
        name: fastest(folder, replace(tuned, beam=beam), tuning, model.threads)
        for name, beam in ((BEAM, 4), (GREEDY, 1))
    }
    ours = f"gistline, beam {model.beam}"
    contenders = {ours: lambda texts: [result.summary for result in model.summarize(texts)]}
    contenders |= {name: T5Summarizer(folder, s).summarize for name, s in peers.items()}
    texts, references = zip(*data.examples("test"), strict=True)
    speeds = rates(contenders, texts)

    lines = ["| | ROUGE-1 / 2 / L | Texts/s | One text, ms |", "|---|---|---|---|"]
    one = {}
    for name, summarize in contenders.items():
        ways = [summarize]
        if name in peers:  # it gets the better of its bulk settings and all cores on that text
            on_all_cores = replace(peers[name], workers=1, threads=model.threads)
            ways.append(T5Summarizer(folder, on_all_cores).summarize)
        one[name] = min(milliseconds_for_one(way, texts[:50]) for way in ways)
        scores = " / ".join(f"{s:.2f}" for s in rouge(summarize(texts), references).values())
        lines.append(f"| {name} | {scores} | {speeds[name]:.0f} | {one[name]:.1f} |")
    beam = peers[BEAM]
    return "\n".join(lines) + (
        f"\n\nIn bulk, gistline is {speeds[ours] / speeds[BEAM]:.1f} times as fast as t5-small at "
        f"beam 4, and {speeds[ours] / speeds[GREEDY]:.1f} times its greedy search. One text takes "
        f"{one[ours] / one[GREEDY]:.2f} of its greedy time. At beam 4, t5-small ran batches of "
        f"{beam.batch} on {beam.workers} workers of {beam.threads} thread(s), with length penalty "
        f"{beam.length_penalty} and minimum length {beam.min_pieces}. Dev chose its run "
        f"`{folder.name}` (minutes, rate, batch, dropout)."
    )
