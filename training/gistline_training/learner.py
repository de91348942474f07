"""What the Lightning modules share: batches, the optimizer, and the way out to ONNX."""

import random
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from itertools import count, islice
from typing import Generic

import torch
from pytorch_lightning import LightningModule
from torch import Tensor, nn

from gistline_models.batching import Arrays
from gistline_models.config import TrainingConfig
from gistline_training.examples import Row
from gistline_training.stages import Stage

# Long texts get smaller batches, which bounds memory.
PIECES_PER_ROW = 128
EPOCHS_TIMES_ROOT_PIECES, FEWEST_EPOCHS, MOST_EPOCHS = 1500, 2, 8

Report = Callable[[str], None]


class Learner(LightningModule, ABC, Generic[Row]):
    network: nn.Module
    dev_metric: str
    checkpoint_name: str
    may_use_bf16 = True  # it pays only for large products
    progress = 0.0  # the share of the run that is done

    def __init__(self, training: TrainingConfig, lengths: Sequence[int]) -> None:
        super().__init__()
        self.recipe = training
        self.lengths = lengths

    @abstractmethod
    def collate(self, rows: list[int], rng: random.Random) -> Arrays: ...

    @abstractmethod
    def loss(self, batch: dict[str, Tensor]) -> Tensor: ...

    def stages(self) -> dict[str, Stage]:
        """The network as the graphs that the runtime calls, by file name."""
        return {}

    def dev_score(self, dev: Sequence[Row]) -> float:
        """Ranks checkpoints, where a run has held-out rows: higher is better."""
        raise NotImplementedError

    def rate_factor(self, passes: float) -> float:
        """Scales the learning rates, for a run that looks set to make so many passes."""
        return 1.0

    def peak_rate(self, name: str) -> float:
        """Of the parameter with this name."""
        return self.recipe.encoder_rate if name.startswith("encoder.") else self.recipe.head_rate

    def epochs(self) -> int:
        """Unless the config says, more text takes fewer passes: 4 for 10,000 short rows."""
        usual = round(EPOCHS_TIMES_ROOT_PIECES / sum(self.lengths) ** 0.5)
        return self.recipe.epochs or min(max(usual, FEWEST_EPOCHS), MOST_EPOCHS)

    def epoch(self, rng: random.Random) -> list[list[int]]:
        """Shuffled batches of texts of similar length, so that little time goes to padding."""
        size = self.recipe.batch_size
        rows = sorted(
            range(len(self.lengths)), key=lambda row: self.lengths[row] + 6 * rng.random()
        )
        batches: list[list[int]] = [[]]
        for row in rows:
            if len(batches[-1]) >= min(size, size * PIECES_PER_ROW / self.lengths[row]):
                batches.append([])
            batches[-1].append(row)
        rng.shuffle(batches)
        return batches

    def batches(
        self, seed: int, done: int = 0, rank: int = 0, processes: int = 1
    ) -> Iterator[dict[str, Tensor]]:
        """Without end, after the first `done`. Processes divide each batch among them."""
        order = random.Random(seed)
        # All must draw the same order, however much each draws for its own rows.
        own = order if processes == 1 else random.Random(seed + 1 + rank)
        epochs = (rows for _ in count() for rows in self.epoch(order))
        made = (self.collate(rows[rank::processes] or rows[:1], own) for rows in epochs)
        for arrays in islice(made, done, None):
            yield {name: torch.from_numpy(array) for name, array in arrays.items()}

    def trained_weights(self) -> dict[str, Tensor]:
        """A copy of those that are not frozen."""
        trained = (named for named in self.network.named_parameters() if named[1].requires_grad)
        return {name: weight.detach().to("cpu", copy=True) for name, weight in trained}

    def training_step(self, batch: dict[str, Tensor]) -> Tensor:
        return self.loss(batch)

    def configure_optimizers(self) -> torch.optim.Optimizer:
        groups: dict[tuple[float, float], list[Tensor]] = {}
        for name, parameter in self.network.named_parameters():
            if parameter.requires_grad:
                decay = self.recipe.weight_decay if parameter.dim() > 1 else 0.0
                groups.setdefault((self.peak_rate(name), decay), []).append(parameter)
        return torch.optim.AdamW(
            [
                {"params": parameters, "peak_rate": rate, "weight_decay": decay}
                for (rate, decay), parameters in groups.items()
            ],
            betas=(0.9, 0.98),
            fused=True,
        )

    def on_before_optimizer_step(self, optimizer: torch.optim.Optimizer) -> None:
        # Lightning refuses to clip for a fused optimizer, in case the loss is scaled. Ours is not.
        nn.utils.clip_grad_norm_(self.network.parameters(), 1.0, foreach=True)
