"""Fixed texts whose answers travel with a model, to show that a machine computes them alike."""

import numpy as np

from gistline_models.errors import GistlineError
from gistline_models.manifest import Probe
from gistline_models.model import Model

TEXTS = ("The harbour board will not raise its fees in 2031.", "My order has not arrived.")
KEPT_CHANCES = 3
TOLERANCE = 0.1


def take_probes(model: Model) -> list[Probe]:
    probes = []
    for text in TEXTS:
        chances = model.chances(text)
        likeliest = np.argsort(-chances)[:KEPT_CHANCES].tolist()
        probes.append(Probe(text=text, chances={i: round(float(chances[i]), 4) for i in likeliest}))
    return probes


def check_probes(model: Model, probes: list[Probe]) -> None:
    for probe in probes:
        found = model.chances(probe.text)[list(probe.chances)]
        drift = np.abs(found - list(probe.chances.values())).max()
        if not drift <= TOLERANCE:
            raise GistlineError(
                f"{model.name} answers differently here than where it was trained: a probability "
                f"is off by {drift:.2f}. Try another version of onnxruntime, or another CPU."
            )
