"""Rewrites an ONNX graph's weight products and embedding tables as int8.

ONNX Runtime's own dynamic quantization takes one scale for a whole batch, which makes a text's
answer depend on its batch mates. Here each row of activations has its own. The weights of a
product keep to 7 bits, since sums of 8-bit products can saturate on a CPU without VNNI.

A weight `w` becomes `w.int8` [in, out] and `w.scale` [out] for a product, and `w.rows`
[row, dim] and `w.row_scale` [row, 1] for a table: enough to rebuild the network from the graph.
"""

from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import NodeProto, TensorProto, helper, numpy_helper

PRODUCT_LIMIT, TABLE_LIMIT, ACTIVATION_LIMIT = 63, 127, 127
GELU_DIP = 0.17  # GELU is never further below zero
RUNTIME_DOMAIN = "com.microsoft"


def _to_int8(rows: NDArray[Any], limit: int) -> tuple[NDArray[Any], NDArray[Any]]:
    scales = np.maximum(np.abs(rows).max(axis=1, keepdims=True), 1e-12) / limit
    return np.round(rows / scales).astype(np.int8), scales.astype(np.float32)


class _Rewriter:
    def __init__(self, graph: onnx.GraphProto) -> None:
        self.constants = {t.name: numpy_helper.to_array(t) for t in graph.initializer}
        self.transposes = {
            node.output[0]: node.input[0]
            for node in graph.node
            if node.op_type == "Transpose" and self._is_matrix(node.input[0])
        }
        self.gelus = {node.output[0] for node in graph.node if node.op_type == "Gelu"}
        self.nodes: list[NodeProto] = []
        self.rounded: dict[str, tuple[str, str]] = {}

    def rewrite(self, node: NodeProto) -> None:
        if node.output[0] in self.transposes:
            return
        if node.op_type == "MatMul" and node.input[1] in self.transposes:
            self._product(node.input[0], self.transposes[node.input[1]], node.output[0])
        elif node.op_type == "Gemm" and self._is_matrix(node.input[1]):
            raise NotImplementedError("Give each nn.Linear a [text, position, dim] input.")
        elif node.op_type == "Gather" and self._is_matrix(node.input[0]):
            self._look_up(node.input[0], node.input[1], node.output[0])
        else:
            self.nodes.append(node)

    def _product(self, values: str, weight: str, output: str) -> None:
        integers, scales = _to_int8(self.constants[weight], PRODUCT_LIMIT)
        rounded, steps = self._round_rows(values, output)
        inputs = [
            rounded,
            self._constant(f"{weight}.int8", integers.T),
            self._constant("one", np.float32(1)),
            self._constant(f"{weight}.scale", scales[:, 0]),
            "activation_zero",
        ]
        unscaled = self._add("MatMulIntegerToFloat", inputs, f"{output}.raw", domain=RUNTIME_DOMAIN)
        self._add("Mul", [unscaled, steps], output)

    def _round_rows(self, values: str, name: str) -> tuple[str, str]:
        """The values as uint8, and each row's step."""
        if values not in self.rounded:
            after_gelu = values in self.gelus
            sizes = values if after_gelu else self._add("Abs", [values], f"{name}.sizes")
            least = ("gelu_dip", GELU_DIP) if after_gelu else ("tiny", 1e-12)
            last_axis = self._constant("last_axis", np.array([-1]))
            peaks = self._add("ReduceMax", [sizes, last_axis], f"{name}.peaks")
            floor = self._constant(least[0], np.float32(least[1]))
            peaks = self._add("Max", [peaks, floor], f"{name}.p")
            unit = self._constant("activation_step", np.float32(1 / ACTIVATION_LIMIT))
            steps = self._add("Mul", [peaks, unit], f"{name}.steps")

            # QuantizeLinear takes a scale for each row only of a matrix.
            matrix = self._add("Flatten", [values], f"{name}.matrix", axis=-1)
            scales = self._add("Reshape", [steps, last_axis], f"{name}.scales")
            zero = self._constant("activation_zero", np.uint8(128))
            rows = self._add("Shape", [scales], f"{name}.row_count")
            zeros = self._add("Expand", [zero, rows], f"{name}.zeros")
            rounded = self._add("QuantizeLinear", [matrix, scales, zeros], f"{name}.flat", axis=0)
            shape = self._add("Shape", [values], f"{name}.shape")
            self.rounded[values] = self._add("Reshape", [rounded, shape], f"{name}.rounded"), steps
        return self.rounded[values]

    def _look_up(self, table: str, indices: str, output: str) -> None:
        integers, scales = _to_int8(self.constants[table], TABLE_LIMIT)
        self._constant(f"{table}.rows", integers)
        self._constant(f"{table}.row_scale", scales)
        rows = self._add("Gather", [f"{table}.rows", indices], f"{output}.rows")
        rows = self._add("Cast", [rows], f"{output}.floats", to=TensorProto.FLOAT)
        row_scales = self._add("Gather", [f"{table}.row_scale", indices], f"{output}.scales")
        self._add("Mul", [rows, row_scales], output)

    def _is_matrix(self, name: str) -> bool:
        return name in self.constants and self.constants[name].ndim == 2

    def _constant(self, name: str, value: Any) -> str:
        self.constants[name] = np.asarray(value, order="C")
        return name

    def _add(self, operator: str, inputs: list[str], output: str, **attributes: Any) -> str:
        self.nodes.append(helper.make_node(operator, inputs, [output], **attributes))
        return output


def quantize(model: onnx.ModelProto) -> onnx.ModelProto:
    rewriter = _Rewriter(model.graph)
    for node in model.graph.node:
        rewriter.rewrite(node)
    used = {name for node in rewriter.nodes for name in node.input}
    constants = [
        numpy_helper.from_array(array, name)
        for name, array in rewriter.constants.items()
        if name in used
    ]
    graph = model.graph
    return helper.make_model(
        helper.make_graph(
            rewriter.nodes, "gistline", graph.input, graph.output, constants, None, graph.value_info
        ),
        opset_imports=[*model.opset_import, helper.make_opsetid(RUNTIME_DOMAIN, 1)],
        ir_version=model.ir_version,
    )


def read_weights(file: Path) -> dict[str, NDArray[Any]]:
    """A quantized graph's constants, with each int8 weight as float32 in torch's shape.

    Each weight is put at a random place within its rounding step. From the middle of the step, a
    small change made by further training would be rounded away again at the next export.
    """
    rng = np.random.default_rng(0)

    def spread(integers: NDArray[Any]) -> NDArray[Any]:
        return integers + rng.random(integers.shape, dtype=np.float32) - np.float32(0.5)

    stored = {t.name: numpy_helper.to_array(t) for t in onnx.load(file).graph.initializer}
    weights = {}
    for name, values in stored.items():
        weight, _, part = name.rpartition(".")
        if part == "rows":
            weights[weight] = spread(values) * stored[f"{weight}.row_scale"]
        elif part == "int8":
            weights.setdefault(weight, (spread(values) * stored[f"{weight}.scale"]).T)
        elif part not in ("scale", "row_scale"):
            weights[name] = values
    return weights
