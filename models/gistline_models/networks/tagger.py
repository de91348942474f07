"""An N-to-N summarizer, which keeps or drops each word.

It speaks to the search as a decoder does, and so gets its guards and lengths. The chance that a
word comes next is the chance that it is kept and all since the last one are dropped.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from gistline_models.networks.encoder import MASKED, Dropout, Tensors, padding_of
from gistline_models.networks.generator import ScratchSummarizer
from gistline_models.networks.sequences import SequenceEncoder
from gistline_models.vocabulary import END


class Tagger(ScratchSummarizer):
    def __init__(self, encoder: SequenceEncoder, dropout: float) -> None:
        super().__init__()
        self.encoder = encoder
        self.dropout = Dropout(dropout)
        self.keep = nn.Linear(encoder.dim, 1)

    def read(self, words: Tensor, mask: Tensor) -> tuple[Tensors, Tensors]:
        keep = self.keep(self.dropout(self.encoder(words, mask))).mT  # [text, 1, source]
        dropped = (-functional.softplus(keep) * mask[:, None]).cumsum(2)  # up to each word
        return {"keep": keep, "dropped": dropped}, {"focus": padding_of(mask)}

    def step(
        self, memory: Tensors, state: Tensors, previous: Tensor, room: Tensor
    ) -> tuple[Tensor, Tensors]:
        ids, dropped, previous = memory["word_ids"], memory["dropped"], previous[:, :, None]
        places = torch.arange(ids.shape[2], device=ids.device)
        # A word that stands twice was taken from the likelier place.
        last = torch.where(ids == previous, state["focus"], -1e9).argmax(2, keepdim=True)
        last = torch.where(previous == END, -1, last)
        so_far = torch.where(places == last, dropped, 0.0).sum(2, keepdim=True)
        # A logit is the log of the chance to keep, less the log of the chance to drop.
        following = dropped - so_far + memory["keep"] + memory["padding"]
        focus = torch.where(places > last, following, MASKED)
        ending = (dropped - so_far).exp()[:, :, -1:]
        chances = torch.cat([ending, torch.zeros_like(ending), torch.zeros_like(focus)], dim=2)
        return chances.scatter_add(2, ids.expand_as(focus), focus.exp()), {"focus": focus}
