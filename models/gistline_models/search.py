"""Beam search over a batch of texts, for every summarizer. A beam of one is greedy search."""

from collections.abc import Sequence
from typing import Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray

from gistline_models.vocabulary import END, Source

Ids = NDArray[np.int64]
Scores = NDArray[np.float32]
State = TypeVar("State")


class Decoder(Protocol[State]):
    """Keeps nothing between calls: all that belongs to a request is in its state."""

    def encode(self, sources: Sequence[Source], beam: int) -> State: ...

    def step(self, state: State, previous: Ids, room: Ids) -> tuple[Scores, State]:
        """Log-probabilities [text, beam, word] of what follows `previous` [text, beam].

        A decoder may use `room` [text, beam, 2] to plan its length: see `Rules.room`.
        """

    def reorder(self, state: State, texts: Ids, parents: Ids) -> State:
        """Keeps the rows `texts`, and in each the hypotheses `parents` [text, beam]."""


class Rules(Protocol):
    """`texts` are the sources still being written, and `history` [text, beam, step] their words."""

    def room(self, texts: Ids, history: Ids) -> Ids:
        """One more than the words and the characters left to write, or 0 where that is free."""

    def forbid(self, scores: Scores, texts: Ids, history: Ids) -> None:
        """Sets the score of each word that may not come next to minus infinity."""


def search(
    decoder: Decoder[State],
    sources: Sequence[Source],
    rules: Rules,
    beam: int,
    bonuses: Sequence[float],
) -> list[list[int] | None]:
    """The best summary of each source, or None where the rules leave none.

    A summary scores its log-probability plus `bonuses[i]` for its word i, which offsets the
    model's liking for short ones. It has at most `len(bonuses)` words.
    """
    state = decoder.encode(sources, beam)
    best: list[list[int] | None] = [None] * len(sources)
    best_scores = np.full(len(sources), -np.inf, dtype=np.float32)
    texts = np.arange(len(sources))
    history = np.empty((len(sources), beam, 0), dtype=np.int64)
    words = np.full((len(sources), beam), END)
    totals = np.full((len(sources), beam), -np.inf, dtype=np.float32)
    totals[:, 0] = 0

    for step, bonus in enumerate([*bonuses, -np.inf]):
        log_probs, state = decoder.step(state, words, rules.room(texts, history))
        scores = log_probs + (totals + np.float32(bonus))[:, :, None]
        scores[:, :, END] = log_probs[:, :, END] + totals
        rules.forbid(scores, texts, history)
        totals, parents, words = _take_best(scores, beam)
        history = history[np.arange(len(texts))[:, None], parents]

        ended = words == END
        for row, rank in zip(*np.nonzero(ended), strict=True):
            if totals[row, rank] > best_scores[texts[row]]:
                best_scores[texts[row]] = totals[row, rank]
                best[texts[row]] = history[row, rank].tolist()
        totals[ended] = -np.inf

        # Only the bonuses still to come can raise a score.
        hope = totals.max(axis=1) + np.float32(sum(bonuses[step + 1 :]))
        going = np.flatnonzero(hope > best_scores[texts])
        if not going.size:
            break
        texts, totals, words = texts[going], totals[going], words[going]
        history = np.concatenate([history[going], words[:, :, None]], axis=2)
        state = decoder.reorder(state, going, parents[going])
    return best


def _take_best(scores: Scores, count: int) -> tuple[Scores, Ids, Ids]:
    """For a few winners among thousands, repeated argmax is far quicker than a partition."""
    flat = scores.reshape(len(scores), -1)
    rows = np.arange(len(flat))
    totals = np.empty((len(flat), count), dtype=np.float32)
    winners = np.empty((len(flat), count), dtype=np.int64)
    for rank in range(count):
        winners[:, rank] = winner = flat.argmax(axis=1)
        totals[:, rank] = flat[rows, winner]
        flat[rows, winner] = -np.inf
    parents, words = np.divmod(winners, scores.shape[2])
    return totals, parents, words
