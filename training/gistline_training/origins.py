"""What a training run starts from: a pretrained encoder, or a model that was trained before."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from torch import Tensor, nn

from gistline_models.config import EncoderShape, ModelConfig
from gistline_models.errors import GistlineError
from gistline_models.loading import read_entries
from gistline_models.manifest import TOKENIZER, read_manifest
from gistline_models.networks.encoder import Encoder
from gistline_models.starters import STARTERS, starter_for
from gistline_models.tiers import ENCODER, kinds_in
from gistline_training.language import is_english
from gistline_training.learner import Report
from gistline_training.pretrained import load_pretrained
from gistline_training.restore import stored_weights

ENGLISH_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL_ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"


@dataclass(frozen=True, kw_only=True)
class Origin:
    settled: dict[str, Any]  # what it decides of the encoder's config
    tokenizer_file: Path
    english: bool  # of the new examples
    model: str | None = None
    weights: dict[str, Tensor] = field(default_factory=dict)  # all but a BERT's
    outputs: list[str] = field(default_factory=list)  # its labels or vocabulary entries
    keeps_outputs: bool = False  # even those that the new examples lack

    def lend(self, network: nn.Module, per_output: Sequence[str], rows: dict[int, int]) -> None:
        """Copies its weights in. Those named `per_output` go by `rows`, from new row to old."""
        own = network.state_dict()
        for name, weight in self.weights.items():
            fixed = slice(name in per_output, None)
            if name not in own or own[name].shape[fixed] != weight.shape[fixed]:
                raise GistlineError(
                    f"{self.model or 'The pretrained encoder'} has other parts or sizes than this "
                    f"preset or config: its {name} does not fit."
                )
            if name in per_output:
                own[name][list(rows)] = weight[list(rows.values())]
            else:
                own[name].copy_(weight)


@dataclass(frozen=True, kw_only=True)
class BertOrigin(Origin):
    encoder: Encoder
    shape: EncoderShape


def choose_origin(
    config: ModelConfig, texts: Sequence[str], parent: Path | None, report: Report
) -> BertOrigin:
    assert config.encoder.kind == "bert"
    english, name = is_english(texts), config.encoder.pretrained
    if parent or (not name and english and config.task == "summarizer"):
        origin = _from_model(config, parent, english)
        report(f"Starting from {origin.model}")
    else:
        if not name and not english:
            report(f"The texts do not read as English, so the encoder is {MULTILINGUAL_ENCODER}")
        name = name or (ENGLISH_ENCODER if english else MULTILINGUAL_ENCODER)
        encoder, shape, tokenizer_file = load_pretrained(name, config.encoder.dropout)
        origin = BertOrigin(
            settled=_settled(config, name, shape),
            tokenizer_file=tokenizer_file,
            english=english,
            encoder=encoder,
            shape=shape,
        )
    if origin.settled["pretrained"] == ENGLISH_ENCODER and not english:
        report(
            "The texts do not read as English, but this encoder knows English only. "
            "Without --from or --encoder, train picks a multilingual one."
        )
    return origin


def _settled(config: ModelConfig, name: str | None, shape: EncoderShape) -> dict[str, Any]:
    return {"pretrained": name, "window": min(config.encoder.window, shape.max_position_embeddings)}


def _from_model(config: ModelConfig, parent: Path | None, english: bool) -> BertOrigin:
    folder = parent or STARTERS[starter_for(config.task)]
    manifest = read_manifest(folder)
    if manifest.config.task == "classifier" and ENCODER not in kinds_in(manifest.config):
        raise GistlineError(
            f"{manifest.tag} is a student alone, with no encoder to go on from. "
            "Train without --from, or from a cascade or accurate model."
        )
    assert manifest.encoder_shape and manifest.config.encoder.kind == "bert"
    weights = stored_weights(folder, manifest)
    encoder = Encoder(manifest.encoder_shape, config.encoder.dropout)
    encoder.load_state_dict({name: weights.pop(f"encoder.{name}") for name in encoder.state_dict()})
    return BertOrigin(
        settled=_settled(config, manifest.config.encoder.pretrained, manifest.encoder_shape),
        tokenizer_file=folder / TOKENIZER,
        english=english,
        model=manifest.tag,
        weights=weights,
        outputs=manifest.labels or read_entries(folder),
        keeps_outputs=parent is not None,
        encoder=encoder,
        shape=manifest.encoder_shape,
    )
