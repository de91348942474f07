import numpy as np
import onnx

from tests.support import folder_of


def test_products_are_int8_within_seven_bits(desk):
    graph = onnx.load(folder_of(desk) / "classify.onnx").graph
    weights = {tensor.name: onnx.numpy_helper.to_array(tensor) for tensor in graph.initializer}
    products = [node for node in graph.node if node.op_type == "MatMulIntegerToFloat"]
    assert len(products) == 6  # four in the layer, the pooling and the output
    assert {np.abs(weights[node.input[1]]).max() for node in products} == {63}
    assert not [n for n in graph.node if n.op_type == "MatMul" and n.input[1] in weights]
