"""The OpenAPI document. BentoML's own lists its error replies, which the gate replaces."""

from typing import Any

from pydantic import BaseModel
from pydantic.json_schema import models_json_schema

from gistline_service.routes import ENDPOINTS, ERROR_CODES
from gistline_service.schemas import ErrorResponse

_REFERENCE = "#/components/schemas/{model}"


def _body(model: type[BaseModel]) -> dict[str, Any]:
    reference = _REFERENCE.format(model=model.__name__)
    return {"content": {"application/json": {"schema": {"$ref": reference}}}}


def document() -> dict[str, Any]:
    models: list[type[BaseModel]] = [ErrorResponse]
    errors = {
        str(status): {"description": code, **_body(ErrorResponse)}
        for status, code in ERROR_CODES.items()
    }
    ready = {"summary": "Readiness", "responses": {"200": {"description": "Models are loaded"}}}
    paths: dict[str, Any] = {}
    for path, endpoint in ENDPOINTS.items():
        models += [endpoint.request, endpoint.response]
        answered = {"description": "One result for each text, in order", **_body(endpoint.response)}
        operation = {
            "operationId": path.rpartition("/")[2],
            "summary": endpoint.summary,
            "requestBody": {"required": True, **_body(endpoint.request)},
            "responses": {"200": answered, **errors},
        }
        paths[path] = {"post": operation}
    _, schemas = models_json_schema(
        [(model, "validation") for model in models], ref_template=_REFERENCE
    )
    return {
        "openapi": "3.1.0",
        "info": {"title": "gistline", "version": "1"},
        "paths": paths | {"/readyz": {"get": ready}},
        "components": {"schemas": schemas["$defs"]},
    }
