"""A second opinion from an encoder's pooled state: which label's typical texts it lies nearest."""

from dataclasses import dataclass

import numpy as np

from gistline_models.familiarity import unit
from gistline_models.passages import Floats
from gistline_models.stored_arrays import StoredArrays

SHARPNESS = 33  # of the soft maximum over a label's cosines


def placed(states: Floats, mean: Floats, axes: Floats) -> Floats:
    """[text, axis]: each state's direction from the mean."""
    # Not BLAS, whose rounding changes with the number of rows.
    return unit(np.einsum("td,ad->ta", states - mean, axes))


@dataclass(frozen=True)
class Prototypes(StoredArrays):
    """Each is the mean direction of a few similar training texts with one label."""

    mean: Floats  # [dim]
    axes: Floats  # [axis, dim]
    directions: Floats  # [label, prototype, axis]
    scale: Floats  # brings `nearness` to the spread of the network's logits

    def nearness(self, states: Floats) -> Floats:
        """[text, label], from [text, dim]."""
        cosines = np.einsum("ta,lpa->tlp", placed(states, self.mean, self.axes), self.directions)
        return np.log(np.exp(SHARPNESS * cosines).mean(axis=2)) / SHARPNESS

    def joined(self, logits: Floats, states: Floats) -> Floats:
        return (logits + self.scale * self.nearness(states)) / 2
