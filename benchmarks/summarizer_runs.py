"""What each summarizer is trained on, for how long, and with which settings."""

import json
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from statistics import fmean

from benchmarks import t5_peer
from benchmarks.t5_peer import Recipe, Settings, T5Summarizer
from benchmarks.workspace import DataSet, save_pairs, trained
from gistline_models.facts import unsupported
from gistline_service.registry import Entry
from gistline_training.metrics import rouge
from gistline_training.origins import ENGLISH_ENCODER

LENGTH_PENALTIES, LEAST_PIECES = (1.0, 2.0), (1, 12)
PEER_DEV_CHARACTERS = 200_000


@dataclass(frozen=True)
class Run:
    name: str
    data: str
    minutes: int
    peers: tuple[Recipe, ...] = ()
    pairs: int | None = None
    with_dev: bool = True
    drops_unsupported: bool = False
    in_starter: bool = False  # the starter has seen this data, so the run may not start from it

    def data_set(self, root: Path) -> DataSet:
        return DataSet(root, "summarizer", self.data)

    def ours(self, root: Path, work: Path) -> Entry:
        data = self.data_set(root)
        file = data.file("train")
        if self.pairs:
            pairs = data.examples("train")[: self.pairs]
            if self.drops_unsupported:
                pairs = [pair for pair in pairs if not unsupported(pair.target, pair.text, True)]
            file = save_pairs(pairs, work / f"{self.name}.jsonl")
        options: list[str | Path] = ["--minutes", str(self.minutes)]
        options += ["--dev", data.file("dev")] * self.with_dev
        options += ["--encoder", ENGLISH_ENCODER] * self.in_starter
        return trained("summarizer", self.name, file, *options)

    def t5(self, root: Path, work: Path) -> tuple[Path, Settings]:
        """Trains the peer by each recipe, and picks one and its length settings on dev."""
        data = self.data_set(root)
        folders = [work / f"t5-{self.name}-{'-'.join(map(str, recipe))}" for recipe in self.peers]
        for folder, recipe in zip(folders, self.peers, strict=True):
            if not folder.exists():
                t5_peer.train(data.examples("train")[: self.pairs], recipe, folder)
        dev = data.examples("dev")
        stride = 1 + sum(len(text) for text, _ in dev) // PEER_DEV_CHARACTERS
        texts, references = zip(*dev[::stride], strict=True)

        def dev_score(choice: tuple[Path, Settings]) -> float:
            folder, settings = choice
            kept = folder / f"dev-{settings.length_penalty}-{settings.min_pieces}.json"
            if not kept.exists():
                summaries = T5Summarizer(folder, settings).summarize(texts)
                kept.write_text(json.dumps(rouge(summaries, references)))
            return fmean(json.loads(kept.read_text()).values())

        lengths = [Settings(4, *pair) for pair in product(LENGTH_PENALTIES, LEAST_PIECES)]
        return max(product(folders, lengths), key=dev_score)


GIGAWORD = Run(
    "gigaword",
    "gigaword",
    20,
    # Dropout takes a fifth of a step. Without it, stopping early can be better.
    (
        Recipe(20, 7e-4, 32, 0.0),
        Recipe(10, 1e-3, 32, 0.0),
        Recipe(10, 4e-4, 32, 0.0),
    ),
)
OTHERS = [
    Run("gigaword-500", "gigaword", 2, (Recipe(2, 3e-4, 16, 0.1),), pairs=500),
    Run("gigaword-500-supported", "gigaword", 2, pairs=500, drops_unsupported=True),
    Run("arxiv", "arxiv", 5, (Recipe(5, 5e-4, 8, 0.0),), in_starter=True),
    Run("google_compression", "google_compression", 8, in_starter=True),
    Run("csl_zh", "csl_zh", 5, with_dev=False),
]
