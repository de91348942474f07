"""Tells where each word of a summary came from, and what the decoder attended to."""

import numpy as np

from gistline_models.decoder import GraphDecoder, GraphState
from gistline_models.results import ExplainedWord, Explanation
from gistline_models.vocabulary import END, Source
from gistline_models.words import spans_in
from gistline_models.writing import Written

DECIMALS = 4


def explain(
    text: str, source: Source, written: Written, decoder: GraphDecoder, state: GraphState
) -> Explanation:
    """Feeds the finished summary through the decoder again. `state` holds this text alone."""
    spans = spans_in(text, source.words)
    no_room = np.zeros((1, 1, 2), dtype=np.int64)
    words = []
    for previous, word, position in zip(
        [END, *written.ids], written.words, written.positions, strict=False
    ):
        _, state = decoder.step(state, np.array([[previous]]), no_room)
        weights = np.empty(0) if state.attention is None else state.attention[0, 0, : len(spans)]
        words.append(
            ExplainedWord(
                word=word.text,
                span=None if position is None else spans[position],
                attention=weights.astype(float).round(DECIMALS).tolist(),
            )
        )
    return Explanation(source_spans=spans, words=words)
