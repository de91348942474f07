"""Turns scores into weights on a source: on all of it, on a window, or on one word."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from gistline_models import parts
from gistline_models.networks.encoder import MASKED, Tensors
from gistline_models.networks.scores import SCORES

# Of the steps in training. The others take the expected context, which steadies the gradient.
SAMPLED_SHARE = 0.5


class Attended(NamedTuple):
    weights: Tensor  # [text, beam, source], of the states in the context
    focus: Tensor  # the log of a distribution over the source, to copy from and to show
    drawn: Tensor | None = None  # [text, beam, 1]: the log of the chance of what was sampled


class Global(nn.Module):
    def __init__(self, score: parts.ScoreName, dim: int) -> None:
        super().__init__()
        self.score = SCORES[score](dim)

    def forward(self, query: Tensor, memory: Tensors, written: Tensor) -> Attended:
        """`memory` has the `keys` and the `padding`. `written` [text, beam, 1] counts words."""
        focus = self.scores(query, memory).log_softmax(-1)
        return Attended(focus.exp(), focus)

    def scores(self, query: Tensor, memory: Tensors) -> Tensor:
        return self.score(query, memory["keys"]) + memory["padding"]


class Monotonic(Global):
    """Local-m (Luong, Pham and Manning 2015): a window that moves one word for each written."""

    def __init__(self, score: parts.ScoreName, dim: int, half_width: int) -> None:
        super().__init__(score, dim)
        self.half_width = half_width

    def centre(self, query: Tensor, length: Tensor, written: Tensor) -> Tensor:
        return torch.minimum(written, length - 1)  # past the end, the window would be empty

    def falloff(self, distance: Tensor) -> Tensor:
        return torch.zeros_like(distance)

    def forward(self, query: Tensor, memory: Tensors, written: Tensor) -> Attended:
        real = (memory["padding"] == 0).to(query.dtype)
        places = torch.arange(real.shape[2], device=real.device).to(query.dtype)
        distance = places - self.centre(query, real.sum(2, keepdim=True), written)
        scores = torch.where(distance.abs() > self.half_width, MASKED, self.scores(query, memory))
        log_weights = scores.log_softmax(-1) + self.falloff(distance)
        return Attended(log_weights.exp(), log_weights.log_softmax(-1))


class Predictive(Monotonic):
    """Local-p: the query places the window. Only the bell curve gives that place a gradient."""

    def __init__(self, score: parts.ScoreName, dim: int, half_width: int) -> None:
        super().__init__(score, dim, half_width)
        self.place = nn.Sequential(
            nn.Linear(dim, dim, bias=False), nn.Tanh(), nn.Linear(dim, 1, bias=False)
        )

    def centre(self, query: Tensor, length: Tensor, written: Tensor) -> Tensor:
        return length * self.place(query).sigmoid()

    def falloff(self, distance: Tensor) -> Tensor:
        return distance * distance * (-2 / self.half_width**2)


class Hard(Global):
    """Xu et al. 2015: one word, sampled in training, and else the likeliest."""

    def forward(self, query: Tensor, memory: Tensors, written: Tensor) -> Attended:
        soft, focus, _ = super().forward(query, memory, written)
        if not self.training:
            places = torch.arange(focus.shape[2], device=focus.device)
            return Attended((places == focus.argmax(2, keepdim=True)).to(focus.dtype), focus)
        choice = torch.multinomial(soft.detach().flatten(0, 1), 1).view(*soft.shape[:2], 1)
        sampled = torch.rand_like(soft[:, :, :1]) < SAMPLED_SHARE
        hard = functional.one_hot(choice[:, :, 0], soft.shape[2]).to(soft.dtype)
        return Attended(torch.where(sampled, hard, soft), focus, focus.gather(2, choice) * sampled)


def attention_from(config: parts.WholeAttention | parts.LocalAttention, dim: int) -> Global:
    if isinstance(config, parts.LocalAttention):
        local = Monotonic if config.kind == "local-m" else Predictive
        return local(config.score, dim, config.half_width)
    return (Hard if config.kind == "hard" else Global)(config.score, dim)
