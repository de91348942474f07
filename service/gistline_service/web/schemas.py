"""The bodies of requests and replies."""

from datetime import datetime
from typing import Annotated

from pydantic import BaseModel, Field

from gistline_models.config import Task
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
ModelChoice = Annotated[
    str | None,
    Field(
        max_length=200,
        description="Needed where several are served: a name, `name@alias` or `name:version`.",
        examples=[None],
    ),
]
ModelTag = Annotated[str, Field(description="The `name:version` that answered.")]


class SummarizeRequest(SummaryOptions):
    texts: Texts
    model: ModelChoice = None


class SummarizeResponse(BaseModel):
    model: ModelTag
    results: list[Summary]


class ClassifyRequest(LabelOptions):
    texts: Texts
    model: ModelChoice = None


class ClassifyResponse(BaseModel):
    model: ModelTag
    results: list[Classification]


class ServedModel(BaseModel):
    model: str = Field(description="The `name:version` that answers now.")
    name: str
    version: str
    task: Task
    alias: str | None = Field(description="The alias that the service follows.")
    loaded: datetime
    labels: list[str] | None = Field(description="A classifier's.")
    problem: str | None = Field(description="Why the alias's own version is not the one served.")


class ModelsResponse(BaseModel):
    models: list[ServedModel]


class Problem(BaseModel):
    code: str
    message: str


class ErrorResponse(BaseModel):
    error: Problem
