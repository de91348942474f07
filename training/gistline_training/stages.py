"""A network's methods as graphs of named tensors, to run in torch or to export."""

from collections.abc import Callable

import numpy as np
import torch
from torch import nn

from gistline_models.batching import Arrays, source_arrays
from gistline_models.decoder import MEMORY, NEXT, STATE, GraphDecoder
from gistline_models.manifest import ENCODE_GRAPH, STEP_GRAPH
from gistline_models.networks.encoder import Tensors
from gistline_models.pieces import WordReading
from gistline_models.vocabulary import Source, Vocabulary
from gistline_models.words import Word


class Stage(nn.Module):
    def __init__(
        self,
        network: nn.Module,
        compute: Callable[[Tensors], Tensors],
        sample: Callable[[int], Arrays],
    ) -> None:
        """`sample(scale)` makes inputs whose free axes all grow with the scale."""
        super().__init__()
        self.sample = sample
        self.network = network
        self.compute = compute

    def forward(self, inputs: Tensors) -> Tensors:
        return self.compute(inputs)

    @torch.no_grad()
    def run(self, arrays: Arrays) -> Arrays:
        device = next(self.network.parameters()).device
        outputs = self({name: torch.from_numpy(a).to(device) for name, a in arrays.items()})
        return {
            name: (tensor.float() if tensor.is_floating_point() else tensor).cpu().numpy()
            for name, tensor in outputs.items()
        }


def summarizer_stages(network: nn.Module) -> dict[str, Stage]:
    """Wraps any network with `encode` and `step` methods for `GraphDecoder`."""

    def encode(inputs: Tensors) -> Tensors:
        memory, state = network.encode(**inputs)  # type: ignore[operator]
        return _prefixed(MEMORY, memory) | _prefixed(STATE, state)

    def step(inputs: Tensors) -> Tensors:
        chances, state = network.step(  # type: ignore[operator]
            _under(MEMORY, inputs), _under(STATE, inputs), inputs["previous"], inputs["room"]
        )
        return {"chances": chances} | _prefixed(NEXT, state)

    def step_sample(scale: int) -> Arrays:
        beam = scale + 3
        decoder = GraphDecoder(encode_stage.run, step_stage.run)
        state = decoder.encode(_sources(scale))
        state = decoder.reorder(state, np.arange(scale), np.zeros((scale, beam), dtype=np.int64))
        previous = np.zeros((scale, beam), dtype=np.int64)
        return state.step_inputs(previous, room=np.stack([previous, previous], axis=2))

    encode_stage = Stage(network, encode, lambda scale: source_arrays(_sources(scale)))
    step_stage = Stage(network, step, step_sample)
    return {ENCODE_GRAPH: encode_stage, STEP_GRAPH: step_stage}


def label_stage(network: nn.Module) -> Stage:
    """Wraps any network that answers as `Pooling` does."""

    def sample(scale: int) -> Arrays:
        pieces = np.zeros((scale, scale + 3, 4 * scale), dtype=np.int64)
        return {"pieces": pieces, "piece_mask": pieces == 0}

    return Stage(network, lambda inputs: network(**inputs), sample)


def _sources(scale: int) -> list[Source]:
    words = [Word("a", " ")] * 16 * scale
    reading = WordReading([0] * 4 * scale, False, words, [1] * len(words))
    return [Vocabulary([]).source(reading)] * scale


def _prefixed(prefix: str, tensors: Tensors) -> Tensors:
    return {prefix + name: tensor for name, tensor in tensors.items()}


def _under(prefix: str, tensors: Tensors) -> Tensors:
    return {name.removeprefix(prefix): t for name, t in tensors.items() if name.startswith(prefix)}
