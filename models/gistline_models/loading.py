"""Opens a model folder. Nothing here needs a network or torch."""

import json
from collections.abc import Callable
from pathlib import Path

from gistline_models import manifest as files
from gistline_models.classifier import Classifier
from gistline_models.decoder import GraphDecoder
from gistline_models.graphs import Graph, OnnxGraph
from gistline_models.pieces import PieceReader
from gistline_models.summarizer import Summarizer
from gistline_models.vocabulary import Vocabulary


def load_folder(
    folder: Path, threads: int | None = None, open_graph: Callable[[Path], Graph] = OnnxGraph
) -> Summarizer | Classifier:
    manifest = files.read_manifest(folder)
    files.verify(folder, manifest)
    config = manifest.config
    reader = PieceReader(folder / files.TOKENIZER, config.encoder.window)
    if config.task == "classifier":
        assert manifest.labels
        graph = open_graph(folder / files.CLASSIFY_GRAPH)
        return Classifier(manifest.tag, reader, manifest.labels, graph, threads)
    assert manifest.style
    return Summarizer(
        manifest.tag,
        reader,
        Vocabulary(json.loads((folder / files.VOCABULARY).read_bytes())),
        GraphDecoder(
            open_graph(folder / files.ENCODE_GRAPH), open_graph(folder / files.STEP_GRAPH)
        ),
        manifest.style,
        config.search.beam,
        threads,
    )
