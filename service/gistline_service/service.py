"""The BentoML service. Its arguments `summarizer` and `classifier` name the models."""

import bentoml
from pydantic import BaseModel, ConfigDict
from starlette.responses import Response

import gistline_service.store  # noqa: F401  (keeps BentoML's usage reports off)
from gistline_models.batching import usable_cores
from gistline_models.classifier import Classifier
from gistline_models.config import Task
from gistline_models.loading import load_folder
from gistline_models.summarizer import Summarizer
from gistline_service import registry
from gistline_service.gate import Gate
from gistline_service.routes import CLASSIFY, SUMMARIZE, error_reply
from gistline_service.schemas import (
    ClassifyRequest,
    ClassifyResponse,
    SummarizeRequest,
    SummarizeResponse,
)


class Arguments(BaseModel):
    model_config = ConfigDict(extra="forbid")

    summarizer: str | None = None
    classifier: str | None = None


@bentoml.service(
    name="gistline",
    threads=max(usable_cores(), 2),
    http={"host": "127.0.0.1"},
    # BentoML's metrics gain a series for every unknown URL that a client asks for.
    metrics={"enabled": False},
    tracing={"excluded_urls": ".*"},
)
class Gistline:
    """Summarizes and labels texts."""

    def __init__(self) -> None:
        named = bentoml.use_arguments(Arguments)
        chosen = registry.choose(named.summarizer, named.classifier)
        self.models = {task: load_folder(entry.folder) for task, entry in chosen.items()}

    @bentoml.api(route=SUMMARIZE, output_spec=SummarizeResponse)  # type: ignore[untyped-decorator]
    def summarize(self, request: SummarizeRequest, /) -> SummarizeResponse | Response:
        model = self.models.get("summarizer")
        if not isinstance(model, Summarizer):
            return _not_served("summarizer")
        return SummarizeResponse(model=model.name, results=model.summarize(**dict(request)))

    @bentoml.api(route=CLASSIFY, output_spec=ClassifyResponse)  # type: ignore[untyped-decorator]
    def classify(self, request: ClassifyRequest, /) -> ClassifyResponse | Response:
        model = self.models.get("classifier")
        if not isinstance(model, Classifier):
            return _not_served("classifier")
        return ClassifyResponse(model=model.name, results=model.classify(**dict(request)))


def _not_served(task: Task) -> Response:
    return error_reply(404, f"This service has no {task}. Start it with --{task} MODEL.")


Gistline.add_asgi_middleware(Gate)  # type: ignore[attr-defined]
