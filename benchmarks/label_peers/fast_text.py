"""fastText, with the better on dev of its autotune and its tutorial's settings."""

import random
import re
from pathlib import Path

import fasttext

from benchmarks.classifier_runs import Labeller
from gistline_models.batching import usable_cores
from gistline_models.words import UNSPACED
from gistline_training.examples import Example

AUTOTUNE_SECONDS = 40
PREFIX = "__label__"
_TOKEN = re.compile(f"[^\\W{UNSPACED}]+|\\S")


def spaced(text: str) -> str:
    return " ".join(_TOKEN.findall(text.lower()))


def train(
    folder: Path, encoder: str, labels: list[str], rows: list[Example], dev: list[Example]
) -> None:
    files = str(folder / "train.txt"), str(folder / "dev.txt")
    for file, examples in zip(files, (rows, dev), strict=True):
        lines = [f"{PREFIX}{labels.index(label)} {spaced(text)}\n" for text, label in examples]
        # It reads in order, and some files are sorted by label.
        random.Random(0).shuffle(lines)
        Path(file).write_text("".join(lines), encoding="utf-8")
    common = {"input": files[0], "thread": usable_cores(), "verbose": 0}
    models = [
        fasttext.train_supervised(
            **common, autotuneValidationFile=files[1], autotuneDuration=AUTOTUNE_SECONDS
        ),
        fasttext.train_supervised(**common, epoch=25, lr=1.0, wordNgrams=2, bucket=200_000),
    ]
    max(models, key=lambda model: model.test(files[1])[1]).save_model(str(folder / "model.bin"))


def load(folder: Path, labels: list[str]) -> Labeller:
    model = fasttext.load_model(str(folder / "model.bin"))
    named = {f"{PREFIX}{place}": label for place, label in enumerate(labels)}
    return lambda texts: [named[top] for [top] in model.predict(list(map(spaced, texts)))[0]]
