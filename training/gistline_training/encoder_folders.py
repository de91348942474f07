"""The folder in which `pretrain autoencoder` leaves a hierarchical encoder."""

from pathlib import Path
from typing import Any

from safetensors import SafetensorError
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

from gistline_models.errors import GistlineError
from gistline_models.manifest import TOKENIZER, WEIGHTS
from gistline_models.parts import HierarchicalEncoder
from gistline_models.records import Record, read_versioned

FORMAT_VERSION = 1
DESCRIPTION = "encoder.json"
SIZES = {"cell", "layers", "bidirectional", "dim", "word_dim"}


class Description(Record):
    format_version: int = FORMAT_VERSION
    encoder: HierarchicalEncoder
    scores: dict[str, float]


def write_encoder(folder: Path, description: Description, encoder: nn.Module) -> None:
    """Beside its tokenizer."""
    save_file(encoder.state_dict(prefix="encoder."), folder / WEIGHTS)
    (folder / DESCRIPTION).write_text(description.model_dump_json(indent=2), encoding="utf-8")


def read_encoder(folder: Path) -> tuple[dict[str, Any], dict[str, Tensor]]:
    """The settings that its weights fix, and the weights."""
    for name in (DESCRIPTION, TOKENIZER, WEIGHTS):
        if not (folder / name).is_file():
            raise GistlineError(
                f"{folder} has no {name}. A hierarchical classifier's encoder is a folder from "
                "`gistline pretrain autoencoder`."
            )
    description = read_versioned(folder / DESCRIPTION, Description, FORMAT_VERSION)
    try:
        return description.encoder.model_dump(include=SIZES), load_file(folder / WEIGHTS)
    except SafetensorError as error:
        raise GistlineError(f"{folder / WEIGHTS} is damaged: {error}") from None
