"""Answers texts with labels."""

from collections.abc import Iterable
from functools import partial

import numpy as np
from numpy.typing import NDArray

from gistline_models.batching import (
    PIECES_PER_CALL,
    equal_width_batches,
    piece_arrays,
    piece_width,
    run_batches,
)
from gistline_models.graphs import Graph
from gistline_models.model import Model, chunks
from gistline_models.pieces import PieceReader, Reading
from gistline_models.results import DEFAULT_TOP_K, Classification, LabelOptions, checked

SCORE_DECIMALS = 6


class Classifier(Model):
    def __init__(
        self,
        name: str,
        reader: PieceReader,
        labels: list[str],
        graph: Graph,
        threads: int | None = None,
    ) -> None:
        super().__init__(name, reader, threads)
        self.labels = labels
        self._graph = graph

    def classify(self, texts: Iterable[str], *, top_k: int = DEFAULT_TOP_K) -> list[Classification]:
        """One result for each text, in order."""
        answer = partial(self._answer, checked(LabelOptions, top_k=top_k))
        results = []
        for chunk in chunks(texts):
            readings = self.reader.read(chunk)
            batches = equal_width_batches(list(map(piece_width, readings)), PIECES_PER_CALL)
            results += run_batches(answer, readings, batches, self.threads)
        return results

    def chances(self, text: str) -> NDArray[np.float32]:
        return self._graph(piece_arrays(self.reader.read([text])))["probabilities"][0]

    def _answer(self, options: LabelOptions, readings: list[Reading]) -> list[Classification]:
        if not readings[0].pieces:  # blank texts have a width, and so a batch, of their own
            return [
                Classification(
                    label=None,
                    confidence=None,
                    scores={},
                    status="empty",
                    truncated=blank.truncated,
                )
                for blank in readings
            ]
        probabilities = self._graph(piece_arrays(readings))["probabilities"]
        ranks = np.argsort(-probabilities, axis=1, kind="stable")[:, : options.top_k]
        tops = np.take_along_axis(probabilities, ranks, axis=1).astype(float).round(SCORE_DECIMALS)
        return [
            Classification(
                label=self.labels[rank[0]],
                confidence=top[0],
                scores={self.labels[index]: score for index, score in zip(rank, top, strict=True)},
                status="ok",
                truncated=reading.truncated,
            )
            for reading, rank, top in zip(readings, ranks.tolist(), tops.tolist(), strict=True)
        ]
