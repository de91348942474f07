"""Replies, and the one shape of an error."""

from collections.abc import Mapping
from typing import NamedTuple

from pydantic import BaseModel
from starlette.types import Send

from gistline_service.web.schemas import ErrorResponse, Problem

ERROR_CODES = {
    401: "unauthorized",
    403: "forbidden",
    404: "not_found",
    405: "method_not_allowed",
    408: "too_slow",
    413: "too_large",
    415: "not_json",
    422: "invalid_request",
    429: "overloaded",
    500: "internal_error",
}
LONGEST_MESSAGE = 1000


class Reply(NamedTuple):
    body: bytes
    content_type: str = "application/json"
    status: int = 200
    headers: Mapping[str, str] = {}

    async def send(self, send: Send) -> None:
        headers = [
            (b"content-type", self.content_type.encode()),
            (b"content-length", b"%d" % len(self.body)),
            (b"x-content-type-options", b"nosniff"),
            *((name.encode(), value.encode()) for name, value in self.headers.items()),
        ]
        await send({"type": "http.response.start", "status": self.status, "headers": headers})
        await send({"type": "http.response.body", "body": self.body})


def json_reply(content: BaseModel) -> Reply:
    return Reply(content.model_dump_json().encode())


class Refusal(Exception):
    def __init__(self, status: int, message: str, headers: Mapping[str, str] = {}) -> None:
        super().__init__(message[:LONGEST_MESSAGE])
        self.status, self.headers = status, headers

    @property
    def reply(self) -> Reply:
        problem = Problem(code=ERROR_CODES[self.status], message=str(self))
        body = json_reply(ErrorResponse(error=problem)).body
        return Reply(body, status=self.status, headers=self.headers)


def overloaded(cause: str) -> Refusal:
    return Refusal(429, f"{cause} Try again shortly.", {"retry-after": "1"})


class ClientGone(Exception):
    pass
