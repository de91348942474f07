"""The Lightning modules of N-to-1 attention classifiers: from scratch, or on a BERT."""

import torch
from torch import nn

from gistline_models.config import ClassifierConfig
from gistline_models.networks.assembly import classifier_from
from gistline_models.networks.classifier import AttentionClassifier
from gistline_models.tiers import ENCODER, kinds_in
from gistline_training.examples import label_key
from gistline_training.hardware import has_native_bf16
from gistline_training.label_learner import LabelLearner
from gistline_training.labelled import Labelled
from gistline_training.minimize import minimize
from gistline_training.origins import BertOrigin, Origin

HEAD_SAMPLE_PIECES = 30_000
# A head that starts too sure leaves the encoder nothing to learn.
HEAD_PENALTY = 0.1


def _inherit(network: nn.Module, origin: Origin, labels: list[str]) -> None:
    old = {label_key(label): row for row, label in enumerate(origin.outputs)}
    rows = {row: old[key] for row, key in enumerate(map(label_key, labels)) if key in old}
    origin.lend(network, ["output.weight", "output.bias"], rows)


class ScratchClassifierLearner(LabelLearner):
    checkpoint_name, may_use_bf16 = "encoder", False

    def __init__(self, config: ClassifierConfig, origin: Origin, data: Labelled) -> None:
        [self.kind] = kinds_in(config)
        super().__init__(config.training, data, data.passages)
        self.network = classifier_from(config, len(data.reader), len(data.labels))
        _inherit(self.network, origin, data.labels)


class ClassifierLearner(LabelLearner):
    kind, checkpoint_name = ENCODER, "encoder"

    def __init__(self, config: ClassifierConfig, origin: BertOrigin, data: Labelled) -> None:
        super().__init__(config.training, data, data.passages)
        self.network = AttentionClassifier(origin.encoder, len(data.labels), config.encoder.dropout)
        for weight in self.network.output.parameters():
            nn.init.zeros_(weight)
        _inherit(self.network, origin, data.labels)
        self._fit_head()

    def _fit_head(self) -> None:
        """On the encoder as it is, since a random head's gradients would damage the encoder."""
        rows = self.data.balanced_sample(HEAD_SAMPLE_PIECES)
        self.network.eval()
        with torch.autocast("cpu", enabled=has_native_bf16(gpu=False)):
            views = self.in_torch().embed(self.passages.take(rows), 1).states
        states = torch.from_numpy(views[:, -1])
        self.network.train()
        head, targets = self.network.output, torch.from_numpy(self.data.truth(rows.tolist()))
        start = head.weight.detach().clone()
        penalty = HEAD_PENALTY * states.square().sum(dim=1).mean() / len(rows)
        minimize(
            lambda: (
                self.label_loss(head(states), targets)
                + penalty * (head.weight - start).square().sum()
            ),
            list(head.parameters()),
        )
