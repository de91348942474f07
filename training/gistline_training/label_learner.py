"""What the Lightning modules of a classifier's tiers share: targets, the loss, the dev score."""

import random
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from gistline_models.batching import Arrays
from gistline_models.cascade import chances_from
from gistline_models.config import TrainingConfig
from gistline_models.networks.classifier import Pooling
from gistline_models.passages import Floats, Passages
from gistline_models.tiers import Tier, TierKind
from gistline_training.examples import Case
from gistline_training.label_metrics import mean_average_precision
from gistline_training.labelled import Labelled
from gistline_training.learner import Learner
from gistline_training.stages import Stage, label_stage


class LabelLearner(Learner[Case]):
    network: Pooling
    kind: TierKind
    offsets: Tensor

    def __init__(self, training: TrainingConfig, data: Labelled, passages: Passages) -> None:
        super().__init__(training, (passages.lengths + 2).tolist())
        self.data, self.passages = data, passages
        self.windows = data.windows(self.kind)
        self.dev_metric = (
            "mean average precision" if data.multi_label else "mean chance of the right label"
        )
        offsets = np.log(data.rarity if data.multi_label else 1 / data.rarity)
        self.register_buffer("offsets", torch.tensor(offsets).float(), persistent=False)

    def targets(self, rows: list[int]) -> Floats:
        return self.data.truth(rows)

    def collate(self, rows: list[int], rng: random.Random) -> Arrays:
        return self.windows.arrays(self.passages.take(rows)) | {"targets": self.targets(rows)}

    def loss(self, batch: dict[str, Tensor]) -> Tensor:
        logits = self.network(batch["pieces"], batch["piece_mask"])["logits"]
        return self.label_loss(logits.float(), batch["targets"])

    def label_loss(self, logits: Tensor, targets: Tensor) -> Tensor:
        """Rare labels count for more: by logit adjustment (Menon et al. 2021), or by weight."""
        if not self.data.multi_label:
            return functional.cross_entropy(logits + self.offsets, targets)
        # The offset takes up the shift that the weight causes, so the logits stay true odds.
        losses = functional.binary_cross_entropy_with_logits(
            logits + self.offsets, targets, pos_weight=self.offsets.exp(), reduction="none"
        )
        return losses.sum(dim=1).mean()

    def stages(self) -> dict[str, Stage]:
        return {self.kind.graph_file: label_stage(self.network)}

    def in_torch(self) -> Tier:
        return Tier(self.kind, label_stage(self.network).run, self.windows)

    def dev_score(self, dev: Sequence[Case]) -> float:
        held_out = self.data.other(dev)
        logits, truth = self.in_torch().consult(held_out.passages, 1).logits, held_out.truth()
        if self.data.multi_label:
            return mean_average_precision(logits, truth)
        # On a few hundred rows, this is far steadier than accuracy.
        return 100 * float((chances_from(logits, multi_label=False) * truth).sum(axis=1).mean())
