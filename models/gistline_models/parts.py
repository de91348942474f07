"""The settings of the parts that a network is built from when it trains from scratch."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from gistline_models.records import Record, Share

Width = Annotated[int, Field(ge=4, le=4096)]
Depth = Annotated[int, Field(ge=1, le=12)]
CellName = Literal["rnn", "gru", "lstm"]
ScoreName = Literal["dot", "scaled-dot", "bilinear", "additive"]


class Windowed(Record):
    window: int = Field(default=512, ge=8)
    windows: int = Field(default=1, ge=1)

    @property
    def reach(self) -> int:
        """The most pieces that are read, counting one pair of markers."""
        return self.windows * (self.window - 2) + 2


class ScratchEncoder(Windowed):
    window: int = Field(default=512, ge=8, le=2048)
    embeddings: str | None = None  # a file in word2vec's text format
    vocabulary: int = Field(default=30_000, ge=1)
    word_dim: Width = 128
    dim: Width = 128
    dropout: Share = 0.25
    word_dropout: Share = 0.05


class Recurring(ScratchEncoder):
    cell: CellName = "lstm"
    layers: Depth = 1
    bidirectional: bool = True

    @model_validator(mode="after")
    def _halves(self) -> Self:
        if self.bidirectional and self.dim % 2:
            raise ValueError("dim must be even, since each direction gives half")
        return self


class RecurrentEncoder(Recurring):
    kind: Literal["recurrent"]


class SelfAttentionEncoder(ScratchEncoder):
    kind: Literal["self-attention"]
    layers: Depth = 2
    heads: int = Field(default=4, ge=1)

    @model_validator(mode="after")
    def _divides(self) -> Self:
        if self.dim % self.heads:
            raise ValueError("dim must be a multiple of heads")
        return self


class HierarchicalEncoder(Recurring):
    """A window is a sentence."""

    kind: Literal["hierarchical"]
    pretrained: str | None = None  # a folder from `pretrain autoencoder`


class BagEncoder(ScratchEncoder):
    kind: Literal["bag", "none"]


class ConvolutionEncoder(ScratchEncoder):
    kind: Literal["convolution"]
    layers: int = Field(default=3, ge=1, le=4)  # each halves a width that is a multiple of 16
    half_width: int = Field(default=2, ge=1, le=7)


class AttentionEncoder(ScratchEncoder):
    kind: Literal["attention"]
    score: ScoreName = "dot"
    half_width: int = Field(default=2, ge=0, le=7)


class GatedEncoder(ScratchEncoder):
    kind: Literal["tag-cnn", "in-cnn"]


class Forcing(Record):
    """How often a decoder in training reads the reference's last word, and not its own."""

    ratio: float = Field(default=1.0, ge=0, le=1)
    schedule: Literal["constant", "linear", "sigmoid"] = "constant"


class ScratchDecoder(Record):
    vocabulary: int = Field(default=4000, ge=0)
    word_dim: Width = 64
    dim: Width = 128
    dropout: Share = 0.25
    copying: bool = False
    forcing: Forcing = Forcing()


class FeedForwardDecoder(ScratchDecoder):
    kind: Literal["feed-forward"]
    context: int = Field(default=5, ge=2, le=16)


class NoAttention(Record):
    kind: Literal["none"]
    context: Literal["last", "transform", "mean", "max"] = "last"
    enters: Literal["first-state", "input", "beside-word"] = "first-state"


class WholeAttention(Record):
    kind: Literal["global", "hard"]
    score: ScoreName = "bilinear"


class LocalAttention(Record):
    kind: Literal["local-m", "local-p"]
    score: ScoreName = "bilinear"
    half_width: int = Field(default=10, ge=1)


class RecurrentDecoder(ScratchDecoder):
    kind: Literal["recurrent"]
    cell: CellName = "lstm"
    layers: Depth = 1
    attention: Annotated[NoAttention | WholeAttention | LocalAttention, Field(discriminator="kind")]
    # Bahdanau's decoder attends before its cell steps, and Luong's after.
    attends: Literal["before", "after"] = "after"
    input_feeding: bool = True


class TaggerDecoder(Record):
    kind: Literal["tagger"]


SequenceEncoder = RecurrentEncoder | SelfAttentionEncoder
ContextEncoder = BagEncoder | ConvolutionEncoder | AttentionEncoder | GatedEncoder
