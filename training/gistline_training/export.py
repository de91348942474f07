"""Exports a stage of a network to an int8 ONNX file."""

import logging
import warnings
from pathlib import Path

import onnx
import torch
from onnxscript import optimizer

from gistline_training.quantize import quantize
from gistline_training.stages import Stage

OPSET = 20
LARGEST = {("Softmax", 4), ("Gelu", 3)}  # by operator and rank


def export(stage: Stage, file: Path) -> None:
    stage.eval()
    sample, larger = stage.sample(2), stage.sample(3)
    # Whatever differs between two samples may have any size.
    free_axes = {
        name: {
            axis: torch.export.Dim.DYNAMIC
            for axis, size in enumerate(array.shape)
            if size != larger[name].shape[axis]
        }
        for name, array in sample.items()
    }
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(), torch.no_grad():
        warnings.simplefilter("ignore")
        program = torch.onnx.export(
            stage,
            (),
            kwargs={"inputs": {name: torch.from_numpy(array) for name, array in sample.items()}},
            dynamic_shapes={"inputs": free_axes},
            input_names=list(sample),
            output_names=list(stage.run(sample)),
            opset_version=OPSET,
            optimize=False,  # only after quantizing, which needs the weights' names
            verbose=False,
        )
    assert program
    model = optimizer.optimize(quantize(program.model_proto))
    _keep_largest_shapes(model.graph)
    _drop_notes(model.graph)
    onnx.save(model, file)


def _keep_largest_shapes(graph: onnx.GraphProto) -> None:
    """Keeps the shapes of the attention maps and the feed-forward states, and drops the others.

    The runtime's layers share a buffer where they know that its shape fits. Fresh blocks of this
    size would fragment the heap. With every shape known, it fuses nodes into slower ones.
    """
    operators = {node.output[0]: node.op_type for node in graph.node}
    largest = [
        value.type
        for value in graph.value_info
        if (operators.get(value.name), len(value.type.tensor_type.shape.dim)) in LARGEST
    ]
    kept = [value for value in graph.value_info if value.type in largest]
    graph.ClearField("value_info")
    graph.value_info.extend(kept)


def _drop_notes(graph: onnx.GraphProto) -> None:
    """The exporter's notes hold stack traces, with the paths of the machine that trained."""
    values = [*graph.input, *graph.output, *graph.value_info, *graph.initializer]
    for part in [graph, *graph.node, *values]:
        part.ClearField("metadata_props")
        part.ClearField("doc_string")
