"""The service's paths, from which both its routing and its OpenAPI document follow."""

from typing import NamedTuple

from gistline_models.config import Task
from gistline_service.web import schemas

Request = schemas.SummarizeRequest | schemas.ClassifyRequest
Response = schemas.SummarizeResponse | schemas.ClassifyResponse


class Endpoint(NamedTuple):
    summary: str
    task: Task
    request: type[Request]
    response: type[Response]


SUMMARIZE, CLASSIFY, MODELS, METRICS = "/v1/summarize", "/v1/classify", "/v1/models", "/metrics"
ENDPOINTS = {
    SUMMARIZE: Endpoint(
        "Summarize texts", "summarizer", schemas.SummarizeRequest, schemas.SummarizeResponse
    ),
    CLASSIFY: Endpoint(
        "Label texts", "classifier", schemas.ClassifyRequest, schemas.ClassifyResponse
    ),
}
PROBES = {
    "/livez": "The worker responds",
    "/healthz": "The worker responds",
    "/readyz": "The models are loaded",
}
