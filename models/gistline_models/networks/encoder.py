"""BERT (Devlin et al. 2019), with queries, keys and values in one product."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from gistline_models.config import EncoderShape

Tensors = dict[str, Tensor]

# Far enough below any score to give a weight of exactly zero, and finite in half precision.
MASKED = -1e4


def padding_of(mask: Tensor) -> Tensor:
    """[text, position] to what is added to its scores: [text, 1, position]."""
    return torch.where(mask, 0.0, MASKED)[:, None]


class Dropout(nn.Module):
    """Draws a byte for each element. On a CPU, torch's dropout takes a fifth of a training step."""

    def __init__(self, share: float) -> None:
        super().__init__()
        self.dropped = round(share * 256)

    def forward(self, values: Tensor) -> Tensor:
        if not (self.training and self.dropped):
            return values
        noise = torch.empty(values.numel() // 8 + 1, dtype=torch.int64, device=values.device)
        noise = noise.random_(-(2**63), None).view(torch.uint8)[: values.numel()]
        kept = (noise >= self.dropped).view(values.shape).to(values.dtype)
        return values * kept.mul_(256 / (256 - self.dropped))


class Layer(nn.Module):
    def __init__(self, dim: int, inner: int, heads: int, epsilon: float, dropout: float) -> None:
        super().__init__()
        self.heads = heads
        self.head_dim = dim // self.heads
        self.attend = nn.Linear(dim, 3 * dim)
        self.merge = nn.Linear(dim, dim)
        self.attention_norm = nn.LayerNorm(dim, epsilon)
        self.expand = nn.Linear(dim, inner)
        self.contract = nn.Linear(inner, dim)
        self.output_norm = nn.LayerNorm(dim, epsilon)
        self.dropout = Dropout(dropout)

    def forward(self, states: Tensor, padding: Tensor) -> Tensor:
        queries, keys, values = (
            part.unflatten(2, (self.heads, self.head_dim)).transpose(1, 2)
            for part in self.attend(states).chunk(3, dim=2)
        )  # each [text, head, piece, head_dim]
        weights = (queries @ keys.mT * self.head_dim**-0.5 + padding.to(keys.dtype)).softmax(-1)
        context = (weights @ values).transpose(1, 2).flatten(2)
        states = self.attention_norm(states + self.dropout(self.merge(context)))
        update = self.contract(functional.gelu(self.expand(states)))
        return self.output_norm(states + self.dropout(update))


class Encoder(nn.Module):
    def __init__(self, shape: EncoderShape, dropout: float) -> None:
        super().__init__()
        self.dim = shape.hidden_size
        # Frozen: a few thousand rows would move the pieces that they hold away from the rest.
        self.pieces = nn.Embedding(shape.vocab_size, self.dim).requires_grad_(False)
        self.positions = nn.Embedding(shape.max_position_embeddings, self.dim)
        self.norm = nn.LayerNorm(self.dim, shape.layer_norm_eps)
        self.dropout = Dropout(dropout)
        sizes = self.dim, shape.intermediate_size, shape.num_attention_heads, shape.layer_norm_eps
        self.layers = nn.ModuleList(Layer(*sizes, dropout) for _ in range(shape.num_hidden_layers))

    def forward(self, pieces: Tensor, piece_mask: Tensor) -> Tensor:
        """[text, piece] to [text, piece, dim]."""
        return self.after_each_layer(pieces, piece_mask)[-1]

    def after_each_layer(self, pieces: Tensor, piece_mask: Tensor) -> list[Tensor]:
        states = self.pieces(pieces) + self.positions.weight[: pieces.shape[1]]
        states = self.dropout(self.norm(states))
        padding = padding_of(piece_mask)[:, None]
        return [states := layer(states, padding) for layer in self.layers]
