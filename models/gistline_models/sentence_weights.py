"""Tells how much attention a hierarchical classifier gave each sentence."""

import numpy as np

from gistline_models.passages import Sentences
from gistline_models.pieces import PieceReader
from gistline_models.results import Sentence
from gistline_models.tiers import Tier
from gistline_models.words import spans_in


def weigh_sentences(text: str, reader: PieceReader, tier: Tier) -> list[Sentence]:
    assert isinstance(tier.windows, Sentences)
    passages, [reading] = reader.read([text]), reader.read_words([text])
    [weights] = tier.graph(tier.windows.arrays(passages))["sentence_weights"]
    ends = np.cumsum(tier.windows.lengths_in(passages.rows()[0]))
    places = np.searchsorted(ends, reading.first_pieces).tolist()
    spans: dict[int, tuple[int, int]] = {}
    for place, (start, end) in zip(places, spans_in(text, reading.words), strict=True):
        spans[place] = spans.get(place, (start, end))[0], end
    # A huge word can fill windows of its own, whose weights go to the sentence that it starts in.
    totals = np.add.reduceat(weights, list(spans)).tolist()
    return [
        Sentence(text=text[slice(*span)], span=span, weight=round(total, 3))
        for span, total in zip(spans.values(), totals, strict=True)
    ]
