"""Every preset under `sweep`, with the same minutes on one core."""

import json
import os
import subprocess
from pathlib import Path

import gistline
from benchmarks.pages import DOCS, table
from benchmarks.workspace import GISTLINE, DataSet
from gistline_service.registry import entries
from gistline_training.configs import presets_for
from gistline_training.origins import ENGLISH_ENCODER

MINUTES = 4
SETS = {
    "google_compression": ("summarizer", presets_for("summarizer")),
    "gigaword": ("summarizer", ["abs", "abs-plus"]),
    "trec6": ("classifier", ["bilstm", "self-attention", "hierarchical", "cascade"]),
}


def sweep(root: Path, work: Path, name: str, *launcher: str) -> dict:
    task, presets = SETS[name]
    data = DataSet(root, task, name)
    # The starter has seen google_compression.
    (unstarted := work / "default.yaml").write_text(f"encoder: {{pretrained: {ENGLISH_ENCODER}}}")
    command = [*launcher, *GISTLINE, "sweep", task, data.file("train"), "--name", name, "--json"]
    command += ["--presets", *(unstarted if preset == "default" else preset for preset in presets)]
    command += ["--minutes", str(MINUTES), "--test", data.file("test")]
    command += ["--dev", data.file("dev")] * data.file("dev").exists()
    return json.loads(subprocess.check_output([*command, "--plot", work / f"{name}.svg"]))


def train(root: Path, work: Path) -> None:
    core = str(max(os.sched_getaffinity(0)))
    for name, (_, presets) in SETS.items():
        if not all(entries(f"{name}-{preset}") for preset in presets):
            sweep(root, work, name, "taskset", "--cpu-list", core)


def measure(root: Path, work: Path) -> str:
    """A second sweep finds the models stored, and times them on all cores."""
    train(root, work)
    rows = []
    for name in SETS:
        found = sweep(root, work, name)
        results = sorted(found["presets"].items(), key=lambda item: -_scores(item[1])[0])
        for place, (preset, result) in enumerate(results):
            rows.append(
                [
                    "" if place else name,
                    f"`{preset}`",
                    _shown(result),
                    f"{result['unguarded_rouge1']:.1f}" if "rouge1" in result else "",
                    f"{result['extract_rate']:.1f}%" if "rouge1" in result else "",
                    f"{result['texts_per_second']:,}",
                    result["megabytes"],
                    f"{result['epochs']:.1f}",
                ]
            )
        baseline = found["baseline"]
        rows.append(["", baseline["name"].capitalize(), _shown(baseline), *[""] * 5])
    (DOCS / "sweep.svg").write_bytes((work / "google_compression.svg").read_bytes())
    head = ["Set", "Preset", "ROUGE-1 / 2 / L, or accuracy", "Guards off", "`extract`"]
    return table([*head, "Texts/s", "MB", "Passes"], rows)


def tuned_weights(root: Path, work: Path) -> str:
    styles = {
        name: gistline.show_model(f"{name}-abs-plus")["style"]
        for name, (_, presets) in SETS.items()
        if "abs-plus" in presets
    }
    features = ["unigram", "bigram", "trigram", "reorder"]
    rows = [
        [name, *map(style["feature_weights"].get, features), style["word_bonus"]]
        for name, style in styles.items()
    ]
    return table(["`abs-plus` on", *features, "word_bonus"], rows)


def _scores(result: dict) -> list[float]:
    return [result[name] for name in ("rouge1", "rouge2", "rougeL", "accuracy") if name in result]


def _shown(result: dict) -> str:
    return " / ".join(f"{score:.1f}" for score in _scores(result))
