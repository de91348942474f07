"""Answers HTTP in front of BentoML's own application.

That one takes bodies of any size and type, logs bad ones, answers errors in several shapes,
keeps a timer for a minute after each request, and costs several times a small model's answer.
"""

import asyncio
import time
from collections.abc import Callable

from pydantic import ValidationError
from starlette.types import ASGIApp, Receive, Scope, Send

from gistline_models.errors import describe
from gistline_service.web import access, site
from gistline_service.web.bodies import Allowance
from gistline_service.web.replies import ClientGone, Refusal, Reply, json_reply
from gistline_service.web.routes import ENDPOINTS, METRICS, MODELS, PROBES, Endpoint
from gistline_service.web.scheduler import internal_error
from gistline_service.web.settings import Settings
from gistline_service.web.worker import Worker

LEFT_TO_BENTOML = (*site.FROM_BENTOML, "/schema.json")
COUNTED = {*ENDPOINTS, MODELS, METRICS, *PROBES}
CLIENT_GONE = 499  # nginx's number for it
# Most answers come sooner, and are spared the cost of watching their client.
WATCH_AFTER_SECONDS = 0.02
# Or clients that retry at once would take the CPU from the requests that were accepted.
OVERLOAD_PAUSE_SECONDS = 0.05


class Front:
    def __init__(self, bentoml: ASGIApp, settings: Settings, worker: Callable[[], Worker]) -> None:
        self._bentoml, self._settings, self._worker = bentoml, settings, worker
        self._fixed = site.fixed_replies(needs_key=settings.api_key is not None)
        self._allowance = Allowance()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self._bentoml(scope, receive, send)
        if scope["type"] == "websocket":
            return await send({"type": "websocket.close"})
        started, worker, path = time.perf_counter(), self._worker(), scope["path"]
        endpoint = path if path in COUNTED else "other"
        try:
            reply = await self._reply(worker, scope, receive)
        except ClientGone:
            return worker.metrics.request(endpoint, CLIENT_GONE, 0)
        except Refusal as refusal:
            reply = refusal.reply
        except Exception as error:
            reply = internal_error(error).reply
        if reply is None:
            return await self._bentoml(scope, receive, send)
        if reply.status == 429:
            await asyncio.sleep(OVERLOAD_PAUSE_SECONDS)
        worker.metrics.request(endpoint, reply.status, time.perf_counter() - started)
        await reply.send(send)

    async def _reply(self, worker: Worker, scope: Scope, receive: Receive) -> Reply | None:
        path, headers = scope["path"], dict(scope["headers"])
        if path in PROBES:  # a worker takes no request until its models are loaded
            _check_method(scope, "GET", "HEAD")
            return Reply(b"\n", "text/plain; charset=utf-8")
        access.check_origin(self._settings, scope, headers)
        if path in self._fixed or path in LEFT_TO_BENTOML:
            _check_method(scope, "GET", "HEAD")
            return self._fixed.get(path)
        access.check_key(self._settings, headers)
        if path in ENDPOINTS:
            _check_method(scope, "POST")
            return await self._answer(worker, ENDPOINTS[path], headers, receive)
        if path not in (MODELS, METRICS):
            raise Refusal(404, f"No such path. The endpoints: {', '.join([*ENDPOINTS, MODELS])}.")
        _check_method(scope, "GET", "HEAD")
        return json_reply(worker.models()) if path == MODELS else worker.scrape()

    async def _answer(
        self, worker: Worker, endpoint: Endpoint, headers: access.Headers, receive: Receive
    ) -> Reply:
        with self._allowance.upload() as upload:
            try:
                request = endpoint.request.model_validate_json(await upload.read(headers, receive))
            except ValidationError as error:
                raise Refusal(422, describe(error)) from None
            with _WhileConnected(receive):
                return json_reply(await worker.answer(endpoint, request))


def _check_method(scope: Scope, *allowed: str) -> None:
    if scope["method"] not in allowed:
        raise Refusal(405, f"{scope['path']} takes {allowed[0]}.", {"allow": ", ".join(allowed)})


class _WhileConnected:
    """Cancels its block, and raises ClientGone, if the client leaves."""

    def __init__(self, receive: Receive) -> None:
        self._receive = receive
        self._gone = False

    def __enter__(self) -> None:
        loop, task = asyncio.get_running_loop(), asyncio.current_task()
        assert task
        self._task = task
        self._pending: asyncio.TimerHandle | asyncio.Task[None]
        self._pending = loop.call_later(WATCH_AFTER_SECONDS, self._start_watching)

    def _start_watching(self) -> None:
        self._pending = asyncio.create_task(self._watch())

    async def _watch(self) -> None:
        while (await self._receive())["type"] != "http.disconnect":
            pass
        self._gone = True
        self._task.cancel()

    def __exit__(self, *_: object) -> None:
        self._pending.cancel()
        if self._gone:
            self._task.uncancel()
            raise ClientGone from None
