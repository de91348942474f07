"""How far a text lies from the training texts, by several measures."""

from dataclasses import dataclass

import numpy as np

from gistline_models.batching import Arrays
from gistline_models.passages import Floats, Integers
from gistline_models.stored_arrays import StoredArrays


@dataclass(frozen=True)
class Familiarity(StoredArrays):
    """A view is one pooled state of a network. A table scores each piece for how odd it is."""

    whitenings: Floats  # [view, direction, dim]
    centres: Floats  # [label, view, dim]
    scales: Floats  # [label, view]
    tables: Floats  # [table, piece]

    def distances(self, arrays: Arrays, states: Floats, labels: Integers) -> Floats:
        """[text, view then table]."""
        return np.hstack([self.by_state(states, labels), self.by_wording(arrays)])

    def by_state(self, states: Floats, labels: Integers) -> Floats:
        """Mahalanobis distances from each text's label, as in Lee et al. 2018."""
        # Not BLAS, whose rounding changes with the number of rows.
        gaps = np.einsum("tvd,vkd->tvk", unit(states) - self.centres[labels], self.whitenings)
        return np.sqrt(np.square(gaps).mean(axis=2)) / self.scales[labels]

    def by_wording(self, arrays: Arrays) -> Floats:
        pieces, mask = (arrays[n].reshape(len(arrays[n]), -1) for n in ("pieces", "piece_mask"))
        return ((self.tables.take(pieces, axis=1) * mask).sum(axis=2) / mask.sum(axis=1)).T


def unit(states: Floats) -> Floats:
    return states / np.maximum(np.linalg.norm(states, axis=-1, keepdims=True), 1e-9)
