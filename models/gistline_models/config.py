"""The one description of a model, saved with it. A preset is this in YAML."""

from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from gistline_models import parts
from gistline_models.records import Record, Share

Task = Literal["summarizer", "classifier"]
Rate = Annotated[float, Field(gt=0, le=0.1)]


def _kind_unless_given(kind: str) -> BeforeValidator:
    """Up to format 3, a config had one kind of encoder and of decoder, and named neither."""

    def fill(fields: Any) -> Any:
        return {"kind": kind} | fields if isinstance(fields, dict) else fields

    return BeforeValidator(fill)


class EncoderShape(Record):
    """The sizes of a BERT, under the names in its config.json."""

    vocab_size: int
    hidden_size: int
    intermediate_size: int
    num_hidden_layers: int
    num_attention_heads: int
    max_position_embeddings: int
    layer_norm_eps: float


class BertEncoder(parts.Windowed):
    kind: Literal["bert"]
    pretrained: str | None = None  # None leaves it to the language of the examples
    dropout: Share = 0.1


class StudentConfig(Record):
    alone: bool  # the encoder only teaches it, and is not stored
    dim: int = Field(ge=8)
    buckets: int = Field(ge=2)
    dropout: Share
    epochs: int = Field(ge=1)
    rate: Rate
    transfer_pieces: int = Field(ge=1)


class PointerDecoder(Record):
    kind: Literal["pointer"]
    vocabulary: int = Field(default=1000, ge=0)
    dropout: Share = 0.25


class SearchConfig(Record):
    beam: int = Field(ge=1, le=64)
    word_bonus: float | None = Field(default=None, ge=0)
    features: bool = True
    feature_cost: float = Field(default=0.3, ge=0)
    recombination: bool = False
    extractive: bool = False


class TrainingConfig(Record):
    epochs: int | None = Field(default=None, ge=1)  # None leaves it to the amount of text
    min_steps: int = Field(ge=1)
    batch_size: int = Field(ge=1)
    encoder_rate: Rate
    head_rate: Rate
    weight_decay: Share


_ENCODERS_FOR = {
    "pointer": ("bert",),
    "feed-forward": ("attention", "bag", "convolution", "tag-cnn", "in-cnn", "none"),
    "recurrent": ("recurrent", "self-attention"),
    "tagger": ("recurrent", "self-attention"),
}


class SummarizerConfig(Record):
    task: Literal["summarizer"]
    encoder: Annotated[
        BertEncoder | parts.SequenceEncoder | parts.ContextEncoder,
        Field(discriminator="kind"),
        _kind_unless_given("bert"),
    ]
    decoder: Annotated[
        PointerDecoder | parts.FeedForwardDecoder | parts.RecurrentDecoder | parts.TaggerDecoder,
        Field(discriminator="kind"),
        _kind_unless_given("pointer"),
    ]
    search: SearchConfig
    training: TrainingConfig

    @model_validator(mode="after")
    def _parts_fit(self) -> Self:
        encoder, decoder = self.encoder, self.decoder
        if encoder.kind not in (fitting := _ENCODERS_FOR[decoder.kind]):
            raise ValueError(f"a {decoder.kind} decoder takes these encoders: {', '.join(fitting)}")
        if encoder.windows > 1:
            raise ValueError("a summarizer reads one window")
        if self.search.recombination and decoder.kind != "feed-forward":
            raise ValueError("recombination is for a feed-forward decoder")
        attends = encoder.kind == "attention" or (
            decoder.kind == "recurrent" and decoder.attention.kind != "none"
        )
        if isinstance(decoder, parts.ScratchDecoder) and decoder.copying and not attends:
            raise ValueError("copying needs a decoder that attends")
        return self


class ClassifierConfig(Record):
    task: Literal["classifier"]
    encoder: Annotated[
        BertEncoder | parts.SequenceEncoder | parts.HierarchicalEncoder,
        Field(discriminator="kind"),
        _kind_unless_given("bert"),
    ]
    pooling: Literal["attention", "last"] = "attention"
    student: StudentConfig | None = None
    training: TrainingConfig

    @model_validator(mode="after")
    def _parts_fit(self) -> Self:
        if self.student and self.encoder.kind != "bert":
            raise ValueError("a student learns from a bert encoder: set student to null")
        if self.pooling == "last" and self.encoder.kind != "recurrent":
            raise ValueError("only a recurrent encoder has a last state to pool")
        return self


ModelConfig = Annotated[SummarizerConfig | ClassifierConfig, Field(discriminator="task")]
