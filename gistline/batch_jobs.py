"""Answers every row of a file, and writes the rows out again with the answers beside them."""

import logging
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict
from itertools import islice, tee
from operator import itemgetter
from pathlib import Path
from typing import Any

from gistline import outputs
from gistline.batch_input import BatchInput, InputRow
from gistline.tables.table import Reading, as_list
from gistline.targets import check_target
from gistline_models.config import Task
from gistline_models.errors import GistlineError
from gistline_models.loading import load_folder
from gistline_models.records import Record
from gistline_models.results import LabelOptions, SummaryOptions, checked
from gistline_service import registry
from gistline_service.batch import answers, cluster, connection, local
from gistline_service.batch.answers import Answers
from gistline_service.batch.journal import Journal, Terms

log = logging.getLogger("gistline")

PREFIX = "gistline_"
SECONDS_BETWEEN_REPORTS = 5
OPTIONS: dict[Task, type[Record]] = {"summarizer": SummaryOptions, "classifier": LabelOptions}


def batch(
    model: str | Path,
    source: str | Path,
    output: str | Path,
    *,
    overwrite: bool = False,
    restart: bool = False,
    ray: str | None = None,
    **options: Any,
) -> dict[str, Any]:
    """Runs or resumes a job, and gives its `model`, `rows` and counts of `statuses`.

    `options` are those of `summarize` or `classify`, and the file flags, such as `text_column`.
    """
    source, output, reading = Path(source), Path(output), Reading.taken_from(options)
    ending = outputs.ending_of(output)
    _check_places(source, output)
    if ray is not None:
        connection.check_ray(ray)
    with Journal(output, restart, overwrite) as journal, local.tuned_python():
        entry = journal.model(model)
        given = _options_for(entry, options)
        rows = BatchInput(source, reading)
        flags = asdict(reading) | {"text_column": list(map(str, as_list(reading.text_column)))}
        named = {name: value for name, value in flags.items() if vars(reading)[name] is not None}
        journal.begin(Terms.of(model, entry, given, named, rows.fingerprint()))

        run = _Run(entry, given, rows, journal, ray)
        plan = outputs.Plan(ending, rows.names + run.new_names(), rows.length, run.types)
        outputs.write(journal.draft(), plan, run.blocks())
        rows.check_unchanged()
        journal.publish()
    statuses = dict(run.statuses.most_common())
    return {"model": entry.manifest.tag, "rows": rows.length, "statuses": statuses}


def _check_places(source: Path, output: Path) -> None:
    if not source.exists():
        raise GistlineError(f"Cannot read {source}: there is no such file.")
    check_target(output)
    places = (output.resolve(), output.parent.resolve() / output.name)
    if any(place.is_relative_to(source.resolve()) for place in places) or (
        output.exists() and output.samefile(source)
    ):
        raise GistlineError(f"{output} is the input, or inside it. Write somewhere else.")


def _options_for(entry: registry.Entry, options: dict[str, Any]) -> dict[str, Any]:
    kind = OPTIONS[entry.task]
    given = {name: value for name, value in options.items() if value is not None}
    for name in given.keys() - kind.model_fields.keys():
        raise GistlineError(f"{name} is not an option of a {entry.task}.")
    return checked(kind, **given).model_dump(exclude_defaults=True)


class _Run:
    def __init__(
        self,
        entry: registry.Entry,
        options: dict[str, Any],
        source: BatchInput,
        journal: Journal,
        ray: str | None,
    ) -> None:
        self._entry, self._options, self._source = entry, options, source
        self._journal, self._ray = journal, ray
        self._model = load_folder(entry.folder)
        self._fields = answers.fields_of(self._model, options)
        self.statuses = Counter[str]()
        self._faults: list[str] = []

    def new_names(self) -> list[str]:
        wanted = [PREFIX + field for field in (*self._fields, "model")]
        names = outputs.distinct(wanted, self._source.names)
        if changed := [name for name in names if name not in wanted]:
            log.warning(f"The input's own columns stay, so answers go to {', '.join(changed)}.")
        return names

    def types(self) -> list[Any]:
        return [*self._source.types(), *self._fields.values(), str]

    def blocks(self) -> Iterator[outputs.Block]:
        """First from the journal, so that a resumed job writes what an unbroken one would."""
        rows = self._source.rows()
        for found in self._journal.replay():
            yield self._block(rows, found)
        if resumed := self.statuses.total():
            log.info(f"Resuming after {resumed:,} rows, with {self._model.name}")
        if resumed < self._source.length:
            yield from self._new_blocks(rows, resumed)
        if self._faults:
            log.warning(f"Rows with status error: {self.statuses['error']:,}. For example:")
            log.warning("\n".join(f"  {fault}" for fault in self._faults))

    def _new_blocks(self, rows: Iterator[InputRow], resumed: int) -> Iterator[outputs.Block]:
        if self._ray is not None:
            ahead: Iterator[InputRow] = islice(self._source.rows(), resumed, None)
            texts = map(itemgetter(1), ahead)
            stream = cluster.answer(self._ray, self._entry, self._model, texts, self._options)
        else:
            rows, ahead = tee(rows)
            stream = local.answer(self._model, map(itemgetter(1), ahead), self._options)
        started, reported = time.monotonic(), 0.0
        for found in stream:
            self._journal.append(found)
            yield self._block(rows, found)
            done, now = self.statuses.total(), time.monotonic()
            if now - reported > SECONDS_BETWEEN_REPORTS or done == self._source.length:
                reported, rate = now, (done - resumed) / (now - started)
                minutes, seconds = divmod(round((self._source.length - done) / rate), 60)
                log.info(
                    f"{done:,} of {self._source.length:,} rows  {rate:,.0f}/s  "
                    f"{minutes // 60}:{minutes % 60:02}:{seconds:02} left"
                )

    def _block(self, rows: Iterator[InputRow], found: Answers) -> outputs.Block:
        count = len(found["status"])
        if len(taken := list(islice(rows, count))) < count:
            self._source.check_unchanged()
            raise GistlineError("The job has more answers than rows. Start again with --restart.")
        cells, _, faults = zip(*taken, strict=True)
        if any(faults):
            found = answers.with_faults(found, faults)
        self._faults += islice(filter(None, found["error"]), 3 - len(self._faults))
        self.statuses.update(found["status"])
        results = [found.get(field) or [None] * count for field in self._fields]
        return [*zip(*cells, strict=True), *results, [self._model.name] * count]
