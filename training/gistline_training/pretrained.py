"""Fetches a pretrained BERT, from a folder or the Hugging Face Hub, and loads its weights."""

import json
import os
from pathlib import Path

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file

from gistline_models.config import EncoderShape
from gistline_models.errors import GistlineError
from gistline_models.networks.encoder import Encoder

FILES = ("config.json", "tokenizer.json", "model.safetensors")
_LAYER_PARTS = {
    "attend": ["attention.self.query", "attention.self.key", "attention.self.value"],
    "merge": ["attention.output.dense"],
    "attention_norm": ["attention.output.LayerNorm"],
    "expand": ["intermediate.dense"],
    "contract": ["output.dense"],
    "output_norm": ["output.LayerNorm"],
}


def load_pretrained(name: str, dropout: float) -> tuple[Encoder, EncoderShape, Path]:
    """The encoder, its shape and its tokenizer's file."""
    shape = _read_shape(name)
    tokenizer_file, weights_file = (_find(name, file) for file in FILES[1:])
    encoder = Encoder(shape, dropout)
    try:
        encoder.load_state_dict(_renamed(load_file(weights_file), shape))
    except (KeyError, RuntimeError, SafetensorError) as error:
        raise GistlineError(f"{weights_file} does not hold this BERT's weights: {error}") from None
    return encoder, shape, tokenizer_file


def _read_shape(name: str) -> EncoderShape:
    file = _find(name, FILES[0])
    try:
        described = json.loads(file.read_bytes())
        if (described["model_type"], described["hidden_act"]) == ("bert", "gelu"):
            return EncoderShape(**{key: described[key] for key in EncoderShape.model_fields})
    except (KeyError, TypeError, ValueError):
        pass
    raise GistlineError(f"{name} is not a BERT with GELU, as an encoder must be: see {file}.")


def _find(pretrained: str, name: str) -> Path:
    folder = Path(pretrained).expanduser()
    if folder.is_dir() or folder.is_absolute() or pretrained.startswith("."):
        if not (folder / name).is_file():
            raise GistlineError(f"The encoder folder {folder} has no {name}.")
        return folder / name

    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    import huggingface_hub

    # The cache comes first, so that only the first training run touches the network.
    cached = huggingface_hub.try_to_load_from_cache(pretrained, name)
    if isinstance(cached, str):
        return Path(cached)
    try:
        # This fails at once where there is no network. The download would retry for half a minute.
        huggingface_hub.get_hf_file_metadata(huggingface_hub.hf_hub_url(pretrained, name))
        return Path(huggingface_hub.hf_hub_download(pretrained, name))
    except Exception as error:  # its HTTP library, and so their class, differs between versions
        raise GistlineError(
            f"Could not fetch {name} of {pretrained} from the Hugging Face Hub "
            f"({type(error).__name__}).\nWithout the Hub, put {', '.join(FILES)} in a folder, and "
            "name it with --encoder. Or choose a preset that trains from scratch: gistline presets"
        ) from error


def _renamed(stored: dict[str, torch.Tensor], shape: EncoderShape) -> dict[str, torch.Tensor]:
    bert = {
        name.removeprefix("bert.").replace(".gamma", ".weight").replace(".beta", ".bias"): tensor
        for name, tensor in stored.items()
    }
    weights = {
        "pieces.weight": bert["embeddings.word_embeddings.weight"],
        # Every piece belongs to the first segment, so its embedding joins the positions'.
        "positions.weight": bert["embeddings.position_embeddings.weight"]
        + bert["embeddings.token_type_embeddings.weight"][0],
    }
    for kind in ("weight", "bias"):
        weights[f"norm.{kind}"] = bert[f"embeddings.LayerNorm.{kind}"]
        for layer in range(shape.num_hidden_layers):
            for ours, theirs in _LAYER_PARTS.items():
                parts = [bert[f"encoder.layer.{layer}.{part}.{kind}"] for part in theirs]
                weights[f"layers.{layer}.{ours}.{kind}"] = torch.cat(parts)
    return weights
