"""The Lightning modules of the summarizers that train from scratch."""

import math
import random
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from gistline_models.batching import Arrays
from gistline_models.config import SummarizerConfig
from gistline_models.networks.assembly import summarizer_from
from gistline_models.networks.generator import Generator
from gistline_models.networks.tagger import Tagger
from gistline_models.parts import Forcing, ScratchDecoder
from gistline_models.writing import positions_of
from gistline_training.examples import Example
from gistline_training.origins import Origin
from gistline_training.reinforce import reinforce_loss
from gistline_training.summarizer_learner import SOURCE_INPUTS, SummarizerLearner, keep_loss
from gistline_training.word_choice import Choice, Pairs, frequent_words

PER_WORD = [
    "words.weight",
    "output.weight",
    "output.bias",
    "encoder.query.0.weight",
    "encoder.signal.0.weight",
]
REINFORCE_WEIGHT, ENTROPY_WEIGHT = 0.1, 0.002


def forcing_at(forcing: Forcing, progress: float) -> float:
    """Scheduled sampling (Bengio et al. 2015) falls from 1 to the ratio."""
    fallen = {
        "constant": 1.0,
        "linear": progress,
        "sigmoid": 1 / (1 + math.exp(6 - 12 * progress)),
    }[forcing.schedule]
    return 1 - (1 - forcing.ratio) * fallen


class ScratchLearner(SummarizerLearner):
    may_use_bf16 = False

    def __init__(
        self, config: SummarizerConfig, origin: Origin, examples: Sequence[Example]
    ) -> None:
        super().__init__(config, origin, examples)
        self.network = summarizer_from(config, len(self.reader), len(self.vocabulary))
        self.inherit(PER_WORD)

    def embed(self, words: list[str]) -> Tensor:
        """Untrained vectors tell nothing, so only an inflection can stand in."""
        return torch.zeros(len(words), 1)


class GeneratorLearner(ScratchLearner):
    network: Generator

    def __init__(
        self, config: SummarizerConfig, origin: Origin, examples: Sequence[Example]
    ) -> None:
        assert isinstance(config.decoder, ScratchDecoder)
        self._decoder = config.decoder
        if not config.decoder.copying:
            self.untuned_bonus = 2.5  # each word is far less sure, so it would end too soon
        super().__init__(config, origin, examples)

    def choose_words(self, pairs: Pairs) -> Choice:
        origin = self.origin
        return frequent_words(pairs, origin.english, self._decoder.vocabulary, origin.outputs)

    def loss(self, batch: dict[str, Tensor]) -> Tensor:
        targets, real = batch["targets"], batch["target_mask"]
        memory, state = self.network.encode(*(batch[name] for name in SOURCE_INPUTS))
        forcing = forcing_at(self._decoder.forcing, self.progress)
        thought = self.network.follow(memory, state, targets, forcing)
        rewards = self.network.log_likelihood(memory, thought, targets)
        loss = -rewards[real].mean()
        if thought.drawn is None or thought.focus is None:
            return loss
        entropy = -(thought.focus.exp() * thought.focus).sum(2)[real].mean()
        drawing = reinforce_loss(rewards, thought.drawn[:, :, 0], real) / real.sum()
        return loss + REINFORCE_WEIGHT * drawing - ENTROPY_WEIGHT * entropy


class TaggerLearner(ScratchLearner):
    network: Tagger

    def choose_words(self, pairs: Pairs) -> Choice:
        return Choice({})

    def collate(self, rows: list[int], rng: random.Random) -> Arrays:
        arrays = super().collate(rows, rng)
        kept = np.zeros_like(arrays["word_ids"])
        for marks, targets, row in zip(kept, arrays["targets"].tolist(), rows, strict=True):
            places = positions_of(targets, self.sources[row].word_ids)
            marks[[place for place in places if place is not None]] = 1
        return arrays | {"kept": kept}

    def loss(self, batch: dict[str, Tensor]) -> Tensor:
        return keep_loss(self.network.encode(*(batch[name] for name in SOURCE_INPUTS))[0], batch)
