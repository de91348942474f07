"""The Lightning module of the default summarizer."""

import json
import random
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from gistline_models.batching import Arrays, pad, source_arrays
from gistline_models.config import SummarizerConfig
from gistline_models.decoder import GraphDecoder
from gistline_models.graphs import Graph
from gistline_models.manifest import ENCODE_GRAPH, STEP_GRAPH, VOCABULARY, Style
from gistline_models.networks.summarizer import PointerSummarizer
from gistline_models.pieces import PieceReader
from gistline_models.rules import room_left
from gistline_models.summarizer import Summarizer
from gistline_models.vocabulary import END, RESERVED, UNKNOWN, Source, Vocabulary
from gistline_models.words import Word
from gistline_training.evaluation import score
from gistline_training.examples import Example
from gistline_training.learner import Learner
from gistline_training.metrics import rouge_tokens
from gistline_training.pretrained import Pretrained
from gistline_training.stages import Stage, summarizer_stages
from gistline_training.word_choice import choose_words

LONGEST_SUMMARY = 64
WORD_BONUSES = (0.0, 0.4, 0.8, 1.2, 1.6)
KEEP_LOSS_WEIGHT = 3.0
# The shares of rows whose length in words, or in characters, the decoder is told.
TOLD_WORDS, TOLD_CHARACTERS = 0.12, 0.12


@lru_cache(maxsize=200_000)
def _stems(word: str) -> tuple[str, ...]:
    return tuple(rouge_tokens(word) or [word])


class SummarizerLearner(Learner):
    network: PointerSummarizer
    dev_metric = "ROUGE-1"
    tuning_passes = len(WORD_BONUSES)

    def __init__(
        self, config: SummarizerConfig, pretrained: Pretrained, examples: Sequence[Example]
    ) -> None:
        self.search = config.search
        self.reader = PieceReader(pretrained.tokenizer_file, config.encoder.window)
        readings = self.reader.read_words([example.text for example in examples])
        super().__init__(config.training, [len(reading.pieces) for reading in readings])
        summaries = [
            reading.words[:LONGEST_SUMMARY]
            for reading in self.reader.read_words([example.target for example in examples])
        ]
        pairs = [(r.words, summary) for r, summary in zip(readings, summaries, strict=True)]
        self.entries = choose_words(pairs, config.decoder.vocabulary)
        self.vocabulary = Vocabulary(list(self.entries))
        self.sources = list(map(self.vocabulary.source, readings))
        self.summaries = list(map(self._with_stand_ins, summaries, self.sources))

        lengths = np.quantile(list(map(len, self.summaries)), [0.02, 0.9, 1], method="nearest")
        shortest, usual, longest = lengths.tolist()
        bonus = config.search.word_bonus or 0.0
        self.style = Style(shortest=shortest, usual=usual, longest=longest, word_bonus=bonus)
        self.network = PointerSummarizer(
            pretrained.encoder, len(self.vocabulary), config.decoder.dropout
        )
        self._start_words_from_encoder()

    def _with_stand_ins(self, summary: list[Word], source: Source) -> list[Word]:
        """Swaps a word that cannot be written for the source's form of it, if there is one."""
        ids = self.vocabulary.ids(summary, source)
        forms = {_stems(word.key): word for word in source.words} if UNKNOWN in ids else {}
        return [
            forms.get(_stems(word.key), word) if id_ == UNKNOWN else word
            for word, id_ in zip(summary, ids, strict=True)
        ]

    @torch.no_grad()
    def _start_words_from_encoder(self) -> None:
        table = self.network.encoder.pieces.weight
        readings = self.reader.read(list(self.entries))
        for id_, (reading, rows) in enumerate(
            zip(readings, self.entries.values(), strict=True), start=RESERVED
        ):
            mean = table[reading.pieces[1:-1] or reading.pieces].mean(dim=0)
            self.network.words.weight[id_] = functional.layer_norm(mean, mean.shape)
            self.network.word_bias[id_] = np.log(rows / len(self.sources))

    def collate(self, rows: list[int], rng: random.Random) -> Arrays:
        sources = [self.sources[row] for row in rows]
        summaries = [self.summaries[row] for row in rows]
        arrays = source_arrays(sources)
        steps = max(map(len, summaries)) + 1
        targets, kept = [], []
        rooms = np.zeros((len(rows), steps, 2), dtype=np.int64)
        for room, source, summary in zip(rooms, sources, summaries, strict=True):
            targets.append([*self.vocabulary.ids(summary, source), END])
            stems = {stem for word in summary for stem in _stems(word.key)}
            kept.append([stems.issuperset(_stems(word.key)) for word in source.words])
            if (draw := rng.random()) < TOLD_WORDS + TOLD_CHARACTERS:
                used = np.cumsum([(0, 0)] + [word.size[:2] for word in summary], axis=0)
                # A limit in characters is seldom met exactly.
                told = (
                    (used[-1, 0], 0) if draw < TOLD_WORDS else (0, used[-1, 1] + rng.randrange(6))
                )
                room[: len(used)] = room_left(np.array(told), used)
        return arrays | {
            "targets": pad(targets, steps),
            "target_mask": np.arange(steps) < np.array([[len(ids)] for ids in targets]),
            "kept": pad(kept, arrays["word_ids"].shape[1]),
            "rooms": rooms,
        }

    def loss(self, batch: dict[str, Tensor]) -> Tensor:
        targets = batch["targets"]
        memory, state = self.network.encode(
            batch["pieces"], batch["piece_mask"], batch["first_pieces"], batch["word_ids"]
        )
        chances = self.network.follow(memory, state, targets, batch["rooms"])
        right = chances.gather(2, targets[:, :, None])[:, :, 0][batch["target_mask"]]
        real = batch["word_ids"] != UNKNOWN
        keep_loss = functional.binary_cross_entropy_with_logits(
            memory["keep"][:, 0][real], batch["kept"][real].float()
        )
        return KEEP_LOSS_WEIGHT * keep_loss - (right + 1e-9).log().mean()

    def stages(self) -> dict[str, Stage]:
        return summarizer_stages(self.network)

    def runtime(self, graphs: dict[str, Graph], threads: int | None) -> Summarizer:
        decoder = GraphDecoder(graphs[ENCODE_GRAPH], graphs[STEP_GRAPH])
        return Summarizer(
            "training", self.reader, self.vocabulary, decoder, self.style, self.search.beam, threads
        )

    def dev_score(self, dev: Sequence[Example]) -> float:
        greedy = self.in_torch()
        greedy.beam = 1
        return score(greedy, dev)["rouge1"]

    def finish(
        self, folder: Path, graphs: dict[str, Graph], dev: Sequence[Example]
    ) -> dict[str, Any]:
        (folder / VOCABULARY).write_text(json.dumps(list(self.entries)), encoding="utf-8")
        if dev and self.search.word_bonus is None:
            model = self.runtime(graphs, threads=None)

            def mean_rouge(style: Style) -> float:
                model.style = style
                return fmean(score(model, dev).values())

            styles = [self.style.model_copy(update={"word_bonus": b}) for b in WORD_BONUSES]
            self.style = max(styles, key=mean_rouge)
        return {"style": self.style}
