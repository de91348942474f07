"""Recurrent decoders: without attention, Bahdanau's RNNsearch, and Luong's."""

import torch
from torch import Tensor, nn

from gistline_models import parts
from gistline_models.networks.attention import attention_from
from gistline_models.networks.cells import Stack
from gistline_models.networks.encoder import Tensors, padding_of
from gistline_models.networks.generator import Generator, Thought
from gistline_models.networks.sequences import SequenceEncoder, max_of, mean_of


class Recurrent(Generator):
    def __init__(
        self, config: parts.RecurrentDecoder, encoder: SequenceEncoder, vocabulary: int, inputs: int
    ) -> None:
        super().__init__(config, vocabulary, config.dim)
        self.encoder = encoder
        self.cells = Stack(config.cell, inputs, config.dim, config.layers, config.dropout)
        self.fit = _resizing(encoder.dim, config.dim)


def _resizing(inputs: int, dim: int) -> nn.Module:
    return nn.Identity() if inputs == dim else nn.Linear(inputs, dim)


class Unattending(Recurrent):
    """One vector stands for the whole source (Cho et al. 2014; Sutskever et al. 2014)."""

    def __init__(
        self, config: parts.RecurrentDecoder, encoder: SequenceEncoder, vocabulary: int
    ) -> None:
        assert config.attention.kind == "none"
        context, enters = config.attention.context, config.attention.enters
        inputs = config.word_dim * (enters != "input") + config.dim * (enters != "first-state")
        super().__init__(config, encoder, vocabulary, inputs)
        self.context, self.enters = context, enters
        self.words.requires_grad_(enters != "input")
        if context == "transform":
            self.fit = nn.Sequential(nn.Linear(encoder.dim, config.dim), nn.Tanh())

    def read(self, words: Tensor, mask: Tensor) -> tuple[Tensors, Tensors]:
        pool = {"mean": mean_of, "max": max_of}.get(self.context, self.encoder.last)
        context = self.fit(pool(self.encoder(words, mask), mask))
        if self.enters == "first-state":
            return {}, {"cells": self.cells.start(context)}
        return {"context": context}, {"cells": self.cells.start(torch.zeros_like(context))}

    def advance(self, memory: Tensors, state: Tensors, previous: Tensor) -> tuple[Thought, Tensors]:
        inputs = [] if self.enters == "input" else [self.words(self.known(previous))]
        if self.enters != "first-state":
            inputs.append(memory["context"].expand(-1, state["cells"].shape[1], -1))
        cells = self.cells(torch.cat(inputs, dim=2), state["cells"])
        return Thought(self.cells.output(cells)), {"cells": cells}


class Attending(Recurrent):
    def __init__(
        self, config: parts.RecurrentDecoder, encoder: SequenceEncoder, vocabulary: int
    ) -> None:
        assert config.attention.kind != "none"
        dim, before = config.dim, config.attends == "before"
        feeding = config.input_feeding and not before
        word = config.word_dim + dim * config.copying
        super().__init__(config, encoder, vocabulary, word + dim * (before or feeding))
        self.before, self.feeding = before, feeding
        self.attention = attention_from(config.attention, dim)
        self.start = nn.Linear(encoder.dim, dim)
        self.combine = nn.Linear(2 * dim + word, 2 * dim) if before else nn.Linear(2 * dim, dim)

    def read(self, words: Tensor, mask: Tensor) -> tuple[Tensors, Tensors]:
        encoded = self.encoder(words, mask)
        states = self.fit(self.dropout(encoded))
        first = self.start(self.encoder.last(encoded, mask)).tanh()
        state = {
            "cells": self.cells.start(first),
            "written": torch.zeros_like(first[:, :, :1]),
            "focus": padding_of(mask),
        }
        if self.feeding:
            state["fed"] = torch.zeros_like(first)
        return {"states": states, "keys": self.attention.score.prepare(states)}, state

    def advance(self, memory: Tensors, state: Tensors, previous: Tensor) -> tuple[Thought, Tensors]:
        word, cells, written = self._word(memory, state, previous), state["cells"], state["written"]
        if not self.before:
            inputs = torch.cat([word, state["fed"]], dim=2) if self.feeding else word
            cells = self.cells(inputs, cells)
        weights, focus, drawn = self.attention(self.cells.output(cells), memory, written)
        context = weights @ memory["states"]
        if self.before:
            cells = self.cells(torch.cat([word, context], dim=2), cells)
            both = self.combine(torch.cat([self.cells.output(cells), word, context], dim=2))
            features = torch.maximum(*both.chunk(2, dim=2))  # maxout
        else:
            features = self.combine(torch.cat([context, self.cells.output(cells)], dim=2)).tanh()
        state = {"cells": cells, "written": written + 1, "focus": focus}
        return Thought(features, focus, drawn), state | ({"fed": features} if self.feeding else {})

    def _word(self, memory: Tensors, state: Tensors, previous: Tensor) -> Tensor:
        """After a copy, also the state of the word that was copied (Gu et al. 2016)."""
        word = self.words(self.known(previous))
        if not self.gate:
            return word
        same = memory["word_ids"] == previous[:, :, None]
        origin = torch.where(same, state["focus"], -1e9).softmax(-1) * same
        return torch.cat([word, origin @ memory["states"]], dim=2)
