"""Each from-scratch preset with one minute and 1,000 rows."""

from pathlib import Path

import gistline
from benchmarks.workspace import DataSet, save_pairs
from gistline_service.registry import entries
from gistline_training.configs import presets_for, read_config

ROWS, TEXTS = 1000, 200


def measure(root: Path, work: Path) -> str:
    seconds, differing = [], 0
    for task, name, column in (
        ("summarizer", "google_compression", "summary"),
        ("classifier", "ag_news", "label"),
    ):
        data = DataSet(root, task, name)
        file = save_pairs(data.examples("train")[:ROWS], work / "minute.jsonl", column)
        texts = data.texts("test")[:TEXTS]
        for preset in presets_for(task):
            if read_config(task, preset).encoder.kind == "bert":
                continue
            if not entries(f"minute-{preset}"):
                gistline.train(task, file, name=f"minute-{preset}", preset=preset, minutes=1)
            seconds.append(entries(f"minute-{preset}")[-1].manifest.run.seconds)
            model = gistline.load(f"minute-{preset}")
            together = zip(texts, model.records(texts), strict=True)
            differing += sum(model.records([text]) != [record] for text, record in together)
    return (
        f"With `--minutes 1` and {ROWS:,} rows, the {len(seconds)} from-scratch presets took "
        f"{min(seconds):.0f} to {max(seconds):.0f} s. Reloaded, each answered {TEXTS} test texts "
        f"alone and in one batch, and {differing} answers differed."
    )
