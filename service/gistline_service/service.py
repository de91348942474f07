"""The BentoML service. Its arguments `summarizer` and `classifier` name the models."""

import json
from contextlib import chdir
from pathlib import Path
from typing import Annotated, Any

import bentoml
from pydantic import BaseModel, BeforeValidator, ConfigDict
from starlette.types import ASGIApp

import gistline_service.no_reports  # noqa: F401
from gistline_models.manifest import verify
from gistline_service import registry
from gistline_service.web import metrics
from gistline_service.web.front import Front
from gistline_service.web.routes import CLASSIFY, ENDPOINTS, SUMMARIZE
from gistline_service.web.schemas import (
    ClassifyRequest,
    ClassifyResponse,
    SummarizeRequest,
    SummarizeResponse,
)
from gistline_service.web.settings import Settings
from gistline_service.web.worker import Worker

SETTINGS = Settings.from_environment()
WORKING_FOLDER = Path.cwd()  # BentoML imports this from inside the Bento, and then leaves
# Each of a worker's threads is to keep one core busy, so libraries get no threads of their own.
ENVIRONMENT = {
    "BENTOML_DO_NOT_TRACK": "true",
    "OPENBLAS_NUM_THREADS": "1",
    "TOKENIZERS_PARALLELISM": "false",
}


def _one_or_json_list(value: object) -> object:
    if isinstance(value, str):
        return json.loads(value) if value.startswith("[") else [value]
    return value


class Arguments(BaseModel):
    model_config = ConfigDict(extra="forbid")

    summarizer: Annotated[list[str], BeforeValidator(_one_or_json_list)] = []
    classifier: Annotated[list[str], BeforeValidator(_one_or_json_list)] = []


def _chosen() -> list[registry.Entry]:
    named = bentoml.use_arguments(Arguments)
    return registry.choose(named.summarizer, named.classifier)


class FrontedService(bentoml.Service[Any]):  # type: ignore[misc]
    def to_asgi(self, is_main: bool = True) -> ASGIApp:
        return Front(super().to_asgi(), SETTINGS, lambda: bentoml.get_current_service().worker)


@bentoml.service(
    name="gistline",
    service_class=FrontedService,
    workers=SETTINGS.processes,
    envs=[{"name": name, "value": value} for name, value in ENVIRONMENT.items()],
    http={"host": "127.0.0.1"},
    # BentoML's metrics gain a series for every unknown URL that a client asks for.
    metrics={"enabled": False},
    logging={"access": {"enabled": False}},
)
class Gistline:
    """Summarizes and labels texts."""

    @bentoml.on_deployment  # type: ignore[untyped-decorator]
    def prepare() -> None:
        """Runs before the workers, which BentoML would restart for ever on a bad model."""
        with chdir(WORKING_FOLDER):
            for entry in _chosen():
                verify(entry.folder, entry.manifest)
        metrics.make_folder()

    def __init__(self) -> None:
        self.worker = Worker(_chosen(), SETTINGS, bentoml.server_context.worker_index or 1)

    @bentoml.on_shutdown  # type: ignore[untyped-decorator]
    def stop(self) -> None:
        self.worker.stop()

    # BentoML's client and a Bento's record follow from these two. HTTP goes through the front.
    @bentoml.api(route=SUMMARIZE, output_spec=SummarizeResponse)  # type: ignore[untyped-decorator]
    async def summarize(self, request: SummarizeRequest, /) -> BaseModel:
        return await self.worker.answer(ENDPOINTS[SUMMARIZE], request)

    @bentoml.api(route=CLASSIFY, output_spec=ClassifyResponse)  # type: ignore[untyped-decorator]
    async def classify(self, request: ClassifyRequest, /) -> BaseModel:
        return await self.worker.answer(ENDPOINTS[CLASSIFY], request)
