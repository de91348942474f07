"""The language model of ABS (Rush, Chopra and Weston 2015), which sees its last few words."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from gistline_models import parts
from gistline_models.networks.contexts import ContextEncoder
from gistline_models.networks.encoder import Tensors, padding_of
from gistline_models.networks.generator import Generator, Thought
from gistline_models.vocabulary import END


class FeedForward(Generator):
    def __init__(
        self, config: parts.FeedForwardDecoder, encoder: ContextEncoder, vocabulary: int
    ) -> None:
        features = config.dim + encoder.dim * (not encoder.joins_hidden)
        super().__init__(config, vocabulary, features)
        self.encoder, self.context = encoder, config.context
        inputs = config.context * config.word_dim + encoder.dim * encoder.joins_hidden
        self.hidden = nn.Linear(inputs, config.dim)

    def read(self, words: Tensor, mask: Tensor) -> tuple[Tensors, Tensors]:
        state = {"words": torch.full_like(words[:, None, : self.context], END)}
        if self.encoder.attends:
            state["focus"] = padding_of(mask)
        return self.encoder.remember(words, mask), state

    def advance(self, memory: Tensors, state: Tensors, previous: Tensor) -> tuple[Thought, Tensors]:
        words = torch.cat([state["words"][:, :, 1:], previous[:, :, None]], dim=2)
        thought = self._think(memory, words)
        return thought, {"words": words} | (
            {} if thought.focus is None else {"focus": thought.focus}
        )

    def follow(self, memory: Tensors, state: Tensors, targets: Tensor, forcing: float) -> Thought:
        if forcing < 1:
            return super().follow(memory, state, targets, forcing)
        # With no state but the words, all steps run at once.
        before = functional.pad(targets[:, :-1], (self.context, 0), value=END)
        return self._think(memory, before.unfold(1, self.context, 1))

    def _think(self, memory: Tensors, words: Tensor) -> Thought:
        """From `words` [text, beam, context]."""
        known = self.known(words)
        encoded, focus = self.encoder(memory, known, words[:, :, -1:])
        read = self.dropout(self.words(known).flatten(2))
        if self.encoder.joins_hidden:
            return Thought(self.hidden(torch.cat([read, encoded], dim=2)).tanh())
        return Thought(torch.cat([self.hidden(read).tanh(), encoded], dim=2), focus)
