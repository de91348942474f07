"""The OpenAPI document. BentoML's own lists error replies that this service does not give."""

from typing import Any

from pydantic import BaseModel
from pydantic.json_schema import models_json_schema

from gistline_service.web.replies import ERROR_CODES
from gistline_service.web.routes import ENDPOINTS, METRICS, MODELS, PROBES
from gistline_service.web.schemas import ErrorResponse, ModelsResponse

_REFERENCE = "#/components/schemas/{model}"
_TEXT = {"content": {"text/plain": {"schema": {"type": "string"}}}}
_KEYS = {
    "bearer": {"type": "http", "scheme": "bearer"},
    "header": {"type": "apiKey", "in": "header", "name": "X-API-Key"},
}


def _json(model: type[BaseModel]) -> dict[str, Any]:
    reference = _REFERENCE.format(model=model.__name__)
    return {"content": {"application/json": {"schema": {"$ref": reference}}}}


def _operation(
    path: str, summary: str, success: dict[str, Any], errors: list[int]
) -> dict[str, Any]:
    responses = {"200": {"description": "Success", **success}}
    for status in errors:
        responses[str(status)] = {"description": ERROR_CODES[status], **_json(ErrorResponse)}
    if 429 in errors:
        seconds = {"description": "Seconds", "required": True, "schema": {"type": "integer"}}
        responses["429"]["headers"] = {"Retry-After": seconds}
    return {"operationId": path.rpartition("/")[2], "summary": summary, "responses": responses}


def document(needs_key: bool) -> dict[str, Any]:
    models: list[type[BaseModel]] = [ErrorResponse, ModelsResponse]
    paths: dict[str, Any] = {}
    for path, endpoint in ENDPOINTS.items():
        models += [endpoint.request, endpoint.response]
        operation = _operation(path, endpoint.summary, _json(endpoint.response), list(ERROR_CODES))
        operation["requestBody"] = {"required": True, **_json(endpoint.request)}
        paths[path] = {"post": operation}
    paths[MODELS] = {"get": _operation(MODELS, "What is loaded", _json(ModelsResponse), [401, 403])}
    paths[METRICS] = {"get": _operation(METRICS, "Prometheus metrics", _TEXT, [401, 403])}
    for path, meaning in PROBES.items():
        paths[path] = {"get": _operation(path, meaning, _TEXT, []) | {"security": []}}
    _, schemas = models_json_schema(
        [(model, "validation") for model in models], ref_template=_REFERENCE
    )
    return {
        "openapi": "3.1.0",
        "info": {"title": "gistline", "version": "1"},
        "paths": paths,
        "security": [{scheme: []} for scheme in _KEYS if needs_key],
        "components": {"schemas": schemas["$defs"], "securitySchemes": _KEYS if needs_key else {}},
    }
