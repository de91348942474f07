"""Prometheus metrics, summed over a server's workers. No client can add a series."""

import atexit
import os
import shutil
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import cache
from typing import Any

from gistline_service.web.replies import Reply
from gistline_service.web.schemas import ServedModel

FOLDER_VARIABLE = "GISTLINE_METRICS_FOLDER"
MOST_LABELS, OTHER_LABELS = 500, "(other)"
SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60)
SIZES = (1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 1024)


def make_folder() -> str:
    """For a server's workers to inherit. BentoML's own is wiped by every server on the store."""
    os.environ[FOLDER_VARIABLE] = folder = tempfile.mkdtemp(prefix="gistline-metrics-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return folder


class Metrics:
    def __init__(self, worker: int) -> None:
        self._folder = os.getenv(FOLDER_VARIABLE) or make_folder()
        os.environ["PROMETHEUS_MULTIPROC_DIR"] = self._folder
        import prometheus_client as prometheus  # it reads that variable as it is imported

        def series(kind: Any, name: str, meaning: str, labels: str, **options: Any) -> Any:
            metric = kind(f"gistline_{name}", meaning, labels.split(), registry=None, **options)
            return cache(metric.labels)

        counter, histogram = prometheus.Counter, prometheus.Histogram
        self._requests = series(counter, "requests", "Replies", "endpoint status")
        self._seconds = series(
            histogram, "request_seconds", "Time to a 200", "endpoint", buckets=SECONDS
        )
        self._sizes = series(histogram, "batch_size", "Texts in a batch", "model", buckets=SIZES)
        self._queue = series(
            prometheus.Gauge,
            "queue_requests",
            "Requests waiting or running",
            "model worker",
            multiprocess_mode="mostrecent",
        )
        self._results = series(counter, "results", "Texts answered", "model status")
        self._labels = series(counter, "labels", "Labels given", "model label")
        self._known_labels: defaultdict[str, set[str]] = defaultdict(set)
        self._worker = str(worker)

    def request(self, endpoint: str, status: int, seconds: float) -> None:
        self._requests(endpoint, status).inc()
        if status == 200:
            self._seconds(endpoint).observe(seconds)

    def queue(self, model: str, requests: int) -> None:
        self._queue(model, self._worker).set(requests)

    def batch(self, model: str, size: int, results: list[Any]) -> None:
        self._sizes(model).observe(size)
        for status, count in Counter(result.status for result in results).items():
            self._results(model, status).inc(count)
        known = self._known_labels[model]
        for label, count in Counter(_labels_in(results)).items():
            if len(known) < MOST_LABELS:
                known.add(label)
            self._labels(model, label if label in known else OTHER_LABELS).inc(count)

    def scrape(self, served: dict[str, ServedModel]) -> Reply:
        import prometheus_client as prometheus
        from prometheus_client.core import GaugeMetricFamily
        from prometheus_client.multiprocess import MultiProcessCollector

        # Made anew each time, so that a version that is gone leaves no series.
        versions = GaugeMetricFamily(
            "gistline_model_info", "The version served", labels=["model", "task", "version"]
        )
        behind = GaugeMetricFamily(
            "gistline_model_behind", "1 while an alias's version fails to load", labels=["model"]
        )
        for name, model in served.items():
            versions.add_metric([name, model.task, model.version], 1)
            behind.add_metric([name], model.problem is not None)
        stored = MultiProcessCollector(None, self._folder).collect()  # type: ignore[no-untyped-call]
        text = prometheus.generate_latest(_Collected([*stored, versions, behind]))
        return Reply(text, "text/plain; version=0.0.4; charset=utf-8")


class _Collected(list[Any]):
    def collect(self) -> list[Any]:
        return self


def _labels_in(results: list[Any]) -> Iterable[str]:
    if not (results and hasattr(results[0], "label")):
        return ()
    given = ([result.label] if result.labels is None else result.labels for result in results)
    return (label for labels in given for label in labels if label is not None)
