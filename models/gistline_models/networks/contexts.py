"""The encoders of a feed-forward decoder: one vector for a source and the last few words."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from gistline_models import parts
from gistline_models.networks.attention import Global
from gistline_models.networks.encoder import Tensors, padding_of
from gistline_models.networks.sequences import WORD_SPREAD, WordEncoder, max_of, mean_of

Encoded = tuple[Tensor, Tensor | None]  # the vector [text, beam, dim], and the focus if it attends


def neighbours(states: Tensor, before: int, after: int) -> list[Tensor]:
    """[text, position, dim] shifted by each offset, with zeros beyond the ends."""
    padded = functional.pad(states, (0, 0, before, after))
    return [padded[:, k : k - before - after or None] for k in range(before + after + 1)]


class ContextEncoder(WordEncoder):
    attends = False
    joins_hidden = False  # its vector enters the decoder's hidden layer, and not the output layer

    def remember(self, words: Tensor, mask: Tensor) -> Tensors:
        """What can be worked out once for a source. This one gives a plain language model."""
        return {"vector": mask.new_zeros((mask.shape[0], 1, self.dim), dtype=torch.float32)}

    def forward(self, memory: Tensors, context: Tensor, last: Tensor) -> Encoded:
        """`context` [text, beam, words] has vocabulary ids, and `last` any word id."""
        return memory["vector"].expand(-1, context.shape[1], -1), None


class Bag(ContextEncoder):
    def __init__(self, config: parts.BagEncoder, pieces: int) -> None:
        super().__init__(config, pieces)
        self.project = nn.Linear(config.word_dim, config.dim)

    def remember(self, words: Tensor, mask: Tensor) -> Tensors:
        return {"vector": self.project(mean_of(self.embed(words, mask), mask))}


class Convolution(ContextEncoder):
    """Each layer convolves, keeps the greater of each pair of positions, and applies tanh."""

    def __init__(self, config: parts.ConvolutionEncoder, pieces: int) -> None:
        super().__init__(config, pieces)
        self.half_width, width = config.half_width, 2 * config.half_width + 1
        sizes = [config.word_dim] + [config.dim] * (config.layers - 1)
        self.layers = nn.ModuleList(nn.Linear(width * size, config.dim) for size in sizes)

    def remember(self, words: Tensor, mask: Tensor) -> Tensors:
        states = self.embed(words, mask)
        for layer in self.layers:
            around = torch.cat(neighbours(states, self.half_width, self.half_width), dim=2)
            states = layer(around) + padding_of(mask).mT
            mask = mask[:, ::2]
            states = torch.maximum(states[:, ::2], states[:, 1::2]).tanh() * mask[:, :, None]
        return {"vector": max_of(states, mask)}


def _context_reader(vocabulary: int, decoder: parts.FeedForwardDecoder, dim: int) -> nn.Sequential:
    """With a table of its own, as in ABS."""
    table = nn.Embedding(vocabulary, decoder.word_dim)
    nn.init.normal_(table.weight, std=WORD_SPREAD)
    return nn.Sequential(table, nn.Flatten(2), nn.Linear(decoder.context * decoder.word_dim, dim))


class Attention(ContextEncoder):
    """ABS: finds a word like those just written, and reads that word's neighbourhood."""

    attends = True

    def __init__(
        self,
        config: parts.AttentionEncoder,
        pieces: int,
        decoder: parts.FeedForwardDecoder,
        vocabulary: int,
    ) -> None:
        super().__init__(config, pieces)
        self.half_width = config.half_width
        self.query = _context_reader(vocabulary, decoder, config.word_dim)
        self.attention = Global(config.score, config.word_dim)
        self.project = nn.Linear(config.word_dim, config.dim)

    def remember(self, words: Tensor, mask: Tensor) -> Tensors:
        vectors = self.embed(words, mask)
        smoothed = torch.stack(neighbours(vectors, self.half_width, self.half_width)).sum(0)
        return {"keys": self.attention.score.prepare(vectors), "smoothed": smoothed}

    def forward(self, memory: Tensors, context: Tensor, last: Tensor) -> Encoded:
        focus = self.attention.scores(self.query(context), memory).log_softmax(-1)
        return self.project(focus.exp() @ memory["smoothed"]), focus


