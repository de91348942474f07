"""Runs one exported graph in ONNX Runtime."""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from threading import Semaphore

import onnxruntime

from gistline_models.batching import Arrays, usable_cores
from gistline_models.memory import reuse_freed_memory

Graph = Callable[[Arrays], Arrays]

# For a program that imported the library before this package could turn its reports off.
onnxruntime.disable_telemetry_events()


@cache
def _turns() -> Semaphore:
    """All graphs take turns, since a long text's call holds tens of megabytes."""
    return Semaphore(usable_cores())


class OnnxGraph:
    def __init__(self, file: Path) -> None:
        self._turns = _turns()
        reuse_freed_memory()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = 3
        # The arena hands a thread the blocks that are still in another core's cache, which costs
        # two cores a quarter of their speed or more. malloc keeps each thread's blocks apart.
        options.enable_cpu_mem_arena = False
        # Every call has another shape, so a plan cached for each would only grow.
        options.enable_mem_pattern = False
        self._session = onnxruntime.InferenceSession(file, options, ["CPUExecutionProvider"])
        self._inputs = [node.name for node in self._session.get_inputs()]
        self._outputs = [node.name for node in self._session.get_outputs()]

    def __call__(self, arrays: Arrays) -> Arrays:
        with self._turns:
            values = self._session.run(self._outputs, {name: arrays[name] for name in self._inputs})
        return dict(zip(self._outputs, values, strict=True))
