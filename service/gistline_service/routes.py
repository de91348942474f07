"""The service's endpoints and errors, from which both its checks and its OpenAPI follow."""

from typing import NamedTuple

from pydantic import BaseModel
from starlette.responses import JSONResponse

from gistline_service import schemas


class Endpoint(NamedTuple):
    summary: str
    request: type[BaseModel]
    response: type[BaseModel]


SUMMARIZE, CLASSIFY = "/v1/summarize", "/v1/classify"
ENDPOINTS = {
    SUMMARIZE: Endpoint("Summarize texts", schemas.SummarizeRequest, schemas.SummarizeResponse),
    CLASSIFY: Endpoint("Label texts", schemas.ClassifyRequest, schemas.ClassifyResponse),
}
ERROR_CODES = {
    404: "not_found",
    405: "method_not_allowed",
    413: "too_large",
    415: "not_json",
    422: "invalid_request",
}


def error_reply(status: int, message: str, headers: dict[str, str] | None = None) -> JSONResponse:
    problem = schemas.Problem(code=ERROR_CODES[status], message=message)
    return JSONResponse(schemas.ErrorResponse(error=problem).model_dump(), status, headers)
