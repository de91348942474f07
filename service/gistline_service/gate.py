"""Checks each request before BentoML sees it.

Left alone, BentoML takes bodies of any size and type, answers bad ones in several shapes, logs
them, and serves a page that loads a tracker.
"""

from pathlib import Path

from pydantic import ValidationError
from starlette.requests import ClientDisconnect, Request
from starlette.responses import FileResponse, JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from gistline_models.errors import describe
from gistline_service import openapi
from gistline_service.routes import ENDPOINTS, error_reply
from gistline_service.schemas import MOST_BODY_BYTES

LEFT_TO_BENTOML = ("/readyz", "/livez", "/healthz", "/schema.json")


class Gate:
    def __init__(self, app: ASGIApp) -> None:
        self.app = app
        self.document = openapi.document()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        try:
            handler = await self._route(Request(scope, receive))
        except ClientDisconnect:
            return None
        return await handler(scope, receive, send)

    async def _route(self, request: Request) -> ASGIApp:
        path = request.scope["path"]
        if path in LEFT_TO_BENTOML or path.startswith("/static_content/"):
            return self.app
        if path == "/":
            return FileResponse(Path(__file__).with_name("docs.html"))
        if path == "/docs.json":
            return JSONResponse(self.document)
        if path not in ENDPOINTS:
            return error_reply(404, f"No such path. The endpoints: {', '.join(ENDPOINTS)}.")
        if request.method != "POST":
            return error_reply(405, f"{path} takes POST.", {"Allow": "POST"})
        if request.headers.get("content-type", "").split(";")[0].strip() != "application/json":
            return error_reply(415, "Send JSON, with Content-Type: application/json.")

        body = bytearray()
        async for chunk in request.stream():
            body += chunk
            if len(body) > MOST_BODY_BYTES:
                return error_reply(413, f"The body is over {MOST_BODY_BYTES:,} bytes.")
        try:
            ENDPOINTS[path].request.model_validate_json(body)
        except ValidationError as error:
            return error_reply(422, describe(error))
        return self._replaying(bytes(body))

    def _replaying(self, body: bytes) -> ASGIApp:
        async def pass_on(scope: Scope, receive: Receive, send: Send) -> None:
            unread: list[Message] = [{"type": "http.request", "body": body}]

            async def replay() -> Message:
                return unread.pop() if unread else await receive()

            await self.app(scope, replay, send)

        return pass_on
