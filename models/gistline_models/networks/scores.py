"""How well a query matches each state of a source."""

from torch import Tensor, nn

from gistline_models.parts import ScoreName


class Score(nn.Module):
    """Queries and states have one width, `dim`."""

    def __init__(self, dim: int) -> None:
        super().__init__()

    def prepare(self, states: Tensor) -> Tensor:
        """The keys [text, source, dim]: whatever can be worked out once for a source."""
        return states

    def forward(self, query: Tensor, keys: Tensor) -> Tensor:
        """[text, beam, dim] to [text, beam, source]."""
        return query @ keys.mT


class ScaledDot(Score):
    """Vaswani et al. 2017."""

    def prepare(self, states: Tensor) -> Tensor:
        return states * states.shape[2] ** -0.5


class Bilinear(Score):
    """The "general" score of Luong, Pham and Manning 2015."""

    def __init__(self, dim: int) -> None:
        super().__init__(dim)
        self.between = nn.Linear(dim, dim, bias=False)

    def prepare(self, states: Tensor) -> Tensor:
        return self.between(states)


class Additive(Score):
    """The small network of Bahdanau, Cho and Bengio 2015."""

    def __init__(self, dim: int) -> None:
        super().__init__(dim)
        self.of_state = nn.Linear(dim, dim)
        self.of_query = nn.Linear(dim, dim, bias=False)
        self.weigh = nn.Linear(dim, 1, bias=False)

    def prepare(self, states: Tensor) -> Tensor:
        return self.of_state(states)

    def forward(self, query: Tensor, keys: Tensor) -> Tensor:
        return self.weigh((self.of_query(query)[:, :, None] + keys[:, None]).tanh())[:, :, :, 0]


SCORES: dict[ScoreName, type[Score]] = {
    "dot": Score,
    "scaled-dot": ScaledDot,
    "bilinear": Bilinear,
    "additive": Additive,
}
