"""Attention CBOW (Ling et al. 2015): word vectors from text without labels."""

import math
import random

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from gistline_models.batching import Arrays
from gistline_models.config import TrainingConfig
from gistline_models.networks.encoder import MASKED
from gistline_models.passages import Passages, Windows
from gistline_training.examples import Case
from gistline_training.learner import Learner
from gistline_training.word_tokenizer import MARKERS

STRETCH = 62  # the most words that share a row
# The centres of a batch share these samples, each of which counts for a part of a negative.
NEGATIVES, SHARED_SAMPLES = 10, 128
# As in word2vec: noise is drawn by this power of frequency, and commoner centres count for less.
NOISE_POWER, COMMON_SHARE = 0.75, 1e-3
RECIPE = TrainingConfig(
    epochs=6, min_steps=100, batch_size=64, encoder_rate=0.01, head_rate=0.01, weight_decay=0
)


class AttentionCbow(nn.Module):
    def __init__(self, pieces: int, dim: int, half_width: int, attention: bool) -> None:
        super().__init__()
        self.half_width = half_width
        self.vectors = nn.Embedding(pieces, dim)
        nn.init.normal_(self.vectors.weight, std=0.5 / dim)
        self.centres = nn.Embedding.from_pretrained(torch.zeros(pieces, dim), freeze=False)
        # A weight for each word at each offset, and for each offset. At zero, this is plain CBOW.
        offsets = 2 * half_width + 1
        self.by_word = nn.Embedding.from_pretrained(torch.zeros(pieces, offsets), not attention)
        self.by_offset = nn.Parameter(torch.zeros(offsets), requires_grad=attention)

    def contexts(self, pieces: Tensor, mask: Tensor) -> Tensor:
        """[row, place] to the weighted mean of each place's neighbours: [row, place, dim]."""
        places = torch.arange(pieces.shape[1], device=pieces.device)
        offsets = places[:, None] - places  # [neighbour, centre]
        near = (offsets.abs() <= self.half_width) & (offsets != 0) & mask[:, :, None]
        columns = (offsets + self.half_width).clamp(0, 2 * self.half_width)
        scores = (self.by_word(pieces) + self.by_offset).gather(2, columns.expand_as(near))
        return torch.where(near, scores, MASKED).mT.softmax(-1) @ self.vectors(pieces)


class CbowLearner(Learner[Case]):
    network: AttentionCbow
    noise: Tensor
    importance: Tensor
    may_use_bf16 = False

    def __init__(self, network: AttentionCbow, texts: Passages, markers: tuple[int, int]) -> None:
        rows = [row[row >= len(MARKERS)] for row in texts.rows()]
        cut = (part for row in rows for part in np.array_split(row, len(row) // STRETCH + 1))
        self.passages = Passages.of([part for part in cut if len(part) > 1])
        super().__init__(RECIPE, self.passages.lengths.tolist())
        self.network, self.windows = network, Windows(STRETCH + 2, markers)
        counts = np.bincount(self.passages.pieces, minlength=network.vectors.num_embeddings)
        shares = torch.from_numpy(counts / counts.sum()).float()
        self.register_buffer("noise", shares**NOISE_POWER)
        self.register_buffer("importance", (COMMON_SHARE / shares).sqrt().clamp(max=1))

    def collate(self, rows: list[int], rng: random.Random) -> Arrays:
        return {"pieces": self.windows.arrays(self.passages.take(rows))["pieces"][:, 0, 1:-1]}

    def loss(self, batch: dict[str, Tensor]) -> Tensor:
        real = batch["pieces"] >= len(MARKERS)
        contexts = self.network.contexts(batch["pieces"], real)[real]
        words, centres = batch["pieces"][real], self.network.centres
        noise = centres(torch.multinomial(self.noise, SHARED_SAMPLES, replacement=True))
        odds = -math.log(NEGATIVES)  # or the first steps would go to pointing all vectors one way
        losses = functional.softplus(-(contexts * centres(words)).sum(1) - odds)
        losses = losses + NEGATIVES * functional.softplus(contexts @ noise.T + odds).mean(1)
        return losses @ self.importance[words] / self.importance[words].sum()
