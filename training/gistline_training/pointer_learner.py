"""The Lightning module of the default summarizer."""

import random
from collections.abc import Sequence
from functools import lru_cache
from itertools import islice

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from gistline_models.batching import Arrays, pad
from gistline_models.config import PointerDecoder, SummarizerConfig
from gistline_models.lengths import room_left
from gistline_models.networks.summarizer import PointerSummarizer
from gistline_models.vocabulary import RESERVED
from gistline_training.examples import Example
from gistline_training.metrics import rouge_tokens
from gistline_training.origins import BertOrigin
from gistline_training.stand_ins import word_vectors
from gistline_training.summarizer_learner import SOURCE_INPUTS, SummarizerLearner, keep_loss
from gistline_training.word_choice import Choice, Pairs, free_words

# A model that can already summarize overfits after a few passes, so a longer run goes slower.
PASSES_AT_FULL_RATE, LEAST_RATE_FACTOR = 3.5, 0.15
KEEP_LOSS_WEIGHT = 3.0
# The shares of rows whose length in words, or in characters, the decoder is told.
TOLD_WORDS, TOLD_CHARACTERS = 0.15, 0.15


@lru_cache(maxsize=200_000)
def _stems(word: str) -> tuple[str, ...]:
    return tuple(rouge_tokens(word) or [word])


class PointerLearner(SummarizerLearner):
    network: PointerSummarizer
    origin: BertOrigin

    def __init__(
        self, config: SummarizerConfig, origin: BertOrigin, examples: Sequence[Example]
    ) -> None:
        assert isinstance(config.decoder, PointerDecoder)
        self._most_words = config.decoder.vocabulary
        self._trained_before = origin.model is not None
        super().__init__(config, origin, examples)
        network = PointerSummarizer(origin.encoder, len(self.vocabulary), config.decoder.dropout)
        with torch.no_grad():
            vectors = self.embed(list(self.entries))
            network.words.weight[RESERVED:] = functional.layer_norm(vectors, vectors.shape[1:])
            counts = torch.tensor(list(self.entries.values())).clamp(min=0.5)
            network.word_bias[RESERVED:] = (counts / len(self.sources)).log()
        self.network = network
        self.inherit(["words.weight", "word_bias"])

    def choose_words(self, pairs: Pairs) -> Choice:
        origin, written = self.origin, {word.key for _, summary in pairs for word in summary}
        inherited = [e for e in origin.outputs if origin.keeps_outputs or e.lstrip() in written]
        entries = free_words(pairs, origin.english, inherited)
        return Choice(dict(islice(entries.items(), self._most_words)))

    def embed(self, words: list[str]) -> Tensor:
        return word_vectors(words, self.reader, self.origin.encoder.pieces.weight)

    def rate_factor(self, passes: float) -> float:
        if not self._trained_before:
            return 1.0
        return float(np.clip(PASSES_AT_FULL_RATE / passes, LEAST_RATE_FACTOR, 1))

    def collate(self, rows: list[int], rng: random.Random) -> Arrays:
        arrays, kept = super().collate(rows, rng), []
        rooms = np.zeros((*arrays["targets"].shape, 2), dtype=np.int64)
        for room, row in zip(rooms, rows, strict=True):
            summary = self.summaries[row]
            stems = {stem for word in summary for stem in _stems(word.key)}
            kept.append([stems.issuperset(_stems(key)) for key in self.sources[row].keys])
            if (draw := rng.random()) < TOLD_WORDS + TOLD_CHARACTERS:
                used = np.cumsum([(0, 0)] + [word.size[:2] for word in summary], axis=0)
                # A limit in characters is seldom met exactly.
                told = (
                    (used[-1, 0], 0) if draw < TOLD_WORDS else (0, used[-1, 1] + rng.randrange(6))
                )
                room[: len(used)] = room_left(np.array(told), used)
        return arrays | {"kept": pad(kept, arrays["word_ids"].shape[1]), "rooms": rooms}

    def loss(self, batch: dict[str, Tensor]) -> Tensor:
        targets = batch["targets"]
        memory, state = self.network.encode(*(batch[name] for name in SOURCE_INPUTS))
        chances = self.network.follow(memory, state, targets, batch["rooms"])
        right = chances.gather(2, targets[:, :, None])[:, :, 0][batch["target_mask"]]
        return KEEP_LOSS_WEIGHT * keep_loss(memory, batch) - (right + 1e-9).log().mean()
