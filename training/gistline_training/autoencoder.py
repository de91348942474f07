"""The hierarchical autoencoder of Li, Luong and Jurafsky 2015, which pretrains an encoder."""

import random
from collections import defaultdict
from statistics import fmean

import torch
from torch import Tensor, nn
from torch.nn import functional

from gistline_models import parts
from gistline_models.batching import Arrays
from gistline_models.config import TrainingConfig
from gistline_models.networks.attention import Global
from gistline_models.networks.cells import Cell
from gistline_models.networks.encoder import padding_of
from gistline_models.networks.sequences import HierarchicalEncoder, pick
from gistline_models.passages import Passages, Windows
from gistline_models.pieces import RARE_PIECE
from gistline_training.examples import Case
from gistline_training.learner import Learner
from gistline_training.word_tokenizer import MARKERS, OPENING

# The output layer is most of the cost, so it writes only the commonest words, and RARE for others.
WRITTEN_PIECES = 2000
TEXT_END = MARKERS.index(OPENING)  # in place of the last sentence's closing marker
MEASURED_CORRUPTION, MEASURED_ROWS = 0.25, 32
RECIPE = TrainingConfig(
    epochs=5, min_steps=100, batch_size=16, encoder_rate=4e-3, head_rate=4e-3, weight_decay=0.01
)


class Autoencoder(nn.Module):
    def __init__(self, config: parts.HierarchicalEncoder, pieces: int, attention: bool) -> None:
        super().__init__()
        dim = config.dim
        self.encoder = HierarchicalEncoder(config, pieces)
        self.attention = Global("additive", dim) if attention else None
        self.sentences = Cell("lstm", 2 * dim, dim)
        self.words = nn.LSTM(config.word_dim, dim, batch_first=True)
        # Not in the paper. Without it, a short run ignores the encoder and learns a language model.
        self.remind = nn.Linear(3 * dim, dim)
        self.output = nn.Linear(dim, min(pieces, WRITTEN_PIECES))

    def forward(self, read: Tensor, pieces: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
        """Reads one text and follows another, both [text, sentence, word].

        Gives the state that predicts each word after a sentence's opening marker, and the
        attention [text, sentence, sentence] that is paid before each sentence.
        """
        states, real = self.encoder(read, mask), mask[:, :, 0]
        plan = self.encoder.last(states, real).repeat(1, 1, 2)
        memory = {"padding": padding_of(real)}
        if self.attention:
            memory["keys"] = self.attention.score.prepare(states)
        ending, written, attended = torch.zeros_like(states[:, :1]), [], []
        for words, lengths in zip(pieces.unbind(1), mask.sum(2).unbind(1), strict=True):
            weights = torch.zeros_like(memory["padding"])
            if self.attention:
                query = plan[:, :, : self.encoder.dim] + ending
                weights = self.attention.scores(query, memory).softmax(-1)
            context = weights @ states
            plan = self.sentences(torch.cat([ending, context], dim=2), plan)
            start = tuple(half.transpose(0, 1).contiguous() for half in plan.chunk(2, dim=2))
            outputs, _ = self.words(self.encoder.pieces(words[:, :-1]), start)
            ending = pick(outputs, (lengths[:, None] - 2).clamp(min=0))
            written.append(outputs + self.remind(torch.cat([plan, context], dim=2)))
            attended.append(weights)
        return torch.stack(written, dim=1), torch.cat(attended, dim=1)

    def writable(self, pieces: Tensor) -> Tensor:
        return torch.where(pieces < self.output.out_features, pieces, RARE_PIECE)


def corrupted(pieces: Tensor, share: float) -> Tensor:
    """That share of the words is replaced by others of the batch."""
    words = pieces >= len(MARKERS)
    if not words.any():
        return pieces
    others = pieces[words][torch.randint_like(pieces, int(words.sum()))]
    return torch.where(words & (torch.rand_like(pieces.float()) < share), others, pieces)


class AutoencoderLearner(Learner[Case]):
    network: Autoencoder
    may_use_bf16 = False

    def __init__(
        self, network: Autoencoder, texts: Passages, windows: Windows, corruption: float
    ) -> None:
        super().__init__(RECIPE, texts.lengths.tolist())
        self.network, self.texts, self.windows = network, texts, windows
        self.corruption = corruption

    def collate(self, rows: list[int], rng: random.Random) -> Arrays:
        return self.windows.arrays(self.texts.take(rows))

    def loss(self, batch: dict[str, Tensor]) -> Tensor:
        pieces, mask = batch["pieces"], batch["piece_mask"]
        written, _ = self.network(corrupted(pieces, self.corruption), pieces, mask)
        targets = self.network.writable(pieces)
        texts, last = torch.arange(len(mask), device=mask.device), mask[:, :, 0].sum(1) - 1
        targets[texts, last, mask[texts, last].sum(1) - 1] = TEXT_END
        real = mask[:, :, 1:]
        return functional.cross_entropy(self.network.output(written[real]), targets[:, :, 1:][real])

    @torch.no_grad()
    def copying(self, held_out: Passages) -> dict[str, float]:
        """Shares from 0 to 100, with each word predicted from the right ones before it."""
        network = self.network
        found: dict[str, list[float]] = defaultdict(list)

        def tally(name: str, values: Tensor) -> None:
            found[name] += values.tolist()

        for start in range(0, len(held_out), MEASURED_ROWS):
            rows = range(start, min(start + MEASURED_ROWS, len(held_out)))
            arrays = self.windows.arrays(held_out.take(rows))
            pieces, mask = (
                torch.from_numpy(arrays["pieces"]),
                torch.from_numpy(arrays["piece_mask"]),
            )
            spoilt = corrupted(pieces, MEASURED_CORRUPTION)
            true, false = (network.writable(each)[:, :, 1:] for each in (pieces, spoilt))
            words = true >= len(MARKERS)
            swapped = words & (false >= len(MARKERS)) & (true != false)

            written, attention = network(pieces, pieces, mask)
            tally("rebuilt", network.output(written[words]).argmax(1) == true[words])
            tally("aligned", attention.diagonal(0, 1, 2)[mask[:, :, 0]])
            guesses = network.output(network(spoilt, pieces, mask)[0][swapped]).argmax(1)
            tally("copied", guesses == false[swapped])
            tally("restored", guesses == true[swapped])
        return {name: round(100 * fmean(values), 1) for name, values in found.items() if values}
