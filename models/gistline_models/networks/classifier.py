"""N-to-1 classifiers: a state for each piece, attention pooling over all windows, one answer."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from gistline_models.config import StudentConfig
from gistline_models.networks.encoder import MASKED, Dropout, Encoder, Tensors
from gistline_models.networks.sequences import SequenceEncoder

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

    def forward(self, pieces: Tensor, piece_mask: Tensor) -> Tensors:
        """From [text, window, piece]."""
        views = self.read(pieces.flatten(0, 1), piece_mask.flatten(0, 1))
        whole = [view.reshape(pieces.shape[0], -1, view.shape[2]) for view in views]
        return self.pool(whole, piece_mask.flatten(1))[0]

    def pool(self, views: list[Tensor], mask: Tensor) -> tuple[Tensors, Tensor]:
        """The answer, and the weight of each position."""
        *earlier, states = views
        real = mask[:, None]
        scores = torch.where(real, self.attention(states).mT, MASKED)
        weights = scores.softmax(-1)
        pooled = weights @ states  # [text, 1, dim]
        sums = [real.to(view.dtype) @ view for view in earlier]
        return {
            "logits": self.output(self.dropout(pooled))[:, 0],  # [text, label]
            "states": torch.cat([*sums, pooled], dim=1),  # [text, view, dim]
            "log_attention": scores.logsumexp(-1)[:, 0],  # [text], before the softmax
        }, weights[:, 0]


class AttentionClassifier(Pooling):
    def __init__(self, encoder: Encoder, labels: int, dropout: float) -> None:
        super().__init__(encoder.dim, labels, dropout)
        self.encoder = encoder

    def read(self, pieces: Tensor, piece_mask: Tensor) -> list[Tensor]:
        # Fine-tuning on a few labels makes the last layer forget the topic. The middle keeps it.
        layers = self.encoder.after_each_layer(pieces, piece_mask)
        return [layers[(len(layers) - 1) // 2], layers[-1]]


class WordClassifier(Pooling):
    def __init__(self, encoder: SequenceEncoder, labels: int, dropout: float, last: bool) -> None:
        super().__init__(encoder.dim, labels, dropout)
        self.encoder, self.last = encoder, last

    def read(self, pieces: Tensor, piece_mask: Tensor) -> list[Tensor]:
        states = self.encoder(pieces, piece_mask)
        # With the last state in every place, attention is left only the windows to weigh.
        return [self.encoder.last(states, piece_mask).expand_as(states) if self.last else states]


class SentenceClassifier(Pooling):
    """Each window is a sentence, and its encoder gives one state for each."""

    def __init__(self, encoder: SequenceEncoder, labels: int, dropout: float) -> None:
        super().__init__(encoder.dim, labels, dropout)
        self.encoder = encoder

    def forward(self, pieces: Tensor, piece_mask: Tensor) -> Tensors:
        answer, weights = self.pool([self.encoder(pieces, piece_mask)], piece_mask[:, :, 0])
        return answer | {"sentence_weights": weights}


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
