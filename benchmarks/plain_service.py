"""The peer of gistline's service: the same model in a plain BentoML service.

Its access log, metrics and tracing are off, which is how it runs fastest.
"""

import bentoml

import gistline

arguments = bentoml.use_arguments()
STYLE, WORKERS = arguments.style, int(arguments.workers)


@bentoml.service(
    workers=WORKERS,
    threads=int(arguments.threads),
    http={"host": "127.0.0.1"},
    metrics={"enabled": False},
    logging={"access": {"enabled": False}},
    tracing={"excluded_urls": ".*"},
)
class Plain:
    def __init__(self) -> None:
        self.model = gistline.load(arguments.model, threads=1 if WORKERS > 1 else None)

    def _results(self, texts: list[str]) -> list[dict]:
        return [result.model_dump() for result in self.model.answer(texts)]

    if STYLE == "async":

        @bentoml.api(route="/answer")
        async def answer(self, texts: list[str]) -> list[dict]:
            return self._results(texts)

    else:

        @bentoml.api(route="/answer", batchable=STYLE == "batchable")
        def answer(self, texts: list[str]) -> list[dict]:
            return self._results(texts)
