"""The Lightning module of the N-to-1 attention classifier."""

import random
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np
from torch import Tensor
from torch.nn import functional

from gistline_models.batching import Arrays, piece_arrays
from gistline_models.classifier import Classifier
from gistline_models.config import ClassifierConfig
from gistline_models.graphs import Graph
from gistline_models.manifest import CLASSIFY_GRAPH
from gistline_models.networks.classifier import AttentionClassifier
from gistline_models.pieces import PieceReader
from gistline_training.examples import Example, label_key
from gistline_training.learner import Learner, Report
from gistline_training.origins import Origin
from gistline_training.stages import Stage, classifier_stages


class ClassifierLearner(Learner):
    network: AttentionClassifier
    dev_metric = "mean chance of the right label"

    def __init__(
        self, config: ClassifierConfig, origin: Origin, examples: Sequence[Example]
    ) -> None:
        self.reader = PieceReader(origin.tokenizer_file, config.encoder.window)
        self.readings = self.reader.read([example.text for example in examples])
        super().__init__(config.training, [len(reading.pieces) for reading in self.readings])
        self.labels = sorted({example.target for example in examples})
        indices = {label: index for index, label in enumerate(self.labels)}
        self.targets = np.array([indices[example.target] for example in examples])
        self.network = AttentionClassifier(origin.encoder, len(self.labels), config.encoder.dropout)
        old = {label_key(label): row for row, label in enumerate(origin.outputs)}
        rows = {row: old[key] for row, key in enumerate(map(label_key, self.labels)) if key in old}
        origin.lend(self.network, ["output.weight", "output.bias"], rows)

    def collate(self, rows: list[int], rng: random.Random) -> Arrays:
        return piece_arrays([self.readings[row] for row in rows]) | {"labels": self.targets[rows]}

    def loss(self, batch: dict[str, Tensor]) -> Tensor:
        logits = self.network(batch["pieces"], batch["piece_mask"])
        return functional.cross_entropy(logits, batch["labels"])

    def stages(self) -> dict[str, Stage]:
        return classifier_stages(self.network)

    def runtime(self, graphs: dict[str, Graph], threads: int | None) -> Classifier:
        return Classifier("training", self.reader, self.labels, graphs[CLASSIFY_GRAPH], threads)

    def dev_score(self, dev: Sequence[Example]) -> float:
        # On a few hundred rows, this is far steadier than accuracy.
        results = self.in_torch().classify([row.text for row in dev], top_k=len(self.labels))
        spelling = {label_key(label): label for label in self.labels}
        return 100 * fmean(
            result.scores.get(spelling.get(label_key(row.target)), 0.0)
            for result, row in zip(results, dev, strict=True)
        )

    def finish(
        self, folder: Path, graphs: dict[str, Graph], dev: Sequence[Example], report: Report
    ) -> dict[str, Any]:
        return {"labels": self.labels}
