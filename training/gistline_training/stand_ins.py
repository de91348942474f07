"""Swaps a reference word that the model could not write for a like word of its source.

Otherwise the model learns to want "china" where the text has only "chinese", and writes
whatever comes second.
"""

from collections.abc import Callable, Sequence

import torch
from torch import Tensor
from torch.nn import functional

from gistline_models.lexicon import DANGLERS, states_a_figure, stem
from gistline_models.pieces import PieceReader
from gistline_models.vocabulary import UNKNOWN, Source, Vocabulary
from gistline_models.words import Word

LEAST_LIKENESS = 0.5


@torch.no_grad()
def word_vectors(words: Sequence[str], reader: PieceReader, table: Tensor) -> Tensor:
    """The mean of each word's pieces."""
    pieces = [row.tolist() or [0] for row in reader.read(words).rows()]
    starts = torch.tensor([0, *map(len, pieces)]).cumsum(0)[:-1]
    flat = torch.tensor([piece for word in pieces for piece in word], dtype=torch.long)
    return functional.embedding_bag(flat, table, starts)


def with_stand_ins(
    summaries: Sequence[list[Word]],
    sources: Sequence[Source],
    vocabulary: Vocabulary,
    embed: Callable[[list[str]], Tensor],
) -> list[list[Word]]:
    keys = {word.key for summary in summaries for word in summary}
    keys = keys.union(*(source.keys for source in sources))
    rows = {key: row for row, key in enumerate(sorted(filter(_may_swap, keys)))}
    vectors = functional.normalize(embed(list(rows))).numpy()

    def stand_in(word: Word, summary: list[Word], source: Source) -> Word:
        taken = {other.key for other in summary}
        free = [other for other in source.words if other.key in rows and other.key not in taken]
        if word.key not in rows or not free:
            return word
        likeness = vectors[[rows[other.key] for other in free]] @ vectors[rows[word.key]]
        likeness += [stem(other.key) == stem(word.key) for other in free]
        return free[likeness.argmax()] if likeness.max() > LEAST_LIKENESS else word

    return [
        [
            stand_in(word, summary, source) if id_ == UNKNOWN else word
            for word, id_ in zip(summary, vocabulary.ids(summary, source), strict=True)
        ]
        for summary, source in zip(summaries, sources, strict=True)
    ]


def _may_swap(key: str) -> bool:
    return len(key) > 1 and key[0].isalpha() and key not in DANGLERS and not states_a_figure(key)
