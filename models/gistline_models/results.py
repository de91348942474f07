"""What a caller may ask for and what comes back, the same in Python, JSON and HTTP."""

from typing import Annotated, Literal, TypeVar

from pydantic import BaseModel, Field, StrictInt, ValidationError

from gistline_models.config import Record
from gistline_models.errors import GistlineError, describe
from gistline_models.words import count_words

Count = Annotated[StrictInt, Field(ge=1, le=1_000_000)]
DEFAULT_TOP_K = 3


class SummaryOptions(Record):
    min_words: Count | None = Field(default=None, description="A maximum wins over it.")
    max_words: Count | None = Field(default=None, description="Never exceeded.")
    max_chars: Count | None = Field(default=None, description="Never exceeded.")

    def too_long(self, summary: str) -> bool:
        if self.max_chars and len(summary) > self.max_chars:
            return True
        return self.max_words is not None and count_words(summary) > self.max_words

    def too_short(self, summary: str) -> bool:
        return self.min_words is not None and count_words(summary) < self.min_words


class LabelOptions(Record):
    top_k: Count = Field(default=DEFAULT_TOP_K, description="How many labels `scores` holds.")


Options = TypeVar("Options", SummaryOptions, LabelOptions)


def checked(kind: type[Options], **values: int | None) -> Options:
    try:
        return kind.model_validate(values)
    except ValidationError as error:
        raise GistlineError(describe(error)) from None


class Summary(BaseModel):
    summary: str = Field(description="Empty for a blank text.")
    status: Literal["ok", "empty", "extract"] = Field(
        description="`empty`: the text is blank. `extract`: these are the text's own first words."
    )
    truncated: bool = Field(description="Only the start of the text was read.")


class Classification(BaseModel):
    label: str | None = Field(description="Null for a blank text.")
    confidence: float | None = Field(description="The label's probability.")
    scores: dict[str, float] = Field(description="The likeliest labels, best first.")
    status: Literal["ok", "empty"] = Field(description="`empty`: the text is blank.")
    truncated: bool = Field(description="Only the start of the text was read.")
