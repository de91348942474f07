"""ABS+'s extractive features (Rush, Chopra and Weston 2015), with length and salience."""

from collections.abc import Iterable, Sequence

import numpy as np

from gistline_models.batching import pad
from gistline_models.manifest import FeatureWeights, Style
from gistline_models.search import Flags, Scores, Step
from gistline_models.source_index import SourceIndex
from gistline_models.vocabulary import END, RESERVED

FEATURES = ("word_bonus", *FeatureWeights.model_fields)


def weights_of(style: Style) -> dict[str, float]:
    return {"word_bonus": style.word_bonus, **style.feature_weights.model_dump()}


def with_weights(style: Style, weights: Iterable[float]) -> Style:
    bonus, *others = (round(float(weight), 3) for weight in weights)
    named = FeatureWeights(**dict(zip(FEATURES[1:], others, strict=True)))
    return style.model_copy(update={"word_bonus": bonus, "feature_weights": named})


class Features:
    """Each method is a feature: its value for every offer of a step."""

    def __init__(self, index: SourceIndex, style: Style, salience: Scores | None) -> None:
        self._index, self._usual = index, style.usual
        self._weights = {name: weight for name, weight in weights_of(style).items() if weight}
        by_stem = np.zeros(index.stems.shape, dtype=np.float32)
        if salience is not None:
            np.maximum.at(by_stem, (index.rows, index.stem_ids), salience)
            by_stem[:, :RESERVED] = 0
        self._salience = index.through_stems(by_stem)

    def gains(self, step: Step) -> Scores:
        total = np.zeros(step.words.shape, dtype=np.float32)
        for name, weight in self._weights.items():
            total += np.float32(weight) * getattr(self, name)(step)
        return total

    def sums(self, text: int, summaries: Sequence[list[int]]) -> Scores:
        """[summary, feature], for summaries of one source."""
        longest = max(map(len, summaries))
        ids = pad([[END, *summary] for summary in summaries], longest + 1, END)[None]
        sums = np.zeros((len(summaries), len(FEATURES)), dtype=np.float32)
        for end in range(1, longest + 1):
            step = Step(np.array([text]), ids[:, :, :end], ids[:, :, end, None])
            sums += np.hstack([getattr(self, name)(step)[0] for name in FEATURES])
        return sums

    def word_bonus(self, step: Step) -> Flags:
        """Any word up to the usual length. It offsets a model's liking for short summaries."""
        return (step.words != END) & (step.history.shape[2] <= self._usual)

    def unigram(self, step: Step) -> Flags:
        return step.read(self._index.places, step.words) < self._index.length

    def bigram(self, step: Step) -> Flags:
        return self._index.continues(step, context=1)

    def trigram(self, step: Step) -> Flags:
        return self._index.continues(step, context=2)

    def reorder(self, step: Step) -> Flags:
        """The source has the word before it has the last one."""
        last = step.read(self._index.places, step.last)
        return (step.read(self._index.places, step.words) < last) & (last < self._index.length)

    def salience(self, step: Step) -> Scores:
        """The encoder's chance that some form of the word belongs in the summary."""
        return step.read(self._salience, step.words)
