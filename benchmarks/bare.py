"""The ONNX graphs alone, with their inputs ready: the ceiling of every interface."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from gistline_models import batching
from gistline_models.graphs import OnnxGraph
from gistline_models.loading import load_folder
from gistline_models.summarizer import Summarizer


class Recorder:
    def __init__(self, folder: Path) -> None:
        self._calls: list[Callable[[], object]] = []
        self._model = load_folder(folder, open_graph=self._recording)

    def _recording(self, file: Path) -> Callable:
        graph = OnnxGraph(file)

        def call(arrays: batching.Arrays) -> batching.Arrays:
            self._calls.append(partial(graph, arrays))
            return graph(arrays)

        return call

    def graphs(self, texts: Sequence[str], **options: object) -> Callable[..., object]:
        """Makes again every call that answering these texts makes."""
        self._calls = calls = []
        self._model.answer(texts, **options)
        return lambda *_: batching.side_by_side(_run, calls, self._model.threads)


def _run(call: Callable[[], object]) -> None:
    call()


def encoder(model: Summarizer, texts: Sequence[str]) -> Callable[..., object]:
    """In the fullest batches that the texts allow."""
    sources = model.read(texts)
    widths = [
        list(map(measure, sources)) for measure in (batching.piece_width, batching.word_width)
    ]
    calls = [
        partial(model.decoder.encode_graph, batching.source_arrays([sources[row] for row in rows]))
        for rows in batching.equal_shape_batches(widths[:1], batching.PIECES_PER_CALL, widths[1])
    ]
    return lambda *_: batching.side_by_side(_run, calls, model.threads)
