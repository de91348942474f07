"""Reads request bodies within limits on the size of one, the size of all, and time."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager

from starlette.types import Receive

from gistline_service.web.access import Headers
from gistline_service.web.replies import ClientGone, Refusal, overloaded
from gistline_service.web.schemas import MOST_BODY_BYTES

MOST_HELD_BYTES, SMALL_BYTES = 64 * 2**20, 64 * 2**10
UPLOAD_SECONDS = 30


def _check_size(size: int) -> None:
    if size > MOST_BODY_BYTES:
        raise Refusal(413, f"The body is over {MOST_BODY_BYTES:,} bytes.")


class Allowance:
    """The bytes of a worker's unanswered requests. A small body is always let in."""

    def __init__(self) -> None:
        self.held = 0

    @contextmanager
    def upload(self) -> Iterator["Upload"]:
        upload = Upload(self)
        try:
            yield upload
        finally:
            self.held -= upload.size


class Upload:
    def __init__(self, allowance: Allowance) -> None:
        self._allowance = allowance
        self.size = 0

    async def read(self, headers: Headers, receive: Receive) -> bytearray:
        kind = headers.get(b"content-type", b"").partition(b";")[0].strip().lower()
        if kind != b"application/json" or b"content-encoding" in headers:
            raise Refusal(415, "Send uncompressed JSON, with Content-Type: application/json.")
        _check_size(int(headers.get(b"content-length", 0)))
        body, more = bytearray(), True
        try:
            async with asyncio.timeout(UPLOAD_SECONDS):
                while more:
                    message = await receive()
                    if message["type"] == "http.disconnect":
                        raise ClientGone
                    self._count(len(message["body"]))
                    body += message["body"]
                    more = message.get("more_body", False)
        except TimeoutError:
            message_text = f"The body did not arrive within {UPLOAD_SECONDS} seconds."
            raise Refusal(408, message_text, {"connection": "close"}) from None
        return body

    def _count(self, more: int) -> None:
        self.size += more
        self._allowance.held += more
        _check_size(self.size)
        if self.size > SMALL_BYTES and self._allowance.held > MOST_HELD_BYTES:
            raise overloaded(f"Waiting requests hold over {MOST_HELD_BYTES:,} bytes.")
