import numpy as np
import onnx
import pytest

from tests.support import folder_of


def test_products_are_int8_within_seven_bits(desk):
    graph = onnx.load(folder_of(desk) / "classify.onnx").graph
    weights = {tensor.name: onnx.numpy_helper.to_array(tensor) for tensor in graph.initializer}
    products = [node for node in graph.node if node.op_type == "MatMulIntegerToFloat"]
    assert len(products) == 6  # four in the layer, the pooling and the output
    assert {np.abs(weights[node.input[1]]).max() for node in products} == {63}
    assert not [n for n in graph.node if n.op_type == "MatMul" and n.input[1] in weights]


@pytest.mark.parametrize(
    ("model", "file", "layers"),
    [
        ("desk", "classify.onnx", 1),
        ("news", "encode.onnx", 1),
        ("starter-classifier", "classify.onnx", 6),
        ("starter-summarizer", "encode.onnx", 6),
    ],
)
def test_a_graph_states_the_shapes_of_its_largest_tensors(desk, news, model, file, layers):
    graph = onnx.load(folder_of(model) / file).graph
    shapes = {value.name: value.type.SerializeToString() for value in graph.value_info}
    for operator in ("Softmax", "Gelu"):
        outputs = [node.output[0] for node in graph.node if node.op_type == operator]
        stated = [shapes[name] for name in outputs if name in shapes]
        assert stated == stated[:1] * layers != []
    assert not any(value.metadata_props or value.doc_string for value in graph.value_info)
