"""The classifiers that the benchmark trains, gistline's and the peers', all with their defaults."""

import json
import random
import resource
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

import gistline
from benchmarks.workspace import DataSet, save_pairs, trained
from gistline_models.cascade import Cascade
from gistline_models.classifier import Classifier
from gistline_service.registry import Entry, entries
from gistline_training.examples import Example, as_cases, as_examples, split_off_dev
from gistline_training.language import is_english
from gistline_training.origins import ENGLISH_ENCODER, MULTILINGUAL_ENCODER

SETS = ["banking77", "trec6", "sst2", "ag_news", "clinc150", "bbc_news", "sms_spam", "thucnews_zh"]
MINILM = "MiniLM int8"
PEERS = {MINILM: "minilm", "fastText": "fast_text", "TF-IDF": "tfidf", "model2vec": "static"}
SHOTS = 10

Labeller = Callable[[Sequence[str]], list[str]]


@dataclass(frozen=True)
class Run:
    """A training file: a whole set's, or the rows that `choose` takes from it."""

    data: DataSet
    work: Path
    variant: str = ""
    choose: Callable[[list[Example]], list[Example]] | None = None

    @classmethod
    def on(cls, root: Path, work: Path, name: str) -> "Run":
        name, _, variant = name.partition("-")
        return cls(DataSet(root, "classifier", name), work, variant, VARIANTS.get(variant))

    @property
    def name(self) -> str:
        return "-".join(filter(None, [self.data.name, self.variant]))

    def examples(self, split: str) -> list[Example]:
        return (self.choose or list)(self.data.examples(split))

    def file(self, split: str) -> Path:
        if self.choose is None:
            return self.data.file(split)
        return save_pairs(self.examples(split), self.work / f"{self.name}-{split}.jsonl", "label")

    def entry(self) -> Entry:
        if not entries(self.name):
            dev = ["--dev", self.file("dev")] if self.data.file("dev").exists() else []
            trained("classifier", self.name, self.file("train"), *dev)
            # The largest of all the runs so far, and so this one's own only if it came first.
            peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024
            (self.work / f"{self.name}-peak-bytes").write_text(str(peak))
        return entries(self.name)[-1]

    def peak_bytes(self) -> int:
        return int((self.work / f"{self.name}-peak-bytes").read_text())

    def model(self) -> Classifier:
        return gistline.load(self.entry().folder)

    def peer(self, module: str) -> Labeller:
        """Trains it unless an earlier run did, with the held-out rows that gistline has."""
        peer, folder = import_module(f"benchmarks.label_peers.{module}"), self._folder(module)
        rows = self.examples("train")
        labels = sorted({row.target for row in rows})
        if not (folder / "seconds").exists():
            folder.mkdir(parents=True, exist_ok=True)
            english = is_english([row.text for row in rows])
            if self.data.file("dev").exists():
                dev = self.examples("dev")
            else:
                rows, dev = map(as_examples, split_off_dev(as_cases(rows), "classifier", seed=0))
            started = time.perf_counter()
            encoder = ENGLISH_ENCODER if english else MULTILINGUAL_ENCODER
            peer.train(folder, encoder, labels, rows, dev)
            (folder / "seconds").write_text(json.dumps(time.perf_counter() - started))
        return peer.load(folder, labels)

    def peer_seconds(self, module: str) -> float:
        return float((self._folder(module) / "seconds").read_text())

    def _folder(self, module: str) -> Path:
        return self.work / f"{module}-{self.name}"

    def contenders(self) -> dict[str, Labeller]:
        model = self.model()
        ours = {"cascade": labeller(model), "fast": labeller(student_alone(model))}
        return ours | {name: self.peer(module) for name, module in PEERS.items()}


def labeller(model: Classifier) -> Labeller:
    def label(texts: Sequence[str]) -> list[str]:
        model.reader.forget()  # or each turn would gain from the last one's words
        return [result.label for result in model.classify(texts)]

    return label


def student_alone(model: Classifier) -> Classifier:
    """Gives the labels of `--preset fast`, which trains the same student."""
    calibration = model.cascade.calibration.model_copy(update={"hand_over": None})
    cascade = Cascade(model.cascade.tiers[:1], calibration)
    return Classifier(model.name, model.reader, model.labels, cascade)


def _by_label(rows: list[Example]) -> list[list[Example]]:
    groups = defaultdict(list)
    for row in random.Random(0).sample(rows, len(rows)):
        groups[row.target].append(row)
    return sorted(groups.values(), key=len)


def _few(rows: list[Example]) -> list[Example]:
    return [row for group in _by_label(rows) for row in group[:SHOTS]]


def _lopsided(rows: list[Example]) -> list[Example]:
    rare, common = _by_label(rows)
    return common + rare[: len(common) // 99]


VARIANTS = {
    "few": _few,
    "lopsided": _lopsided,
    "inscope": lambda rows: [row for row in rows if row.target != "oos"],
}
