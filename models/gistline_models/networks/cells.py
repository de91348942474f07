"""Recurrent cells: a step at a time for a decoder, and over a whole text for an encoder."""

import torch
from torch import Tensor, nn

from gistline_models.networks.encoder import Dropout
from gistline_models.parts import CellName


def gru_update(new: Tensor, old: Tensor, hidden: Tensor) -> Tensor:
    """From the gates' two products. Spelled out, so that those export as int8."""
    reset, update, candidate = new.chunk(3, dim=2)
    old_reset, old_update, old_candidate = old.chunk(3, dim=2)
    candidate = (candidate + (reset + old_reset).sigmoid() * old_candidate).tanh()
    return candidate + (update + old_update).sigmoid() * (hidden - candidate)


class Cell(nn.Module):
    """Its state is one tensor: the output, and after it an LSTM's memory."""

    def __init__(self, name: CellName, inputs: int, dim: int) -> None:
        super().__init__()
        self.name, self.dim = name, dim
        gates = {"rnn": 1, "gru": 3, "lstm": 4}[name]
        self.state_dim = dim * (2 if name == "lstm" else 1)
        self.input_gates = nn.Linear(inputs, gates * dim)
        self.hidden_gates = nn.Linear(dim, gates * dim)

    def forward(self, inputs: Tensor, state: Tensor) -> Tensor:
        """[text, beam, inputs] and [text, beam, state_dim] to the next state."""
        new, old = self.input_gates(inputs), self.hidden_gates(state[:, :, : self.dim])
        if self.name == "rnn":
            return (new + old).tanh()
        if self.name == "gru":
            return gru_update(new, old, state)
        admit, forget, candidate, emit = (new + old).chunk(4, dim=2)
        memory = forget.sigmoid() * state[:, :, self.dim :] + admit.sigmoid() * candidate.tanh()
        return torch.cat([emit.sigmoid() * memory.tanh(), memory], dim=2)


class Stack(nn.Module):
    """Layers of cells, whose states lie side by side in one tensor."""

    def __init__(self, name: CellName, inputs: int, dim: int, layers: int, dropout: float) -> None:
        super().__init__()
        cells = [Cell(name, dim if layer else inputs, dim) for layer in range(layers)]
        self.cells = nn.ModuleList(cells)
        self.dim, self.layer_dim = dim, cells[0].state_dim
        self.dropout = Dropout(dropout)

    def start(self, vector: Tensor) -> Tensor:
        """The state in which every layer holds `vector` [text, beam, dim]."""
        return vector.repeat(1, 1, len(self.cells) * self.layer_dim // self.dim)

    def output(self, state: Tensor) -> Tensor:
        return state[:, :, -self.layer_dim :][:, :, : self.dim]

    def forward(self, inputs: Tensor, state: Tensor) -> Tensor:
        states = []
        for cell, old in zip(self.cells, state.split(self.layer_dim, dim=2), strict=True):
            states.append(cell(self.dropout(inputs), old))
            inputs = states[-1][:, :, : self.dim]
        return torch.cat(states, dim=2)


class Scan(nn.Module):
    """One layer over a whole text, from left to right, by torch's or ONNX's own loop."""

    def __init__(self, name: CellName, inputs: int, dim: int) -> None:
        super().__init__()
        self.name, self.dim = name, dim
        kind = {"rnn": nn.RNN, "gru": nn.GRU, "lstm": nn.LSTM}[name]
        self.loop = kind(inputs, dim, batch_first=True)

    def forward(self, inputs: Tensor) -> Tensor:
        """[text, position, inputs] to [text, position, dim]."""
        if not torch.onnx.is_in_onnx_export():
            return self.loop(inputs)[0]
        # torch's exporter would unroll the loop, and so fix the length of a text.
        order = {"rnn": [0], "gru": [1, 0, 2], "lstm": [0, 3, 1, 2]}[self.name]  # of ONNX's gates
        new, old, new_bias, old_bias = (
            torch.cat([weight[gate * self.dim : (gate + 1) * self.dim] for gate in order])[None]
            for weight in self.loop.parameters()
        )
        states = torch.onnx.ops.symbolic(
            self.name.upper(),
            [inputs.transpose(0, 1), new, old, torch.cat([new_bias, old_bias], dim=1)],
            {"hidden_size": self.dim} | ({"linear_before_reset": 1} if self.name == "gru" else {}),
            dtype=inputs.dtype,
            shape=(inputs.shape[1], 1, inputs.shape[0], self.dim),
        )
        return states[:, 0].transpose(0, 1)
