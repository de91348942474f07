"""Opens a trained model's float32 weights in torch, to compare the export against."""

from pathlib import Path

from safetensors.torch import load_file

from gistline_models.classifier import Classifier
from gistline_models.loading import load_folder
from gistline_models.manifest import WEIGHTS, read_manifest
from gistline_models.networks.classifier import AttentionClassifier
from gistline_models.networks.encoder import Encoder
from gistline_models.networks.summarizer import PointerSummarizer
from gistline_models.summarizer import Summarizer
from gistline_training.stages import classifier_stages, summarizer_stages


def load_in_torch(folder: Path) -> Summarizer | Classifier:
    manifest = read_manifest(folder)
    weights = load_file(folder / WEIGHTS)
    encoder = Encoder(manifest.encoder_shape, dropout=0)
    network: PointerSummarizer | AttentionClassifier
    if manifest.config.task == "summarizer":
        network = PointerSummarizer(encoder, len(weights["word_bias"]), dropout=0)
        stages = summarizer_stages(network)
    else:
        network = AttentionClassifier(encoder, len(weights["output.bias"]), dropout=0)
        stages = classifier_stages(network)
    network.load_state_dict(weights)
    return load_folder(folder, threads=1, open_graph=lambda file: stages[file.name].run)
