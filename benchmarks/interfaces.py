"""Every feature through every interface that offers it, on short and long texts."""

import re
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import cycle
from pathlib import Path

import numpy as np
import psutil

import gistline
from benchmarks.bare import Recorder
from benchmarks.pages import table
from benchmarks.summarizer_runs import OTHERS
from benchmarks.timing import measured, seconds
from benchmarks.workspace import GISTLINE, DataSet, save_pairs, trained
from examples.local_service import SERVE, LocalService, local_service
from gistline_service import registry
from gistline_service.web.schemas import MOST_TEXTS
from gistline_training.examples import Example

WORDS = (10, 100, 2000)
FEATURES = {
    "summarize": [{}, {"explain": True}, {"alternatives": 3}],
    "classify": [{}, {"explain": True}],
}
BULK_SECONDS, LATENCY_SECONDS, FEWEST, CHECKED_WORDS = 1.0, 0.4, 4, 300_000
HEAD = ["Words", "Texts", "Python", "Command line", "HTTP", "Batch"]
HEAD += ["One text in Python, ms", "Over HTTP", "Cold start, ms", "Peak MB"]


@dataclass(frozen=True)
class Language:
    name: str
    words: list[str]
    gap: str
    models: dict[str, registry.Entry]  # by verb

    def texts(self, words: int, count: int) -> list[str]:
        starts = (row * words % (len(self.words) - words) for row in range(count))
        return [self.gap.join(self.words[start : start + words]) for start in starts]


def languages(root: Path, work: Path) -> list[Language]:
    news = " ".join(DataSet(root, "classifier", "bbc_news").texts("test"))
    papers = "".join(DataSet(root, "summarizer", "csl_zh").texts("test"))
    [csl] = [run for run in OTHERS if run.name == "csl_zh"]
    starters = map(registry.find, ("starter-summarizer", "starter-classifier"))
    titles = DataSet(root, "classifier", "thucnews_zh").file("train")
    brief = trained("classifier", "thucnews_zh-brief", titles, "--minutes", "3")
    chinese = csl.ours(root, work), brief
    return [
        Language("English", news.split(), " ", dict(zip(FEATURES, starters, strict=True))),
        Language(
            "Chinese", list(papers.replace(" ", "")), "", dict(zip(FEATURES, chinese, strict=True))
        ),
    ]


def _latency(answer: Callable[[list], object], inputs: list) -> str:
    times, until = [], time.perf_counter() + LATENCY_SECONDS
    for one in cycle(inputs):
        times.append(1000 * seconds(answer, [one]))
        if len(times) >= FEWEST and time.perf_counter() > until:
            break
    return " / ".join(map(_figure, np.percentile(times, [50, 99])))


def _figure(value: float) -> str:
    return f"{value:,.1f}" if value < 10 else f"{value:,.0f}"


@dataclass(frozen=True)
class Trial:
    """Some texts of one length, with a column of answers for the commands that need one."""

    words: int
    texts: list[str]
    work: Path
    labels: list[str] | None = None
    bare: float | None = None  # the seconds that the graphs alone take

    def file(self, rows: int | None = None) -> Path:
        targets = cycle(self.labels or [self.texts[0][:40]])
        pairs = list(map(Example, self.texts[:rows], targets))
        column = "label" if self.labels else "summary"
        return save_pairs(pairs, self.work / f"rows-{rows}.jsonl", column)

    def rate(self, taken: float) -> str:
        share = f" ({self.bare / taken:.0%})" if self.bare else ""
        return _figure(len(self.texts) / taken) + share

    def row(
        self, name: str, rates: list[str], latencies: list[str], cold: float, peak: float
    ) -> list:
        sizes = map(_figure, (1000 * cold, peak))
        return [name, f"{self.words:,}", f"{len(self.texts):,}", *rates, *latencies, *sizes]

    def on_a_file(self, name: str, verb: str, *model: str) -> list:
        def call(files: list[Path]) -> None:
            getattr(gistline, verb)(*model, *files)

        many, one, command = self.file(), self.file(1), [*GISTLINE, verb, *model]
        call([one])
        taken, peak = measured([*command, many])
        rates = [self.rate(seconds(call, [many])), self.rate(taken), "", ""]
        return self.row(
            name, rates, [_latency(call, [one]), ""], measured([*command, one])[0], peak
        )


class Doors:
    """One model behind each interface."""

    def __init__(self, language: Language, verb: str, service: LocalService, work: Path) -> None:
        self.language, self.verb, self.service, self.work = language, verb, service, work
        self.entry = language.models[verb]
        self.model, self.recorder = gistline.load(self.entry.folder), Recorder(self.entry.folder)

    def rows(self) -> Iterator[list]:
        for options in FEATURES[self.verb]:
            trials = [self._trial(words, options) for words in WORDS]
            yield from (self._answering(trial, options) for trial in trials)
            if not options:
                name = f"`evaluate` a {self.entry.task}"
                yield from (
                    trial.on_a_file(name, "evaluate", self.entry.pinned) for trial in trials
                )

    def _trial(self, words: int, options: dict) -> Trial:
        """As many texts as take Python about a second."""
        some = self.language.texts(words, max(2, 400 // words))
        count = round(
            len(some) * BULK_SECONDS / seconds(partial(self.model.answer, **options), some)
        )
        texts = self.language.texts(words, min(max(count, FEWEST), MOST_TEXTS))
        bare = seconds(self.recorder.graphs(texts, **options), texts)
        return Trial(words, texts, self.work, self.entry.manifest.labels, bare)

    def _answering(self, trial: Trial, options: dict) -> list:
        flags = [f"--{key}" + f"={value}" * (value is not True) for key, value in options.items()]
        texts, pinned = trial.texts, self.entry.pinned
        in_python = partial(self.model.answer, **options)

        def over_http(texts: list[str]) -> None:
            self.service.post(f"/v1/{self.verb}", texts=texts, **options)

        self.model.reader.forget()
        command = [*GISTLINE, self.verb, "--model", pinned, *flags]
        batch = [*GISTLINE, "batch", pinned, trial.file(), self.work / "out.jsonl", "--overwrite"]
        python, http = seconds(in_python, texts), seconds(over_http, texts)
        lines, peak = measured(command, "\n".join(texts))
        job, job_peak = measured([*batch, *flags])
        return trial.row(
            f"`{' '.join([self.verb, *flags])}`",
            list(map(trial.rate, (python, lines, http, job))),
            [_latency(in_python, texts), _latency(over_http, texts)],
            measured(command, texts[0])[0],
            max(peak, job_peak),
        )


def measure(root: Path, work: Path) -> str:
    parts = []
    for language in languages(root, work):
        served = [f"--{entry.task}={entry.pinned}" for entry in language.models.values()]
        with local_service([*SERVE, *served]) as service:
            rows = [row for verb in FEATURES for row in Doors(language, verb, service, work).rows()]
            [worker] = psutil.Process(service.process.pid).children()
            [peak] = re.findall(r"VmHWM:\s+(\d+)", Path(f"/proc/{worker.pid}/status").read_text())
            torch = any("libtorch" in mapped.path for mapped in worker.memory_maps())
        for words in WORDS:
            trial = Trial(words, language.texts(words, CHECKED_WORDS // words), work)
            rows.append(trial.on_a_file("`check`", "check"))
        parts += [
            table([language.name, *HEAD], rows),
            f"The service's worker, with both models, peaked at {int(peak) * 1024 / 1e6:.0f} MB "
            f"and {'loaded' if torch else 'never loaded'} torch.",
        ]
    return "\n\n".join(parts)
