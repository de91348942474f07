"""One network of a classifier, and how passages are fed to it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gistline_models.batching import PIECES_PER_CALL, Arrays, equal_shape_batches, side_by_side
from gistline_models.config import ClassifierConfig
from gistline_models.familiarity import Familiarity
from gistline_models.graphs import Graph
from gistline_models.passages import SENTENCE_MARKS, Floats, Integers, Passages, Sentences, Windows
from gistline_models.pieces import PieceReader
from gistline_models.prototypes import Prototypes

Keep = Callable[[Arrays, Arrays], list[Floats]]  # of a call's inputs and outputs


class TierKind(NamedTuple):
    graph_file: str
    familiarity_file: str
    pieces_per_call: int
    width_step: int
    by_sentence: bool = False

    def windows(self, size: int, reader: PieceReader) -> Windows:
        if not self.by_sentence:
            return Windows(size, reader.markers, self.width_step)
        ends = frozenset(reader.pieces_among(SENTENCE_MARKS))
        return Sentences(size, reader.markers, self.width_step, ends)


# The student's calls are so cheap that fewer and larger ones gain more than padding costs.
STUDENT = TierKind("student.onnx", "student-familiarity.npz", 2048, 4)
ENCODER = TierKind("classify.onnx", "familiarity.npz", PIECES_PER_CALL, 2)
SCRATCH = ENCODER._replace(pieces_per_call=2048, width_step=4)
SENTENCES = SCRATCH._replace(by_sentence=True)


def kinds_in(config: ClassifierConfig) -> list[TierKind]:
    if config.encoder.kind != "bert":
        return [SENTENCES if config.encoder.kind == "hierarchical" else SCRATCH]
    if config.student is None:
        return [ENCODER]
    return [STUDENT] if config.student.alone else [STUDENT, ENCODER]


class Opinion(NamedTuple):
    logits: Floats  # [text, label]
    distances: Floats  # [text, measure]


class Embedding(NamedTuple):
    logits: Floats
    states: Floats  # [text, view, dim]


@dataclass(frozen=True)
class Tier:
    kind: TierKind
    graph: Graph
    windows: Windows
    familiarity: Familiarity | None = None
    prototypes: Prototypes | None = None

    def consult(self, passages: Passages, threads: int) -> Opinion:
        def opinion(arrays: Arrays, outputs: Arrays) -> list[Floats]:
            logits = self._logits(outputs)
            if self.familiarity is None:
                return [logits, np.zeros((len(logits), 0))]
            labels = logits.argmax(axis=1)
            return [logits, self.familiarity.distances(arrays, outputs["states"], labels)]

        return Opinion(*self._run(passages, threads, opinion))

    def embed(self, passages: Passages, threads: int) -> Embedding:
        return Embedding(*self._run(passages, threads, _taking("logits", "states")))

    def logits_of(self, variants: Sequence[Sequence[Integers]], threads: int) -> Floats:
        """Of texts that are already cut into windows. A window that several share is read once."""
        distinct = {window.tobytes(): window for windows in variants for window in windows}
        passages = Passages.of(list(distinct.values()))
        names = ["log_attention", "logits", *["states"] * bool(self.prototypes)]
        attention, *outputs = self._run(passages, threads, _taking(*names))
        rows = {key: row for row, key in enumerate(distinct)}
        own = [[rows[window.tobytes()] for window in windows] for windows in variants]
        pooled = (
            np.array([np.tensordot(_shares(attention[rows]), output[rows], 1) for rows in own])
            for output in outputs
        )
        return self._logits(dict(zip(names[1:], pooled, strict=True)))

    def _logits(self, outputs: Arrays) -> Floats:
        if self.prototypes is None:
            return outputs["logits"]
        return self.prototypes.joined(outputs["logits"], outputs["states"][:, -1])

    def _run(self, passages: Passages, threads: int, keep: Keep) -> list[Floats]:
        def run(rows: Integers) -> list[Floats]:
            arrays = self.windows.arrays(passages.take(rows))
            return keep(arrays, self._pooled(arrays))

        batches = equal_shape_batches(self.windows.shapes(passages), self.kind.pieces_per_call)
        places = np.concatenate(batches).argsort()
        parts = zip(*side_by_side(run, batches, threads), strict=True)
        return [np.concatenate(part)[places] for part in parts]

    def _pooled(self, arrays: Arrays) -> Arrays:
        """Reads a long text a few windows a call, since all at once take tens of megabytes."""
        _, count, width = arrays["pieces"].shape
        # Sentences are read in each other's light, so they cannot be parted.
        step = count if self.kind.by_sentence else max(self.kind.pieces_per_call // width, 1)
        parts = [
            self.graph({name: array[:, start : start + step] for name, array in arrays.items()})
            for start in range(0, count, step)
        ]
        if len(parts) == 1:
            return parts[0]
        shares = _shares(np.array([part["log_attention"] for part in parts]))  # [part, text]
        return {
            name: np.einsum("pt,pt...->t...", shares, [part[name] for part in parts])
            for name in ("logits", "states")
        }


def _taking(*names: str) -> Keep:
    return lambda _, outputs: [outputs[name] for name in names]


def _shares(log_attention: Floats) -> Floats:
    """Weighing each part's logits so equals one softmax over all their pieces."""
    return np.exp(log_attention - np.logaddexp.reduce(log_attention))


def from_format_2(graph: Graph) -> Graph:
    """Up to format 2, a classifier's graph read one window and gave probabilities."""

    def run(arrays: Arrays) -> Arrays:
        chances = graph({name: array[:, 0] for name, array in arrays.items()})["probabilities"]
        return {"logits": np.log(np.maximum(chances, 1e-30)), "log_attention": chances[:, 0] * 0}

    return run
