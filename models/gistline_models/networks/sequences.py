"""Encoders that train from scratch, and give a state for each word."""

import torch
from torch import Tensor, nn

from gistline_models import parts
from gistline_models.networks.cells import Scan
from gistline_models.networks.encoder import Dropout, Layer, padding_of
from gistline_models.pieces import RARE_PIECE

WORD_SPREAD = 0.3  # of a word vector's elements at the start


class WordEncoder(nn.Module):
    def __init__(self, config: parts.ScratchEncoder, pieces: int) -> None:
        super().__init__()
        self.dim, self.word_dropout = config.dim, config.word_dropout
        self.pieces = nn.Embedding(pieces, config.word_dim)
        nn.init.normal_(self.pieces.weight, std=WORD_SPREAD)
        self.dropout = Dropout(config.dropout)

    def embed(self, pieces: Tensor, mask: Tensor) -> Tensor:
        """[text, position] to [text, position, word_dim], with zeros for padding."""
        if self.training:  # so that it learns to read around words that it does not know
            hidden = torch.rand(pieces.shape, device=pieces.device) < self.word_dropout
            pieces = pieces.masked_fill(hidden, RARE_PIECE)
        return self.dropout(self.pieces(pieces)) * mask[:, :, None]


def pick(states: Tensor, places: Tensor) -> Tensor:
    """[text, position, dim] at `places` [text, any]."""
    texts, width, dim = states.shape
    starts = torch.arange(texts, device=states.device)[:, None] * width
    return nn.functional.embedding(starts + places, states.reshape(-1, dim))


def mean_of(states: Tensor, mask: Tensor) -> Tensor:
    """[text, position, dim] to [text, 1, dim]."""
    return padding_of(mask).softmax(-1) @ states


def max_of(states: Tensor, mask: Tensor) -> Tensor:
    return (states + padding_of(mask).mT).amax(1, keepdim=True)


def _last_places(mask: Tensor) -> Tensor:
    return (mask.long().sum(1, keepdim=True) - 1).clamp(min=0)


class Recurrence(nn.Module):
    """Layers of scans, in one direction or both. Padding follows the words in each."""

    def __init__(self, config: parts.Recurring, inputs: int) -> None:
        super().__init__()
        ways = 1 + config.bidirectional
        sizes = [(config.dim if n else inputs, config.dim // ways) for n in range(config.layers)]
        self.forwards = nn.ModuleList(Scan(config.cell, *size) for size in sizes)
        self.backwards = nn.ModuleList(Scan(config.cell, *size) for size in sizes * (ways - 1))
        self.dropout = Dropout(config.dropout)

    def forward(self, states: Tensor, mask: Tensor) -> Tensor:
        places = torch.arange(mask.shape[1], device=mask.device)
        mirrored = (_last_places(mask) - places).clamp(min=0)
        for layer, scan in enumerate(self.forwards):
            inputs = self.dropout(states) if layer else states
            states = scan(inputs)
            if self.backwards:
                backward = self.backwards[layer](pick(inputs, mirrored))
                states = torch.cat([states, pick(backward, mirrored)], dim=2)
        return states


class SequenceEncoder(WordEncoder):
    """Calling it takes pieces and their mask [text, position] to [text, position, dim]."""

    def last(self, states: Tensor, mask: Tensor) -> Tensor:
        """[text, 1, dim]"""
        return pick(states, _last_places(mask))


class RecurrentEncoder(SequenceEncoder):
    def __init__(self, config: parts.Recurring, pieces: int) -> None:
        super().__init__(config, pieces)
        self.recur = Recurrence(config, config.word_dim)

    def forward(self, pieces: Tensor, mask: Tensor) -> Tensor:
        return self.recur(self.embed(pieces, mask), mask)

    def last(self, states: Tensor, mask: Tensor) -> Tensor:
        """Each direction's own: the backward one ends at the first word."""
        ending, half = super().last(states, mask), self.dim // 2
        if not self.recur.backwards:
            return ending
        return torch.cat([ending[:, :, :half], states[:, :1, half:]], dim=2)


class SelfAttentionEncoder(SequenceEncoder):
    """Vaswani et al. 2017, with fixed sinusoids for positions."""

    def __init__(self, config: parts.SelfAttentionEncoder, pieces: int) -> None:
        super().__init__(config, pieces)
        dim = config.dim
        self.project = nn.Linear(config.word_dim, dim)
        self.norm = nn.LayerNorm(dim)
        self.layers = nn.ModuleList(
            Layer(dim, 2 * dim, config.heads, self.norm.eps, config.dropout)
            for _ in range(config.layers)
        )

    def forward(self, pieces: Tensor, mask: Tensor) -> Tensor:
        places = torch.arange(pieces.shape[1], device=pieces.device).float()
        columns = torch.arange(self.dim, device=pieces.device)
        angles = places[:, None] * 10_000 ** (columns // 2 * (-2 / self.dim))
        waves = (angles + columns % 2 * (torch.pi / 2)).sin()
        states = self.norm(self.project(self.embed(pieces, mask))) + waves
        for layer in self.layers:
            states = layer(states, padding_of(mask)[:, None])
        return states


class HierarchicalEncoder(RecurrentEncoder):
    """Words, then sentences (Li, Luong and Jurafsky 2015), pooled as in Yang et al. 2016."""

    def __init__(self, config: parts.HierarchicalEncoder, pieces: int) -> None:
        super().__init__(config, pieces)
        self.weigh_words = nn.Linear(config.dim, 1, bias=False)
        self.recur_sentences = Recurrence(config, config.dim)

    def forward(self, pieces: Tensor, mask: Tensor) -> Tensor:
        """[text, sentence, word] to [text, sentence, dim]."""
        real = mask.flatten(0, 1)
        words = super().forward(pieces.flatten(0, 1), real)
        weights = (self.weigh_words(words).mT + padding_of(real)).softmax(-1)
        sentences = (weights @ words).reshape(pieces.shape[0], -1, self.dim)
        return sentences + self.recur_sentences(self.dropout(sentences), mask[:, :, 0])


def sequence_encoder(config: parts.SequenceEncoder, pieces: int) -> SequenceEncoder:
    if isinstance(config, parts.RecurrentEncoder):
        return RecurrentEncoder(config, pieces)
    return SelfAttentionEncoder(config, pieces)
