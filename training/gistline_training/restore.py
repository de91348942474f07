"""Brings a stored model's weights back into torch."""

from pathlib import Path

import torch
from safetensors.torch import load_file

from gistline_models.classifier import Classifier
from gistline_models.graphs import OnnxGraph
from gistline_models.loading import load_folder
from gistline_models.manifest import WEIGHTS, Manifest, read_manifest, verify
from gistline_models.networks.assembly import classifier_from, summarizer_from
from gistline_models.networks.classifier import AttentionClassifier
from gistline_models.networks.encoder import Encoder
from gistline_models.networks.summarizer import PointerSummarizer
from gistline_models.summarizer import Summarizer
from gistline_models.tiers import ENCODER, STUDENT
from gistline_training.quantize import read_weights
from gistline_training.stages import label_stage, summarizer_stages


def stored_weights(folder: Path, manifest: Manifest) -> dict[str, torch.Tensor]:
    """In float32 where the folder has that, and else rebuilt from its int8 graphs."""
    verify(folder, manifest, weights=True)
    file = folder / WEIGHTS
    if file.is_file():
        return load_file(file)
    return {
        name.removeprefix("network."): torch.tensor(weight)
        for graph in manifest.checksums
        if graph.endswith(".onnx") and graph != STUDENT.graph_file
        for name, weight in read_weights(folder / graph).items()
        if name.startswith("network.")
    }


def load_in_torch(folder: Path) -> Summarizer | Classifier:
    """The model before export, to compare the export against. A student stays exported."""
    manifest = read_manifest(folder)
    weights = stored_weights(folder, manifest)
    network = _network_of(manifest, weights).eval()
    stages = {ENCODER.graph_file: label_stage(network)} | summarizer_stages(network)
    network.load_state_dict(weights, strict=False)  # format 1 has no `sharing`
    return load_folder(
        folder, 1, lambda file: stages[file.name].run if file.name in stages else OnnxGraph(file)
    )


def _network_of(manifest: Manifest, weights: dict[str, torch.Tensor]) -> torch.nn.Module:
    config, shape = manifest.config, manifest.encoder_shape
    outputs = len(weights.get("output.bias", weights.get("word_bias", ())))
    if shape:
        kind = PointerSummarizer if config.task == "summarizer" else AttentionClassifier
        return kind(Encoder(shape, dropout=0), outputs, dropout=0)
    pieces = len(weights["encoder.pieces.weight"])
    if config.task == "summarizer":
        return summarizer_from(config, pieces, outputs)
    return classifier_from(config, pieces, outputs)
