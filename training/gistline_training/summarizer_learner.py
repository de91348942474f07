"""What the Lightning modules of summarizers share: words, targets, a style and the dev score."""

import random
from abc import abstractmethod
from collections.abc import Sequence
from statistics import fmean

import numpy as np
from torch import Tensor
from torch.nn import functional

from gistline_models.batching import Arrays, pad, source_arrays
from gistline_models.config import SummarizerConfig
from gistline_models.decoder import GraphDecoder
from gistline_models.graphs import Graph
from gistline_models.manifest import ENCODE_GRAPH, STEP_GRAPH, Style
from gistline_models.pieces import PieceReader
from gistline_models.summarizer import Summarizer
from gistline_models.vocabulary import END, UNKNOWN, Vocabulary
from gistline_training.examples import Example
from gistline_training.learner import Learner
from gistline_training.origins import Origin
from gistline_training.stages import Stage, summarizer_stages
from gistline_training.stand_ins import with_stand_ins
from gistline_training.tuning import mean_overlap
from gistline_training.word_choice import Choice, Pairs

LONGEST_SUMMARY = 64
SOURCE_INPUTS = ("pieces", "piece_mask", "first_pieces", "word_ids")


def keep_loss(memory: dict[str, Tensor], batch: dict[str, Tensor]) -> Tensor:
    real = batch["word_ids"] != UNKNOWN
    return functional.binary_cross_entropy_with_logits(
        memory["keep"][:, 0][real], batch["kept"][real].float()
    )


class SummarizerLearner(Learner[Example]):
    dev_metric = "mean of ROUGE-1 and ROUGE-2"
    checkpoint_name = "summarizer"
    untuned_bonus = 0.7

    def __init__(
        self, config: SummarizerConfig, origin: Origin, examples: Sequence[Example]
    ) -> None:
        self.config, self.origin = config, origin
        self.reader = PieceReader(origin.tokenizer_file, config.encoder.window)
        readings = self.reader.read_words([example.text for example in examples])
        super().__init__(config.training, [len(reading.pieces) for reading in readings])
        summaries = [
            reading.words[:LONGEST_SUMMARY]
            for reading in self.reader.read_words([example.target for example in examples])
        ]
        pairs = [(r.words, summary) for r, summary in zip(readings, summaries, strict=True)]
        self.entries, free_words = self.choose_words(pairs)
        self.vocabulary = Vocabulary(list(self.entries), origin.english)
        self.sources = list(map(self.vocabulary.source, readings))
        self.summaries = with_stand_ins(summaries, self.sources, self.vocabulary, self.embed)

        lengths = np.quantile(list(map(len, summaries)), [0.02, 0.9, 1], method="nearest")
        shortest, usual, longest = lengths.tolist()
        search, decoder = config.search, config.decoder
        self.style = Style(
            shortest=shortest,
            usual=usual,
            longest=longest,
            word_bonus=self.untuned_bonus if search.word_bonus is None else search.word_bonus,
            capitalized=fmean(summary[0].text.islower() for summary in summaries) < 0.5,
            english=origin.english,
            free_words=free_words,
            extractive=search.extractive,
            recombined=decoder.context * search.recombination
            if decoder.kind == "feed-forward"
            else 0,
        )

    @abstractmethod
    def choose_words(self, pairs: Pairs) -> Choice: ...

    @abstractmethod
    def embed(self, words: list[str]) -> Tensor:
        """Vectors by which to find a stand-in for a word."""

    def inherit(self, per_word: Sequence[str]) -> None:
        """Takes the origin's weights. Those named have a row for each word of the vocabulary."""
        old_ids = Vocabulary(self.origin.outputs).ids_by_word
        rows = {id_: old_ids[w] for w, id_ in self.vocabulary.ids_by_word.items() if w in old_ids}
        self.origin.lend(self.network, per_word, {END: END, UNKNOWN: UNKNOWN} | rows)
        del self.origin  # a learner is sent to other processes

    def collate(self, rows: list[int], rng: random.Random) -> Arrays:
        targets = [[*self.vocabulary.ids(self.summaries[r], self.sources[r]), END] for r in rows]
        steps = max(map(len, targets))
        return source_arrays([self.sources[row] for row in rows]) | {
            "targets": pad(targets, steps),
            "target_mask": np.arange(steps) < np.array([[len(ids)] for ids in targets]),
        }

    def stages(self) -> dict[str, Stage]:
        return summarizer_stages(self.network)

    def runtime(self, graphs: dict[str, Graph], threads: int | None) -> Summarizer:
        decoder, beam = (
            GraphDecoder(graphs[ENCODE_GRAPH], graphs[STEP_GRAPH]),
            self.config.search.beam,
        )
        return Summarizer(
            "training", self.reader, self.vocabulary, decoder, self.style, beam, threads
        )

    def in_torch(self) -> Summarizer:
        return self.runtime({name: stage.run for name, stage in self.stages().items()}, threads=1)

    def dev_score(self, dev: Sequence[Example]) -> float:
        greedy = self.in_torch()
        greedy.beam = 1
        return mean_overlap(greedy, dev)
