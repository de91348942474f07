"""What the from-scratch decoders share: the output layer, copying and teacher forcing."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from gistline_models import parts
from gistline_models.networks.encoder import Dropout, Tensors, padding_of
from gistline_models.networks.sequences import WORD_SPREAD
from gistline_models.vocabulary import END, UNKNOWN

LEAST_CHANCE = 1e-12


class Thought(NamedTuple):
    """All that the output layer needs. The second axis is the beam, or in training the step."""

    features: Tensor  # [text, beam, any]
    focus: Tensor | None = None  # as in `Attended`
    drawn: Tensor | None = None


class ScratchSummarizer(nn.Module):
    """Reads a source word by word: each is its first piece."""

    def encode(
        self, pieces: Tensor, piece_mask: Tensor, first_pieces: Tensor, word_ids: Tensor
    ) -> tuple[Tensors, Tensors]:
        mask = word_ids != UNKNOWN
        memory, state = self.read(pieces.gather(1, first_pieces), mask)
        memory |= {"word_ids": word_ids[:, None], "padding": padding_of(mask)}
        return memory, {name: tensor[:, 0] for name, tensor in state.items()}

    def read(self, words: Tensor, mask: Tensor) -> tuple[Tensors, Tensors]:
        """From [text, source]: what every step reads, and the first state [text, 1, any]."""
        raise NotImplementedError


class Generator(ScratchSummarizer):
    def __init__(self, config: parts.ScratchDecoder, vocabulary: int, features: int) -> None:
        super().__init__()
        self.vocabulary = vocabulary
        self.dropout = Dropout(config.dropout)
        self.words = nn.Embedding(vocabulary, config.word_dim)
        nn.init.normal_(self.words.weight, std=WORD_SPREAD)
        self.output = nn.Linear(features, vocabulary)
        # See, Liu and Manning 2017: the chance of generating a word, and not copying it.
        self.gate = nn.Linear(features, 1) if config.copying else None

    def advance(self, memory: Tensors, state: Tensors, previous: Tensor) -> tuple[Thought, Tensors]:
        """Reads `previous` [text, beam]."""
        raise NotImplementedError

    def known(self, word_ids: Tensor) -> Tensor:
        return torch.where(word_ids < self.vocabulary, word_ids, UNKNOWN)

    def step(
        self, memory: Tensors, state: Tensors, previous: Tensor, room: Tensor
    ) -> tuple[Tensor, Tensors]:
        thought, state = self.advance(memory, state, previous)
        return self.chances(memory, thought), state

    def chances(self, memory: Tensors, thought: Thought) -> Tensor:
        """[text, beam, vocabulary + source], by word id."""
        generated = self.output(thought.features).softmax(-1)
        ids = memory["word_ids"].expand(-1, generated.shape[1], -1)
        focus = memory["padding"] if thought.focus is None else thought.focus
        if self.gate:
            gate = self.gate(thought.features).sigmoid()
            generated, copied = gate * generated, (1 - gate) * focus.exp()
        else:
            # Unknown-word replacement (Jean et al. 2015), or no rare name could ever be written.
            rare = ids >= self.vocabulary
            shares = torch.where(rare, focus, -1e9).softmax(-1) * rare
            copied = generated[:, :, UNKNOWN, None] * shares
            rest = generated[:, :, UNKNOWN, None] - copied.sum(2, keepdim=True)
            edges = generated[:, :, :UNKNOWN], generated[:, :, UNKNOWN + 1 :]
            generated = torch.cat([edges[0], rest.clamp(min=0), edges[1]], dim=2)
        return torch.cat([generated, torch.zeros_like(copied)], dim=2).scatter_add(2, ids, copied)

    def log_likelihood(self, memory: Tensors, thought: Thought, targets: Tensor) -> Tensor:
        """Of `targets` [text, step], without the cost of every other word's chance."""
        features = self.dropout(thought.features)
        generated = self.output(features).log_softmax(-1).gather(2, self.known(targets)[:, :, None])
        if not self.gate:
            return generated[:, :, 0]
        assert thought.focus is not None
        gate = self.gate(features).sigmoid()[:, :, 0]
        copied = (thought.focus.exp() * (memory["word_ids"] == targets[:, :, None])).sum(2)
        generated = generated[:, :, 0].exp() * (targets < self.vocabulary)
        return (gate * generated + (1 - gate) * copied + LEAST_CHANCE).log()

    def follow(self, memory: Tensors, state: Tensors, targets: Tensor, forcing: float) -> Thought:
        """A thought for each of `targets` [text, step]. Unforced, it reads its own best word."""
        state = {name: tensor[:, None] for name, tensor in state.items()}
        thoughts: list[Thought] = []
        for previous in functional.pad(targets[:, :-1], (1, 0), value=END).split(1, dim=1):
            if thoughts and forcing < 1:
                with torch.no_grad():
                    own = self.chances(memory, thoughts[-1]).argmax(2)
                forced = torch.rand(own.shape, device=own.device) < forcing
                previous = torch.where(forced, previous, own)
            thought, state = self.advance(memory, state, previous)
            thoughts.append(thought)
        features, *others = (
            None if each[0] is None else torch.cat(each, dim=1)
            for each in zip(*thoughts, strict=True)
        )
        assert features is not None
        return Thought(features, *others)
