"""The recipe of the starter models: trains one with the product, ships it, and scores its card."""

import argparse
import logging
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

import gistline
from benchmarks.pages import fill
from benchmarks.workspace import DataSet, save_pairs
from gistline_models.config import Task
from gistline_models.manifest import WEIGHTS, read_manifest
from gistline_models.starters import STARTERS, TASKS, starter_for
from gistline_training.origins import ENGLISH_ENCODER

# An abstract costs four times what a news sentence does, so it gets one pass to their four.
NEWS_PASSES = 4
SCORED: dict[Task, list[tuple[str, str]]] = {
    "summarizer": [("google_compression", "test"), ("arxiv", "test"), ("wikinews", "all")],
    "classifier": [("banking77", "test")],
}


def train_summarizer(root: Path, scratch: Path) -> str:
    news, abstracts = (DataSet(root, "summarizer", n) for n in ("google_compression", "arxiv"))
    train = news.examples("train") * NEWS_PASSES + abstracts.examples("train")
    dev = news.examples("dev") + abstracts.examples("dev")[:300]
    config = scratch / "config.yaml"
    config.write_text("training: {epochs: 1}")
    return gistline.train(
        "summarizer",
        save_pairs(train, scratch / "train.jsonl"),
        dev=save_pairs(dev, scratch / "dev.jsonl"),
        name="next-starter-summarizer",
        config=config,
        encoder=ENGLISH_ENCODER,
    )


def train_classifier(root: Path) -> str:
    file = DataSet(root, "classifier", "banking77").file("train")
    return gistline.train("classifier", file, name="next-starter-classifier")


def ship(model: str, task: Task) -> None:
    """Copies a stored model into the package, without the weights that only training needs."""
    folder, target = Path(gistline.show_model(model)["folder"]), STARTERS[starter_for(task)]
    manifest = read_manifest(folder)
    checksums = {name: value for name, value in manifest.checksums.items() if name != WEIGHTS}
    for name in checksums:
        shutil.copyfile(folder / name, target / name)
    manifest.model_copy(update={"name": starter_for(task), "checksums": checksums}).write(target)


def score_card(root: Path, task: Task) -> None:
    rows = []
    for name, split in SCORED[task]:
        scores = gistline.evaluate(starter_for(task), DataSet(root, task, name).file(split))
        baseline = scores["baseline"]
        metrics = [metric for metric, value in baseline.items() if isinstance(value, float)]
        ours, theirs = (" / ".join(f"{s[m]:.1f}" for m in metrics) for s in (scores, baseline))
        rows.append(
            f"| {name}, {split} | {scores['rows']:,} | {ours} | {baseline['name']}: {theirs} |"
        )
    head = [f"| Set | Rows | {' / '.join(metrics)} | Baseline |", "|---|---|---|---|"]
    fill(STARTERS[starter_for(task)] / "CARD.md", {"scores": "\n".join(head + rows)})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("task", choices=TASKS)
    parser.add_argument("data", type=Path, help="holds summarize/ and classify/")
    options = parser.parse_args()
    logging.basicConfig(format="%(message)s")
    logging.getLogger("gistline").setLevel(logging.INFO)
    with TemporaryDirectory() as scratch:
        if options.task == "summarizer":
            model = train_summarizer(options.data, Path(scratch))
        else:
            model = train_classifier(options.data)
    ship(model, options.task)
    score_card(options.data, options.task)


if __name__ == "__main__":
    main()
