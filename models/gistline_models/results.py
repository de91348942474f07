"""What a caller may ask for and what comes back, the same in Python, JSON and HTTP."""

import math
from typing import Annotated, Any, Literal, TypeVar

from pydantic import BaseModel, Field, StrictBool, StrictInt, ValidationError

from gistline_models.errors import GistlineError, describe
from gistline_models.records import Record
from gistline_models.words import count_words

Count = Annotated[StrictInt, Field(ge=1, le=1_000_000)]
DEFAULT_TOP_K = 3
MOST_ALTERNATIVES = 10


class Limits(Record):
    min_words: Count | None = Field(default=None, description="A maximum wins over it.")
    max_words: Count | None = Field(default=None, description="Never exceeded.")
    max_chars: Count | None = Field(default=None, description="Never exceeded.")

    def too_long(self, summary: str) -> bool:
        if self.max_chars and len(summary) > self.max_chars:
            return True
        return self.max_words is not None and count_words(summary) > self.max_words

    def too_short(self, summary: str) -> bool:
        return self.min_words is not None and count_words(summary) < self.min_words

    def allow(self, summary: str) -> bool:
        return not (self.too_long(summary) or self.too_short(summary))

    @property
    def cramped(self) -> bool:
        """Whether a maximum may leave no room for the minimum."""
        return bool(self.max_chars or (self.max_words or math.inf) < (self.min_words or 0))


class SummaryOptions(Limits):
    alternatives: Annotated[StrictInt, Field(ge=1, le=MOST_ALTERNATIVES)] | None = Field(
        default=None, description="Also give up to this many different candidates, with scores."
    )
    explain: StrictBool = Field(default=False, description="Also give spans and attention.")


class LabelOptions(Record):
    top_k: Count = Field(default=DEFAULT_TOP_K, description="How many labels `scores` holds.")
    explain: StrictBool = Field(default=False, description="Also give the spans that drove it.")


Options = TypeVar("Options", bound=Record)


def checked(kind: type[Options], /, **values: object) -> Options:
    try:
        return kind.model_validate(values)
    except ValidationError as error:
        raise GistlineError(describe(error)) from None


Span = tuple[int, int]


def _optional(description: str) -> Any:
    return Field(default=None, description=description, exclude_if=lambda value: value is None)


class Alternative(BaseModel):
    summary: str
    score: float = Field(description="Log-probability plus tuned bonuses. Higher is better.")


class ExplainedWord(BaseModel):
    word: str
    span: Span | None = Field(description="Where in the text it was copied from; null if added.")
    attention: list[float] = Field(description="A weight for each of `source_spans`.")


class Explanation(BaseModel):
    source_spans: list[Span] = Field(description="Each word read: start and end, in code points.")
    words: list[ExplainedWord]


class Summary(BaseModel):
    summary: str = Field(description="Empty for a blank text.")
    status: Literal["ok", "empty", "extract"] = Field(
        description="`empty`: the text is blank. `extract`: these are the text's own first words."
    )
    truncated: bool = Field(description="Only the start of the text was read.")
    alternatives: list[Alternative] | None = _optional("Best first, from `summary` on.")
    explanation: Explanation | None = _optional("Given with `explain`.")


class Evidence(BaseModel):
    text: str
    span: Span = Field(description="Its start and end in the text, in code points.")
    weight: float = Field(description="Its share of what deleting the spans costs the label.")


class Sentence(Evidence):
    weight: float = Field(description="Its share of the model's attention.")


class Classification(BaseModel):
    label: str | None = Field(description="Null for a blank text.")
    confidence: float | None = Field(description="The chance that the label is right.")
    scores: dict[str, float] = Field(description="The likeliest labels, best first.")
    status: Literal["ok", "empty", "unsure"] = Field(
        description="`empty`: the text is blank. `unsure`: a person should decide."
    )
    truncated: bool = Field(description="Only the start of the text was read.")
    labels: list[str] | None = _optional("From a multi-label model: all that pass.")
    explanation: list[Evidence] | None = _optional("Given with `explain`. Weightiest first.")
    sentences: list[Sentence] | None = _optional("With `explain`, from a hierarchical model.")