class Gated(ContextEncoder):
    """Meng et al. 2015: two gated convolutions, which a guide steers afresh at each step.

    Their sigmoids between layers are tanh here, which learns far sooner.
    """

    joins_hidden = True

    def __init__(self, config: parts.GatedEncoder, pieces: int) -> None:
        super().__init__(config, pieces)
        dim = config.dim
        self.first = nn.Linear(3 * config.word_dim, dim)
        self.local_gate = nn.Linear(4 * config.word_dim, 1)
        self.second = nn.Linear(3 * dim, dim)
        self.global_gate = nn.Linear(dim, 1, bias=False)
        self.project = nn.Linear(dim, dim)

    def remember(self, words: Tensor, mask: Tensor) -> Tensors:
        vectors = neighbours(self.embed(words, mask), 0, 3)
        return {
            "windows": self.first(torch.cat(vectors[:3], dim=2)),
            "gates": self.local_gate(torch.cat(vectors, dim=2)[:, ::2]),
        }

    def guide(self, memory: Tensors, context: Tensor, last: Tensor) -> tuple[Tensor, Tensor]:
        """The `windows` and `gates` with what the guide adds: each [text, beam, position, any]."""
        raise NotImplementedError

    def forward(self, memory: Tensors, context: Tensor, last: Tensor) -> Encoded:
        windows, gates = self.guide(memory, context, last)
        windows, gates, padding = windows.tanh(), gates.sigmoid(), memory["padding"][:, :, ::2]
        pairs = gates * windows[:, :, ::2] + (1 - gates) * windows[:, :, 1::2]
        pairs = pairs * (padding == 0)[:, :, :, None]
        states = self.second(torch.cat(neighbours(pairs.flatten(0, 1), 0, 2), dim=2)).tanh()
        states = states.view(pairs.shape)
        weights = (self.global_gate(states).mT + padding[:, :, None]).softmax(-1)
        return self.project((weights @ states)[:, :, 0]).tanh(), None


class TagCnn(Gated):
    """The paper tags the words aligned to the next one. This tags those equal to the last one."""

    def __init__(self, config: parts.GatedEncoder, pieces: int) -> None:
        super().__init__(config, pieces)
        # The columns that one more element of each embedding would add to the first layers.
        self.tagged = nn.Linear(3, config.dim, bias=False)
        self.tagged_gate = nn.Linear(4, 1, bias=False)

    def guide(self, memory: Tensors, context: Tensor, last: Tensor) -> tuple[Tensor, Tensor]:
        tags = (memory["word_ids"] == last).float()  # [text, beam, source]
        near = torch.cat(neighbours(tags.flatten(0, 1)[:, :, None], 0, 3), dim=2)
        near = near.view(*tags.shape, 4)
        return (
            memory["windows"][:, None] + self.tagged(near[:, :, :, :3]),
            memory["gates"][:, None] + self.tagged_gate(near[:, :, ::2]),
        )


class InCnn(Gated):
    """A small network's reading of the last words joins every window of the first layer."""

    def __init__(
        self,
        config: parts.GatedEncoder,
        pieces: int,
        decoder: parts.FeedForwardDecoder,
        vocabulary: int,
    ) -> None:
        super().__init__(config, pieces)
        self.signal = _context_reader(vocabulary, decoder, config.dim)
        self.signal.extend(nn.Sequential(nn.Tanh(), nn.Linear(config.dim, config.dim, bias=False)))

    def guide(self, memory: Tensors, context: Tensor, last: Tensor) -> tuple[Tensor, Tensor]:
        signal = self.signal(context)[:, :, None]
        return memory["windows"][:, None] + signal, memory["gates"][:, None]


def context_encoder(
    config: parts.ContextEncoder, pieces: int, decoder: parts.FeedForwardDecoder, vocabulary: int
) -> ContextEncoder:
    match config:
        case parts.AttentionEncoder():
            return Attention(config, pieces, decoder, vocabulary)
        case parts.ConvolutionEncoder():
            return Convolution(config, pieces)
        case parts.GatedEncoder(kind="in-cnn"):
            return InCnn(config, pieces, decoder, vocabulary)
        case parts.GatedEncoder():
            return TagCnn(config, pieces)
        case parts.BagEncoder(kind="bag"):
            return Bag(config, pieces)
    return ContextEncoder(config, pieces).requires_grad_(False)
