"""From texts without labels to word vectors, or to a hierarchical encoder."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch

from gistline_models.errors import GistlineError
from gistline_models.manifest import TOKENIZER
from gistline_models.parts import HierarchicalEncoder, ScratchEncoder
from gistline_models.passages import Passages
from gistline_models.pieces import PieceReader
from gistline_models.tiers import SENTENCES
from gistline_training.autoencoder import Autoencoder, AutoencoderLearner
from gistline_training.cbow import AttentionCbow, CbowLearner
from gistline_training.encoder_folders import Description, write_encoder
from gistline_training.fitting import fit
from gistline_training.learner import Learner, Report
from gistline_training.schedule import Budget
from gistline_training.vector_files import write_vectors
from gistline_training.word_tokenizer import MARKERS, common_words, count_texts, write_tokenizer

SECONDS_TO_FINISH = 3
MOST_EMBEDDED_WORDS = 100_000  # of one text


@dataclass(frozen=True)
class Pretraining:
    texts: Sequence[str]
    workspace: Path
    attention: bool
    seed: int
    epochs: int | None
    deadline: float | None  # by time.monotonic
    report: Report

    def embeddings(self, config: ScratchEncoder, half_width: int, file: Path) -> dict[str, Any]:
        words, reader = self._learn_words(config.vocabulary, MOST_EMBEDDED_WORDS)
        network = AttentionCbow(len(reader), config.word_dim, half_width, self.attention)
        epochs = self._fit(CbowLearner(network, _read(reader, self.texts), reader.markers))
        vectors = network.vectors.weight.detach().numpy()
        write_vectors(words, vectors[reader.pieces_among(words)], file)
        return {"words": len(words), "epochs": epochs}

    def autoencoder(
        self, config: HierarchicalEncoder, corruption: float, held_out: Sequence[str]
    ) -> dict[str, Any]:
        """Makes an encoder's folder of the workspace."""
        words, reader = self._learn_words(config.vocabulary, config.reach)
        network = Autoencoder(config, len(reader), self.attention)
        windows = SENTENCES.windows(config.window, reader)
        learner = AutoencoderLearner(network, _read(reader, self.texts), windows, corruption)
        epochs = self._fit(learner)
        scores = learner.copying(_read(reader, held_out))
        write_encoder(self.workspace, Description(encoder=config, scores=scores), network.encoder)
        return {"words": len(words), "epochs": epochs} | scores

    def _learn_words(self, most: int, reach: int) -> tuple[list[str], PieceReader]:
        torch.manual_seed(self.seed)
        words = common_words(count_texts(self.texts, reach), most)
        write_tokenizer(words, self.workspace / TOKENIZER)
        reader = PieceReader(self.workspace / TOKENIZER, reach)
        if not any((row >= len(MARKERS)).sum() > 1 for row in reader.read(self.texts).rows()):
            raise GistlineError("There is too little to learn from: the texts share no words.")
        return words, reader

    def _fit(self, learner: Learner[Any]) -> float:
        if self.epochs:
            learner.recipe = learner.recipe.model_copy(update={"epochs": self.epochs})
        budget = Budget(self.deadline, SECONDS_TO_FINISH, 0) if self.deadline else None
        return fit(learner, [], budget, self.seed, self.report).epochs


def _read(reader: PieceReader, texts: Sequence[str]) -> Passages:
    passages = reader.read(texts)
    return passages.take(np.flatnonzero(passages.lengths))
