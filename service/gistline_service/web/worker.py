"""One process of the service: its models, its queue and its metrics."""

import gc

from gistline_service.registry import Entry
from gistline_service.web.lineup import Lineup
from gistline_service.web.metrics import Metrics
from gistline_service.web.replies import Reply
from gistline_service.web.routes import Endpoint, Request, Response
from gistline_service.web.scheduler import Scheduler
from gistline_service.web.schemas import ModelsResponse
from gistline_service.web.settings import Settings
from gistline_service.web.turns import Job


class Worker:
    def __init__(self, entries: list[Entry], settings: Settings, number: int) -> None:
        self.metrics = Metrics(number)
        gc.collect()
        gc.freeze()  # or each full collection walks all of BentoML, for a tenth of a second
        self.lineup = Lineup(entries)
        self.scheduler = Scheduler(settings.threads, settings.max_queue, self.metrics)
        for slot in self.lineup.slots:
            self.metrics.queue(slot.name, 0)

    async def answer(self, endpoint: Endpoint, request: Request) -> Response:
        options = vars(request).copy()
        slot, texts = self.lineup.pick(endpoint.task, options.pop("model")), options.pop("texts")
        self.scheduler.check_room(slot.name, len(texts))
        model = slot.loaded.model
        results = await self.scheduler.run(Job(slot.name, model, texts, options)) if texts else []
        return endpoint.response(model=model.name, results=results)

    def models(self) -> ModelsResponse:
        return ModelsResponse(models=[slot.describe() for slot in self.lineup.slots])

    def scrape(self) -> Reply:
        return self.metrics.scrape({slot.name: slot.describe() for slot in self.lineup.slots})

    def stop(self) -> None:
        self.lineup.stop()
        self.scheduler.stop()
