"""The N-to-1 classifier: encoder states, attention pooling, one label."""

import torch
from torch import Tensor, nn

from gistline_models.networks.encoder import MASKED, Dropout, Encoder


class AttentionClassifier(nn.Module):
    def __init__(self, encoder: Encoder, labels: int, dropout: float) -> None:
        super().__init__()
        self.encoder = encoder
        self.attention = nn.Linear(encoder.dim, 1, bias=False)
        # Starts as the mean, which is how sentence encoders were pretrained.
        nn.init.zeros_(self.attention.weight)
        self.dropout = Dropout(dropout)
        self.output = nn.Linear(encoder.dim, labels)

    def forward(self, pieces: Tensor, piece_mask: Tensor) -> Tensor:
        """[text, piece] to logits [text, label]."""
        states = self.encoder(pieces, piece_mask)
        scores = torch.where(piece_mask[:, None], self.attention(states).mT, MASKED)
        pooled = scores.softmax(-1) @ states  # [text, 1, dim]
        return self.output(self.dropout(pooled))[:, 0]
