"""Beam search over a batch of texts, for every summarizer."""

from collections.abc import Hashable
from typing import Any, NamedTuple, Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray

from gistline_models.vocabulary import END

Ids = NDArray[np.int64]
Scores = NDArray[np.float32]
Flags = NDArray[np.bool_]
State = TypeVar("State")

# Beside every word of its source, a hypothesis tries this many of the likeliest others.
NEW_WORDS = 3


class Decoder(Protocol[State]):
    """Keeps nothing between calls: all that belongs to a request is in its state."""

    def step(self, state: State, previous: Ids, room: Ids) -> tuple[Scores, State]:
        """Log-probabilities [text, beam, word] of what follows `previous` [text, beam].

        A decoder may use `room` [text, beam, 2] to plan its length: see `Rules.room`.
        """

    def reorder(self, state: State, texts: Ids, parents: Ids) -> State:
        """Keeps the rows `texts`, and in each the hypotheses `parents` [text, beam]."""


class Step:
    """The words on offer to each hypothesis."""

    def __init__(self, texts: Ids, history: Ids, words: Ids) -> None:
        self.texts = texts  # [text]: the sources still being written
        self.history = history  # [text, beam, 1 + words written], which opens with END
        self.words = words  # [text, beam, offer]
        self.last, self.written = history[:, :, -1:], history[:, :, 1:]
        # What several rules work out alike. With few texts, calls cost more than their sums.
        self.known: dict[Hashable, Any] = {}

    def read(self, table: NDArray[Any], ids: Ids) -> NDArray[Any]:
        """Looks up `ids` [text, beam, any] in a `table` [source, word id]."""
        key = id(ids), table.shape[1]
        if key not in self.known:  # `ids` is kept too, so that its id stays its own
            self.known[key] = ids, ids + (self.texts * table.shape[1])[:, None, None]
        return table.take(self.known[key][1])


class Rules(Protocol):
    offered: Ids  # [source, offer]: the words always on offer, END first

    def room(self, texts: Ids, history: Ids) -> Ids:
        """One more than the words and the characters left to write, or 0 where that is free."""

    def gains(self, step: Step) -> Scores:
        """What each offer adds to its log-probability. Minus infinity forbids it."""


class Candidate(NamedTuple):
    ids: list[int]
    score: float


class Beam(NamedTuple):
    width: int
    longest: int
    # Bonuses can still raise a score, so a text goes on while its beam is within this of its best.
    margin: float
    wanted: int = 1
    recombined: int = 0  # as in `Style`


def search(
    decoder: Decoder[State], state: State, rules: Rules, beam: Beam
) -> list[list[Candidate]]:
    """The `beam.wanted` best summaries of each source, best first; fewer if the rules leave fewer.

    `state` holds one empty hypothesis for each source. Every hypothesis is also scored as ended,
    which takes no place in the beam.
    """
    sources = len(rules.offered)
    endings = np.full((sources, beam.longest + 1, beam.width), -np.inf, dtype=np.float32)
    ended = np.empty((*endings.shape, beam.longest), dtype=np.int32)
    texts = np.arange(sources)
    history = np.full((sources, 1, 1), END)
    totals = np.zeros((sources, 1), dtype=np.float32)

    for length in range(beam.longest + 1):
        log_probs, state = decoder.step(state, history[:, :, -1], rules.room(texts, history))
        scores, words = _shortlist(log_probs, rules.offered[texts])
        scores += totals[:, :, None] + rules.gains(Step(texts, history, words))
        endings[texts, length, : totals.shape[1]] = scores[:, :, 0]
        ended[texts, length, : totals.shape[1], :length] = history[:, :, 1:]
        scores[:, :, 0] = -np.inf

        rivals = _rivals(history, words, beam.recombined) if beam.recombined else None
        totals, winners = _take_best(scores.reshape(len(texts), -1), beam.width, rivals)
        going = np.flatnonzero(totals[:, 0] + beam.margin > endings[texts].max(axis=(1, 2)))
        if not going.size:
            break
        parents, offers = np.divmod(winners[going], words.shape[2])
        chosen = words[going[:, None], parents, offers]
        history = np.concatenate([history[going[:, None], parents], chosen[:, :, None]], axis=2)
        texts, totals = texts[going], totals[going]
        state = decoder.reorder(state, going, parents)

    best, places = _take_best(endings.reshape(sources, -1), beam.wanted)
    lengths, ranks = np.divmod(places, beam.width)
    return [
        [
            Candidate(ended[text, length, rank, :length].tolist(), float(score))
            for score, length, rank in zip(best[text], lengths[text], ranks[text], strict=True)
            if score > -np.inf
        ]
        for text in range(sources)
    ]


def _shortlist(log_probs: Scores, offered: Ids) -> tuple[Scores, Ids]:
    """Narrows thousands of words to a few dozen, so that the rules cost little."""
    texts, width, words = log_probs.shape
    rows = log_probs.reshape(-1, words)
    offered = offered.repeat(width, axis=0)
    cells = offered + np.arange(0, rows.size, words)[:, None]
    scores = rows.take(cells)
    rows.put(cells, -np.inf)
    new_scores, new_words = _take_best(rows, NEW_WORDS)
    return (
        np.concatenate([scores, new_scores], axis=1).reshape(texts, width, -1),
        np.concatenate([offered, new_words], axis=1).reshape(texts, width, -1),
    )


def _rivals(history: Ids, words: Ids, context: int) -> Ids:
    """One number for all offers [text, beam * offer] that would end in the same `context` words."""
    tails = history[:, :, max(history.shape[2] - context + 1, 0) :]
    first_alike = (tails[:, :, None] == tails[:, None]).all(axis=3).argmax(axis=2)
    return (words * history.shape[1] + first_alike[:, :, None]).reshape(len(words), -1)


def _take_best(scores: Scores, count: int, rivals: Ids | None = None) -> tuple[Scores, Ids]:
    """Spoils `scores`. For a few winners, repeated argmax is far quicker than a partition."""
    rows = np.arange(len(scores))
    best = np.empty((len(scores), count), dtype=np.float32)
    winners = np.empty((len(scores), count), dtype=np.int64)
    for rank in range(count):
        winners[:, rank] = winner = scores.argmax(axis=1)
        best[:, rank] = scores[rows, winner]
        scores[rows, winner] = -np.inf
        if rivals is not None:
            scores[rivals == rivals[rows, winner, None]] = -np.inf
    return best, winners
