"""Drives any summarizer's two graphs for the search.

`encode` gives arrays named `memory.*`, which never change, and `state.*`, which each hypothesis
carries: a recurrent decoder's hidden layers, or a feed-forward decoder's last few words. `step`
takes both with the search's inputs, and gives `chances` and a `next.*` for each `state.*`.

Two names are optional, and have a meaning: `memory.keep` [text, 1, source] is the logit that a
source word belongs in the summary, and `state.focus` [text, source] is the log of the attention.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gistline_models.batching import (
    PIECES_PER_CALL,
    Arrays,
    equal_shape_batches,
    piece_width,
    source_arrays,
)
from gistline_models.graphs import Graph
from gistline_models.search import Ids, Scores
from gistline_models.vocabulary import Source

MEMORY, STATE, NEXT = "memory.", "state.", "next."


@dataclass(frozen=True)
class GraphState:
    memory: Arrays  # each [text, ...]
    carried: Arrays  # each [text, beam, ...]

    def step_inputs(self, previous: Ids, room: Ids) -> Arrays:
        return self.memory | self.carried | {"previous": previous, "room": room}

    @property
    def salience(self) -> Scores | None:
        """[text, source]"""
        keep = self.memory.get(MEMORY + "keep")
        return None if keep is None else (1 + np.tanh(keep[:, 0] / 2)) / 2

    @property
    def attention(self) -> Scores | None:
        """[text, beam, source]"""
        focus = self.carried.get(STATE + "focus")
        return None if focus is None else np.exp(focus)


@dataclass(frozen=True)
class GraphDecoder:
    encode_graph: Graph
    step_graph: Graph

    def encode(self, sources: Sequence[Source]) -> GraphState:
        """The sources must share one word width."""
        batches = equal_shape_batches([list(map(piece_width, sources))], PIECES_PER_CALL)
        arrays: Arrays = {}
        for batch in batches:
            for name, part in self.encode_graph(source_arrays([sources[i] for i in batch])).items():
                if name not in arrays:
                    arrays[name] = np.empty((len(sources), *part.shape[1:]), part.dtype)
                arrays[name][batch] = part
        return GraphState(
            {name: array for name, array in arrays.items() if name.startswith(MEMORY)},
            {name: array[:, None] for name, array in arrays.items() if name.startswith(STATE)},
        )

    def step(self, state: GraphState, previous: Ids, room: Ids) -> tuple[Scores, GraphState]:
        arrays = self.step_graph(state.step_inputs(previous, room))
        carried = {name: arrays[NEXT + name.removeprefix(STATE)] for name in state.carried}
        after = GraphState(state.memory, carried)
        if "log_probs" in arrays:  # as up to format 3
            return arrays["log_probs"], after
        # Six times as fast as the runtime's, which also rounds an array's last values differently.
        with np.errstate(divide="ignore"):
            return np.log(arrays["chances"], out=arrays["chances"]), after

    def reorder(self, state: GraphState, texts: Ids, parents: Ids) -> GraphState:
        memory = {
            name: array if len(array) == len(texts) else array[texts]
            for name, array in state.memory.items()
        }
        carried = {name: array[texts[:, None], parents] for name, array in state.carried.items()}
        return GraphState(memory, carried)
