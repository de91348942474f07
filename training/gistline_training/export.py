"""Exports a stage of a network to an int8 ONNX file."""

import logging
import warnings
from pathlib import Path

import onnx
import torch

from gistline_training.quantize import quantize
from gistline_training.stages import Stage

OPSET = 20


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
            optimize=False,  # it would fold the weights' names away; the runtime optimizes anyway
            verbose=False,
        )
    assert program
    onnx.save(quantize(program.model_proto), file)
