"""N-to-1 classifiers: a state for each piece, attention pooling over all windows, one answer."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from gistline_models.config import StudentConfig
from gistline_models.networks.encoder import MASKED, Dropout, Encoder

PAIR_HASH, HASHED_DIM = 40_503, 16


class Pooling(nn.Module):
    """What every classifier ends in. A subclass gives the states."""

    def __init__(self, dim: int, labels: int, dropout: float) -> None:
        super().__init__()
        self.attention = nn.Linear(dim, 1, bias=False)
        # Starts as the mean, which is how sentence encoders were pretrained.
        nn.init.zeros_(self.attention.weight)
        self.dropout = Dropout(dropout)
        self.output = nn.Linear(dim, labels)

    def read(self, pieces: Tensor, piece_mask: Tensor) -> list[Tensor]:
        """[window, piece] to views [window, piece, dim], of which the last gives the label."""
        raise NotImplementedError

    def forward(self, pieces: Tensor, piece_mask: Tensor) -> dict[str, Tensor]:
        """From [text, window, piece]."""
        views = self.read(pieces.flatten(0, 1), piece_mask.flatten(0, 1))
        *earlier, states = (view.reshape(pieces.shape[0], -1, view.shape[2]) for view in views)
        real = piece_mask.flatten(1)[:, None]
        scores = torch.where(real, self.attention(states).mT, MASKED)
        pooled = scores.softmax(-1) @ states  # [text, 1, dim]
        sums = [real.to(view.dtype) @ view for view in earlier]
        return {
            "logits": self.output(self.dropout(pooled))[:, 0],  # [text, label]
            "states": torch.cat([*sums, pooled], dim=1),  # [text, view, dim]
            "log_attention": scores.logsumexp(-1)[:, 0],  # [text], before the softmax
        }


class AttentionClassifier(Pooling):
    def __init__(self, encoder: Encoder, labels: int, dropout: float) -> None:
        super().__init__(encoder.dim, labels, dropout)
        self.encoder = encoder

    def read(self, pieces: Tensor, piece_mask: Tensor) -> list[Tensor]:
        # Fine-tuning on a few labels makes the last layer forget the topic. The middle keeps it.
        layers = self.encoder.after_each_layer(pieces, piece_mask)
        return [layers[(len(layers) - 1) // 2], layers[-1]]


class Student(Pooling):
    """Fixed vectors of pieces, learned ones of hashed pieces and pairs, and one convolution."""

    def __init__(self, vectors: Tensor, labels: int, config: StudentConfig) -> None:
        super().__init__(config.dim, labels, config.dropout)
        self.pieces = nn.Embedding.from_pretrained(vectors)
        self.hashed = nn.Embedding(config.buckets, HASHED_DIM)
        nn.init.zeros_(self.hashed.weight)
        # A convolution of width 3, as one product that int8 can run.
        self.convolve = nn.Linear(vectors.shape[1] + 2 * HASHED_DIM, 3 * config.dim)

    def read(self, pieces: Tensor, piece_mask: Tensor) -> list[Tensor]:
        pairs = functional.pad(pieces[:, :-1], (1, 0)) * PAIR_HASH + pieces
        hashed = self.hashed(torch.stack([pieces, pairs], dim=2) % self.hashed.num_embeddings)
        inputs = self.dropout(torch.cat([self.pieces(pieces), hashed.flatten(2)], dim=2))
        before, own, after = self.convolve(inputs).chunk(3, dim=2)
        before = functional.pad(before[:, :-1], (0, 0, 1, 0))
        after = functional.pad(after[:, 1:] * piece_mask[:, 1:, None], (0, 0, 0, 1))
        return [functional.relu(before + own + after)]
