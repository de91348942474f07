"""Whether word vectors and the autoencoder help a model that trains from scratch."""

import json
import random
from functools import partial
from pathlib import Path
from statistics import fmean

import gistline
from benchmarks.pages import table
from benchmarks.workspace import DataSet, save_pairs
from gistline_service.registry import entries

SEEDS = (0, 1, 2)
# Each task's preset, and how many of its training rows it gets.
TASKS = [
    ("classifier", "ag_news", "bilstm", 500),
    ("classifier", "sst2", "bilstm", 2000),
    ("summarizer", "google_compression", "tagger", 500),
]
UNLABELLED = [(task, name) for task, name, *_ in TASKS] + [("summarizer", "gigaword")]
AUTOENCODER_SET, AUTOENCODER_EPOCHS, AUTOENCODER_ROWS = "yelp_hat_rationales", 12, 400
COPYING = {
    "rebuilt": "Words rebuilt",
    "aligned": "Attention on the same sentence",
    "copied": "Corrupted words copied",
    "restored": "Restored",
}


def _score(data: DataSet, work: Path, preset: str, rows: int, start: str, **options: Path) -> str:
    """The mean over the seeds, and the range."""
    column = "label" if data.task == "classifier" else "summary"
    scores = []
    for seed in SEEDS:
        if not entries(name := f"{data.name}-{preset}-{start}-{seed}"):
            chosen = random.Random(seed).sample(data.examples("train"), rows)
            file = save_pairs(chosen, work / "few.jsonl", column)
            gistline.train(data.task, file, name=name, preset=preset, seed=seed, **options)
        found = gistline.evaluate(name, data.file("test"))
        scores.append(found.get("accuracy") or found["rouge1"])
    return f"{fmean(scores):.1f} ({min(scores):.1f}-{max(scores):.1f})"


def embeddings(root: Path, work: Path) -> str:
    pairs = [pair for set_ in UNLABELLED for pair in DataSet(root, *set_).examples("train")]
    corpus = save_pairs(pairs, work / "unlabelled.jsonl")
    files = {kind: work / f"{kind}-vectors.txt" for kind in ("plain", "attention")}
    for kind, file in files.items():
        if not file.exists():
            gistline.pretrain("embeddings", corpus, output=file, attention=kind == "attention")
    rows = []
    for task, name, preset, count in TASKS:
        score = partial(_score, DataSet(root, task, name), work, preset, count)
        started = [score(kind, embeddings=file) for kind, file in files.items()]
        rows.append([f"`{preset}`, {count:,} rows of {name}", score("bare"), *started])
    return table(["", "No vectors", "Plain CBOW", "Attention CBOW"], rows)


def autoencoder(root: Path, work: Path) -> str:
    data = DataSet(root, "classifier", AUTOENCODER_SET)
    score = partial(_score, data, work, "hierarchical", AUTOENCODER_ROWS)
    rows = [["No pretraining", *[""] * len(COPYING), score("bare")]]
    for attention in (True, False):
        for corruption in (0, 0.25):
            name = f"{'attention' if attention else 'plain'}-{corruption}"
            if not (folder := work / f"autoencoder-{name}").exists():
                settings = {"attention": attention, "corruption": corruption, "output": folder}
                gistline.pretrain(
                    "autoencoder", data.file("train"), epochs=AUTOENCODER_EPOCHS, **settings
                )
            shares = json.loads((folder / "encoder.json").read_bytes())["scores"]
            title = f"{'With' if attention else 'No'} attention, "
            title += "corrupted input" if corruption else "clean input"
            cells = [f"{shares[key]}%" for key in COPYING]
            rows.append([title, *cells, score(name, encoder=folder) if attention else ""])
    return table(["", *COPYING.values(), "Accuracy of `hierarchical`"], rows)
