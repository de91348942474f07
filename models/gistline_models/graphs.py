"""Runs one exported graph in ONNX Runtime."""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from threading import Semaphore

import onnxruntime

from gistline_models.batching import Arrays, usable_cores

Graph = Callable[[Arrays], Arrays]
_GROW_AS_REQUESTED = 1  # the default doubles


@cache
def _share_memory() -> Semaphore:
    """All graphs draw on one arena, and take turns: a long text's call holds tens of megabytes."""
    kind, place = onnxruntime.OrtAllocatorType.ORT_ARENA_ALLOCATOR, onnxruntime.OrtMemType.DEFAULT
    onnxruntime.create_and_register_allocator(
        onnxruntime.OrtMemoryInfo("Cpu", kind, 0, place),
        onnxruntime.OrtArenaCfg({"arena_extend_strategy": _GROW_AS_REQUESTED}),
    )
    return Semaphore(usable_cores())


class OnnxGraph:
    def __init__(self, file: Path) -> None:
        self._turns = _share_memory()
        options = onnxruntime.SessionOptions()
        options.add_session_config_entry("session.use_env_allocators", "1")
        options.intra_op_num_threads = 1
        options.log_severity_level = 3
        # Every call has another shape, so a plan cached for each would only grow.
        options.enable_mem_pattern = False
        self._session = onnxruntime.InferenceSession(file, options, ["CPUExecutionProvider"])
        self._inputs = [node.name for node in self._session.get_inputs()]
        self._outputs = [node.name for node in self._session.get_outputs()]

    def __call__(self, arrays: Arrays) -> Arrays:
        with self._turns:
            values = self._session.run(self._outputs, {name: arrays[name] for name in self._inputs})
        return dict(zip(self._outputs, values, strict=True))
