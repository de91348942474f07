"""Finds each label's prototypes among the encoder's states of the training texts."""

from dataclasses import replace

import numpy as np

from gistline_models.batching import usable_cores
from gistline_models.familiarity import unit
from gistline_models.passages import Floats
from gistline_models.prototypes import Prototypes, placed
from gistline_models.tiers import Tier
from gistline_training.labelled import Labelled

MOST_PROTOTYPES, MOST_AXES = 1024, 128
# A prototype of one row would store that row's state.
USUAL_ROWS, FEWEST_ROWS = 4, 2
ROUNDS = 8


def learn_prototypes(tier: Tier, data: Labelled, pieces: int) -> Prototypes:
    """From a sample of about so many pieces."""
    rows = data.balanced_sample(pieces, least=FEWEST_ROWS)
    logits, views = tier.embed(data.passages.take(rows), usable_cores())
    states, members = views[:, -1], data.truth(rows.tolist()).T > 0
    mean = states.mean(axis=0)
    axes = np.linalg.eigh((states - mean).T @ (states - mean)).eigenvectors.T[-MOST_AXES:].copy()
    points = placed(states, mean, axes)
    groups = [_centres(points[own], MOST_PROTOTYPES // len(members)) for own in members]
    # A label with few has them repeated, so that it is as likely as one with many.
    shape = max(map(len, groups)), points.shape[1]
    directions = np.stack([np.resize(group, shape) for group in groups])
    found = Prototypes(mean, axes, directions, scale=np.ones(1))
    spread = found.nearness(states).std(axis=1).mean()
    return replace(found, scale=np.array(logits.std(axis=1).mean() / (spread + 1e-6)))


def _centres(points: Floats, most: int) -> Floats:
    """Spherical k-means, of points in random order."""
    centres = points[: max(min(len(points) // USUAL_ROWS, most), 1)]
    for _ in range(ROUNDS if len(points) else 0):
        nearest = (points @ centres.T).argmax(axis=1)
        sums = np.zeros_like(centres)
        np.add.at(sums, nearest, points)
        sizes = np.bincount(nearest, minlength=len(centres))
        centres = unit(sums[sizes >= min(FEWEST_ROWS, len(points))])
    return centres
