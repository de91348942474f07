"""Runs one exported graph in ONNX Runtime."""

from collections.abc import Callable
from pathlib import Path

import onnxruntime

from gistline_models.batching import Arrays

Graph = Callable[[Arrays], Arrays]


class OnnxGraph:
    def __init__(self, file: Path) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = 3
        # Every call has another shape, so a plan cached for each would only grow.
        options.enable_mem_pattern = False
        self._session = onnxruntime.InferenceSession(file, options, ["CPUExecutionProvider"])
        self._inputs = [node.name for node in self._session.get_inputs()]
        self._outputs = [node.name for node in self._session.get_outputs()]

    def __call__(self, arrays: Arrays) -> Arrays:
        values = self._session.run(self._outputs, {name: arrays[name] for name in self._inputs})
        return dict(zip(self._outputs, values, strict=True))
