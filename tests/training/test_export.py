"""Other kinds of decoder go through the same export, runtime and search."""

import numpy as np
import onnx
import pytest
import torch
from torch import nn

from gistline_models.decoder import GraphDecoder
from gistline_models.graphs import OnnxGraph
from gistline_models.manifest import Style
from gistline_models.rules import SummaryRules
from gistline_models.search import Beam, search
from gistline_models.source_index import SourceIndex
from gistline_models.vocabulary import Vocabulary
from gistline_training.export import export
from gistline_training.stages import summarizer_stages
from tests.support import folder_of, source_of

DIM, WORDS, CONTEXT = 16, 40, 3


class Toy(nn.Module):
    def __init__(self):
        super().__init__()
        self.pieces = nn.Embedding(WORDS, DIM)
        self.words = nn.Embedding(WORDS, DIM)
        self.output = nn.Linear(2 * DIM, WORDS)

    def encode(self, pieces, piece_mask, first_pieces, word_ids):
        states = self.pieces(pieces.gather(1, first_pieces))
        return {"states": states}, self.first_state(states[:, 0], word_ids)

    def predict(self, hidden, memory):
        context = (hidden @ memory["states"].mT).softmax(-1) @ memory["states"]
        return self.output(torch.cat([hidden, context], dim=2)).log_softmax(-1)


class FeedForward(Toy):
    """As in ABS: the state is the last few words."""

    def __init__(self):
        super().__init__()
        self.hidden = nn.Linear(CONTEXT * DIM, DIM)

    def first_state(self, summary, word_ids):
        return {"context": word_ids[:, :CONTEXT] * 0}

    def step(self, memory, state, previous, room):
        context = torch.cat([state["context"][:, :, 1:], previous[:, :, None]], dim=2)
        hidden = self.hidden(self.words(context).flatten(2)).tanh()
        return self.predict(hidden, memory), {"context": context}


class Recurrent(Toy):
    """An LSTM: the state has two parts."""

    def __init__(self):
        super().__init__()
        self.gates = nn.Linear(2 * DIM, 4 * DIM)

    def first_state(self, summary, word_ids):
        return {"hidden": summary.tanh(), "cell": summary * 2}

    def step(self, memory, state, previous, room):
        read = torch.cat([self.words(previous), state["hidden"]], dim=2)
        forget, admit, candidate, emit = self.gates(read).chunk(4, dim=2)
        cell = forget.sigmoid() * state["cell"] + admit.sigmoid() * candidate.tanh()
        hidden = emit.sigmoid() * cell.tanh()
        return self.predict(hidden, memory), {"hidden": hidden, "cell": cell}


@pytest.mark.parametrize("kind", [FeedForward, Recurrent])
def test_the_protocol_fits(kind, tmp_path):
    torch.manual_seed(0)
    stages = summarizer_stages(kind())
    for name, stage in stages.items():
        export(stage, tmp_path / name)
    exported = GraphDecoder(*(OnnxGraph(tmp_path / name) for name in stages))
    in_torch = GraphDecoder(*(stage.run for stage in stages.values()))
    # The toys write from a fixed vocabulary, in which every source word has its place.
    vocabulary = Vocabulary([f" {letter}" for letter in "abcdefghijklmnopqrstuv"])
    style = Style(shortest=1, usual=6, longest=6, word_bonus=4)
    sources = [source_of("a b c d e f g h i j k l"[: 2 * n], vocabulary) for n in (9, 12, 10)]

    def scores_after_a_reorder(decoder):
        words = np.array([[5, 6], [7, 8], [9, 10]])
        room = np.zeros((3, 2, 2), dtype=np.int64)
        state = decoder.reorder(decoder.encode(sources), np.arange(3), np.zeros((3, 2), int))
        _, state = decoder.step(state, words, room)
        state = decoder.reorder(state, np.array([0, 2]), np.array([[1, 0], [1, 1]]))
        return decoder.step(state, words[:2], room[:2])[0]

    np.testing.assert_allclose(*map(scores_after_a_reorder, (exported, in_torch)), atol=0.05)

    def summaries(batch):
        rules = SummaryRules(SourceIndex(batch, vocabulary), style)
        found = search(exported, exported.encode(batch), rules, Beam(3, 6, 1.0))
        return [candidate.ids for [candidate] in found]

    assert all(summaries(sources))
    assert summaries(sources) == [summaries([source])[0] for source in sources]


def test_products_are_int8_within_seven_bits(desk):
    graph = onnx.load(folder_of(desk) / "classify.onnx").graph
    weights = {tensor.name: onnx.numpy_helper.to_array(tensor) for tensor in graph.initializer}
    products = [node for node in graph.node if node.op_type == "MatMulIntegerToFloat"]
    assert len(products) == 6  # four in the layer, the pooling and the output
    assert {np.abs(weights[node.input[1]]).max() for node in products} == {63}
    assert not [n for n in graph.node if n.op_type == "MatMul" and n.input[1] in weights]
