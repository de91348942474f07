"""Each summarizer's scores on its test set, what it invents, and what its guards cost."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from statistics import fmean

import gistline
from benchmarks.summarizer_runs import GIGAWORD, OTHERS, Run
from benchmarks.t5_peer import T5Summarizer
from benchmarks.tagger import count_invented
from benchmarks.workspace import DataSet
from gistline.example_files import read_rows
from gistline.tables.table import Reading
from gistline_models.features import weights_of
from gistline_models.words import first_words
from gistline_training.metrics import duc_recall, rouge
from gistline_training.restore import load_in_torch

DUC_LIMITS = {"max_chars": 75, "min_words": 12}
DUC_PEER_PIECES = 20  # enough for t5-small to fill the 75 bytes
OPENINGS = range(4, 41, 2)
_TOKEN = re.compile(r"\w+(?:[-.,'&/]\w+)*|[^\w\s]")


def kept_token_f1(summaries: Sequence[str], references: Sequence[str]) -> float:
    """Over each row's multiset of tokens, punctuation among them."""

    def f1(summary: str, reference: str) -> float:
        ours, theirs = (Counter(_TOKEN.findall(text.lower())) for text in (summary, reference))
        return 2 * (ours & theirs).total() / (ours.total() + theirs.total())

    return 100 * fmean(map(f1, summaries, references))


def _cells(scores: dict[str, float]) -> str:
    return " / ".join(f"{value:.2f}" for value in scores.values())


def _written(model: gistline.Summarizer, texts: Sequence[str], **limits: int) -> list[str]:
    return [result.summary for result in model.summarize(texts, **limits)]


def _rows(run: Run, root: Path, work: Path) -> tuple[list[str], str]:
    entry = run.ours(root, work)
    model = gistline.load(entry.folder)
    texts, references = zip(*run.data_set(root).examples("test"), strict=True)

    def row(name: str, summaries: list[str], extracts: str = "", tagged: bool = True) -> str:
        print(f"{run.name}: {name}")
        invented = count_invented(summaries, texts) if tagged else ""
        return f"| | {name} | {_cells(rouge(summaries, references))} | {invented} | {extracts} |"

    results = model.summarize(texts)
    summaries = [result.summary for result in results]
    extracts = fmean(result.status == "extract" for result in results)
    ours = row(f"gistline, {entry.manifest.run.epochs:.2g} passes", summaries, f"{extracts:.1%}")
    lines = [f"| {run.name}, {run.minutes} min {ours[2:]}"]
    lines.append(row("gistline, guards off", _written(model.unguarded(), texts), tagged=False))
    if run is GIGAWORD:
        unexported = _written(load_in_torch(entry.folder), texts)
        lines.append(row("gistline before export, float32", unexported, tagged=False))
    if run.peers:
        folder, settings = run.t5(root, work)
        lines.append(row("t5-small", T5Summarizer(folder, settings).summarize(texts)))
    openings = {count: [first_words(text, count) for text in texts] for count in OPENINGS}
    best = max(openings, key=lambda count: rouge(openings[count], references)["rouge1"])
    lines.append(row(f"First {best} words", openings[best], tagged=False))

    remark = ""
    if run.name == "google_compression":
        ours_f1, all_f1 = (kept_token_f1(kept, references) for kept in (summaries, texts))
        remark = f"On google_compression, the F1 of kept tokens is {ours_f1:.1f}. "
        remark += f"Keeping every token scores {all_f1:.1f}."
    return lines, remark


def measure(root: Path, work: Path) -> str:
    lines = ["| Set | | ROUGE-1 / 2 / L | Invented | `extract` |", "|---|---|---|---|---|"]
    remarks = []
    for run in [GIGAWORD, *OTHERS]:
        rows, remark = _rows(run, root, work)
        lines += rows
        remarks.append(remark)
    return "\n\n".join(["\n".join(lines), *filter(None, remarks)])


def measure_duc(root: Path, work: Path) -> str:
    file = DataSet(root, "summarizer", "duc2003").file("test")
    texts, references = zip(*read_rows(file, "summarizer", Reading()).cases, strict=True)
    results = gistline.load(GIGAWORD.ours(root, work).folder).summarize(texts, **DUC_LIMITS)
    folder, settings = GIGAWORD.t5(root, work)
    peer = T5Summarizer(folder, replace(settings, min_pieces=DUC_PEER_PIECES))
    extracts = fmean(result.status == "extract" for result in results)
    lines = [
        "| | Recall at 75 bytes, ROUGE-1 / 2 / L | Invented | `extract` |",
        "|---|---|---|---|",
    ]
    for name, summaries, note in (
        ("gistline", [result.summary for result in results], f"{extracts:.1%}"),
        ("t5-small, cut at 75 bytes", peer.summarize(texts), ""),
        ("The first 75 bytes", texts, ""),
    ):
        print(f"duc2003: {name}")
        recall = _cells(duc_recall(summaries, references))
        lines.append(f"| {name} | {recall} | {count_invented(summaries, texts)} | {note} |")
    return "\n".join(lines)


def feature_weights(root: Path, work: Path) -> str:
    styles = {run.name: run.ours(root, work).manifest.style for run in [GIGAWORD, *OTHERS]}
    weights = {name: weights_of(style) for name, style in styles.items() if style}
    names = list(weights[GIGAWORD.name])
    lines = [f"| | {' | '.join(names)} |", "|---" * (len(names) + 1) + "|"]
    for name, row in weights.items():
        lines.append(f"| {name} | {' | '.join(f'{weight:.1f}' for weight in row.values())} |")
    return "\n".join(lines)
