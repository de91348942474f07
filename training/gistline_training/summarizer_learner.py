"""The Lightning module of the default summarizer."""

import random
from collections.abc import Sequence
from functools import lru_cache, partial
from itertools import islice
from statistics import fmean

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from gistline_models.batching import Arrays, pad, source_arrays
from gistline_models.config import SummarizerConfig
from gistline_models.decoder import GraphDecoder
from gistline_models.graphs import Graph
from gistline_models.lengths import room_left
from gistline_models.manifest import ENCODE_GRAPH, STEP_GRAPH, Style
from gistline_models.networks.summarizer import PointerSummarizer
from gistline_models.pieces import PieceReader
from gistline_models.summarizer import Summarizer
from gistline_models.vocabulary import END, RESERVED, UNKNOWN, Vocabulary
from gistline_training.examples import Example
from gistline_training.learner import Learner
from gistline_training.metrics import rouge_tokens
from gistline_training.origins import Origin
from gistline_training.stages import Stage, summarizer_stages
from gistline_training.stand_ins import with_stand_ins, word_vectors
from gistline_training.tuning import mean_overlap
from gistline_training.word_choice import choose_words

LONGEST_SUMMARY = 64
UNTUNED_BONUS = 0.7
# A model that can already summarize overfits after a few passes, so a longer run goes slower.
PASSES_AT_FULL_RATE, LEAST_RATE_FACTOR = 3.5, 0.15
KEEP_LOSS_WEIGHT = 3.0
# The shares of rows whose length in words, or in characters, the decoder is told.
TOLD_WORDS, TOLD_CHARACTERS = 0.15, 0.15


@lru_cache(maxsize=200_000)
def _stems(word: str) -> tuple[str, ...]:
    return tuple(rouge_tokens(word) or [word])


class SummarizerLearner(Learner[Example]):
    network: PointerSummarizer
    dev_metric = "mean of ROUGE-1 and ROUGE-2"
    checkpoint_name = "summarizer"

    def __init__(
        self, config: SummarizerConfig, origin: Origin, examples: Sequence[Example]
    ) -> None:
        self.search = config.search
        self._trained_before = origin.model is not None
        self.reader = PieceReader(origin.tokenizer_file, config.encoder.window)
        readings = self.reader.read_words([example.text for example in examples])
        super().__init__(config.training, [len(reading.pieces) for reading in readings])
        summaries = [
            reading.words[:LONGEST_SUMMARY]
            for reading in self.reader.read_words([example.target for example in examples])
        ]
        written = {word.key for summary in summaries for word in summary}
        inherited = [e for e in origin.outputs if origin.keeps_outputs or e.lstrip() in written]
        pairs = [(r.words, summary) for r, summary in zip(readings, summaries, strict=True)]
        entries = choose_words(pairs, origin.english, inherited)
        self.entries = dict(islice(entries.items(), config.decoder.vocabulary))
        self.vocabulary = Vocabulary(list(self.entries), origin.english)
        self.sources = list(map(self.vocabulary.source, readings))
        embed = partial(word_vectors, reader=self.reader, table=origin.encoder.pieces.weight)
        self.summaries = with_stand_ins(summaries, self.sources, self.vocabulary, embed)

        lengths = np.quantile(list(map(len, summaries)), [0.02, 0.9, 1], method="nearest")
        shortest, usual, longest = lengths.tolist()
        bonus = config.search.word_bonus
        self.style = Style(
            shortest=shortest,
            usual=usual,
            longest=longest,
            word_bonus=UNTUNED_BONUS if bonus is None else bonus,
            capitalized=fmean(summary[0].text.islower() for summary in summaries) < 0.5,
            english=origin.english,
        )
        self.network = PointerSummarizer(
            origin.encoder, len(self.vocabulary), config.decoder.dropout
        )
        self._start_weights(origin, embed(list(self.entries)))

    @torch.no_grad()
    def _start_weights(self, origin: Origin, vectors: Tensor) -> None:
        network = self.network
        network.words.weight[RESERVED:] = functional.layer_norm(vectors, vectors.shape[1:])
        old_ids = Vocabulary(origin.outputs).ids_by_word
        rows = {id_: old_ids[w] for w, id_ in self.vocabulary.ids_by_word.items() if w in old_ids}
        counts = torch.tensor(list(self.entries.values())).clamp(min=0.5)
        network.word_bias[RESERVED:] = (counts / len(self.sources)).log()
        origin.lend(network, ["words.weight", "word_bias"], {END: END, UNKNOWN: UNKNOWN} | rows)

    def rate_factor(self, passes: float) -> float:
        if not self._trained_before:
            return 1.0
        return float(np.clip(PASSES_AT_FULL_RATE / passes, LEAST_RATE_FACTOR, 1))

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

    def in_torch(self) -> Summarizer:
        return self.runtime({name: stage.run for name, stage in self.stages().items()}, threads=1)

    def dev_score(self, dev: Sequence[Example]) -> float:
        greedy = self.in_torch()
        greedy.beam = 1
        return mean_overlap(greedy, dev)
