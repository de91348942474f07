"""The bodies of requests and replies."""

from typing import Annotated

from pydantic import BaseModel, Field

from gistline_models.results import Classification, LabelOptions, Summary, SummaryOptions

MOST_TEXTS = 1000
MOST_BODY_BYTES = 10 * 2**20

Texts = Annotated[
    list[str],
    Field(
        max_length=MOST_TEXTS,
        fail_fast=True,
        examples=[["The city council voted on Tuesday to keep the central library open."]],
    ),
]
ModelTag = Annotated[str, Field(description="The `name:version` that answered.")]


class SummarizeRequest(SummaryOptions):
    texts: Texts


class SummarizeResponse(BaseModel):
    model: ModelTag
    results: list[Summary]


class ClassifyRequest(LabelOptions):
    texts: Texts


class ClassifyResponse(BaseModel):
    model: ModelTag
    results: list[Classification]


class Problem(BaseModel):
    code: str
    message: str


class ErrorResponse(BaseModel):
    error: Problem
