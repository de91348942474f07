"""The one description of a model, saved with it. A preset is this in YAML."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

Task = Literal["summarizer", "classifier"]
Share = Annotated[float, Field(ge=0, lt=1)]
Rate = Annotated[float, Field(gt=0, le=0.1)]


class Record(BaseModel):
    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, hide_input_in_errors=True
    )


class EncoderShape(Record):
    """The sizes of a BERT, under the names in its config.json."""

    vocab_size: int
    hidden_size: int
    intermediate_size: int
    num_hidden_layers: int
    num_attention_heads: int
    max_position_embeddings: int
    layer_norm_eps: float


class EncoderConfig(Record):
    pretrained: str | None = None  # None leaves it to the language of the examples
    window: int = Field(ge=8)
    dropout: Share


class WindowedEncoderConfig(EncoderConfig):
    windows: int = Field(default=1, ge=1)

    @property
    def reach(self) -> int:
        """The most pieces that are read, counting one pair of markers."""
        return self.windows * (self.window - 2) + 2


class StudentConfig(Record):
    alone: bool  # the encoder only teaches it, and is not stored
    dim: int = Field(ge=8)
    buckets: int = Field(ge=2)
    dropout: Share
    epochs: int = Field(ge=1)
    rate: Rate
    transfer_pieces: int = Field(ge=1)


class DecoderConfig(Record):
    vocabulary: int = Field(ge=0)
    dropout: Share


class SearchConfig(Record):
    beam: int = Field(ge=1, le=64)
    word_bonus: float | None = Field(default=None, ge=0)
    features: bool = True


class TrainingConfig(Record):
    epochs: int | None = Field(default=None, ge=1)  # None leaves it to the amount of text
    min_steps: int = Field(ge=1)
    batch_size: int = Field(ge=1)
    encoder_rate: Rate
    head_rate: Rate
    weight_decay: Share


class SummarizerConfig(Record):
    task: Literal["summarizer"]
    encoder: EncoderConfig
    decoder: DecoderConfig
    search: SearchConfig
    training: TrainingConfig


class ClassifierConfig(Record):
    task: Literal["classifier"]
    encoder: WindowedEncoderConfig
    student: StudentConfig | None = None
    training: TrainingConfig


ModelConfig = Annotated[SummarizerConfig | ClassifierConfig, Field(discriminator="task")]
