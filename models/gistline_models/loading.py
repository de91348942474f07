"""Opens a model folder. Nothing here needs a network or torch."""

import json
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from gistline_models import manifest as files
from gistline_models.cascade import Cascade
from gistline_models.classifier import Classifier
from gistline_models.decoder import GraphDecoder
from gistline_models.errors import GistlineError
from gistline_models.familiarity import Familiarity
from gistline_models.graphs import Graph, OnnxGraph
from gistline_models.pieces import PieceReader
from gistline_models.probes import check_probes
from gistline_models.prototypes import Prototypes
from gistline_models.summarizer import Summarizer
from gistline_models.tiers import Tier, from_format_2, kinds_in
from gistline_models.vocabulary import Vocabulary


def load_folder(
    folder: Path, threads: int | None = None, open_graph: Callable[[Path], Graph] = OnnxGraph
) -> Summarizer | Classifier:
    manifest = files.read_manifest(folder)
    files.verify(folder, manifest)
    try:
        model = _assemble(folder, manifest, threads, open_graph)
    except Exception as error:  # the runtime's and the tokenizer's have no narrower class
        raise GistlineError(f"Cannot open {manifest.tag}: {error}") from error
    if open_graph is OnnxGraph:
        check_probes(model, manifest.probes)
    return model


def read_entries(folder: Path) -> list[str]:
    return json.loads((folder / files.VOCABULARY).read_bytes())


def _assemble(
    folder: Path,
    manifest: files.Manifest,
    threads: int | None,
    open_graph: Callable[[Path], Graph],
) -> Summarizer | Classifier:
    config = manifest.config
    if config.task == "classifier":
        assert manifest.labels
        reader = PieceReader(folder / files.TOKENIZER, config.encoder.reach)
        tiers = []
        for kind in kinds_in(config):
            graph, familiarity = open_graph(folder / kind.graph_file), None
            if manifest.calibration:
                familiarity = Familiarity.read(folder / kind.familiarity_file)
            else:
                graph = from_format_2(graph)
            tiers.append(
                Tier(kind, graph, kind.windows(config.encoder.window, reader), familiarity)
            )
        if files.PROTOTYPES in manifest.checksums:
            tiers[-1] = replace(tiers[-1], prototypes=Prototypes.read(folder / files.PROTOTYPES))
        cascade = Cascade(tiers, manifest.calibration or files.Calibration())
        return Classifier(manifest.tag, reader, manifest.labels, cascade, threads)
    assert manifest.style
    return Summarizer(
        manifest.tag,
        PieceReader(folder / files.TOKENIZER, config.encoder.window),
        Vocabulary(read_entries(folder), manifest.style.english),
        GraphDecoder(
            open_graph(folder / files.ENCODE_GRAPH), open_graph(folder / files.STEP_GRAPH)
        ),
        manifest.style,
        config.search.beam,
        threads,
    )
