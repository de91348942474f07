"""The models that a worker holds, each replaced when the alias that it follows moves."""

import gc
import logging
import threading
import time
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Self

from gistline_models.classifier import Classifier
from gistline_models.config import Task
from gistline_models.loading import load_folder
from gistline_models.memory import return_freed_memory
from gistline_models.probes import TEXTS
from gistline_models.summarizer import Summarizer
from gistline_service import aliases, registry
from gistline_service.registry import Entry
from gistline_service.web.replies import Refusal
from gistline_service.web.schemas import ServedModel

log = logging.getLogger("bentoml.gistline")

POLL_SECONDS, RETRY_SECONDS = 0.25, 10


@dataclass(frozen=True)
class Loaded:
    entry: Entry
    model: Summarizer | Classifier
    since: datetime

    @classmethod
    def warmed(cls, entry: Entry) -> Self:
        model = load_folder(entry.folder, threads=1)  # the scheduler runs its turns side by side
        model.answer(TEXTS)
        return cls(entry, model, datetime.now(UTC).replace(microsecond=0))


class Slot:
    """A request reads `loaded` once, so one version gives all of its answers."""

    def __init__(self, entry: Entry) -> None:
        self.name = entry.followed or entry.manifest.tag
        self.task = entry.task
        self.loaded = Loaded.warmed(entry)
        self._problem: str | None = None
        self._failed: tuple[str | None, float] = (None, 0)  # the version, and when to try again

    def answers_to(self, name: str) -> bool:
        manifest = self.loaded.entry.manifest
        return name in (self.name, manifest.name, manifest.tag)

    def refresh(self) -> bool:
        """Whether it took a new version. Whatever fails, the old one stays."""
        entry, wanted = self.loaded.entry, None
        if entry.alias is None:
            return False
        try:
            wanted = aliases.version_of(entry.manifest.name, entry.alias)
            if wanted == entry.manifest.version:
                self._problem, self._failed = None, (None, 0)
                return False
            if wanted == self._failed[0] and time.monotonic() < self._failed[1]:
                return False
            self.loaded = Loaded.warmed(registry.find(self.name, self.task))
        except Exception as error:
            # The cause names paths, so only the log gets it.
            problem = f"Cannot load version {wanted}." if wanted else "Cannot read the alias."
            if problem != self._problem:
                log.error(f"{self.name} stays on {entry.manifest.tag}: {error}")
            self._problem, self._failed = problem, (wanted, time.monotonic() + RETRY_SECONDS)
            return False
        self._problem = None
        log.info(f"{self.name} is now {self.loaded.model.name}")
        return True

    def describe(self) -> ServedModel:
        loaded = self.loaded
        manifest = loaded.entry.manifest
        return ServedModel(
            model=manifest.tag,
            name=manifest.name,
            version=manifest.version,
            task=self.task,
            alias=loaded.entry.alias,
            loaded=loaded.since,
            labels=manifest.labels,
            problem=self._problem,
        )


class Lineup:
    def __init__(self, entries: list[Entry]) -> None:
        self.slots = list(map(Slot, entries))
        return_freed_memory()
        self._stopped = threading.Event()
        self._follower = threading.Thread(target=self._follow, name="aliases", daemon=True)
        if any(entry.alias for entry in entries):
            self._follower.start()

    def stop(self) -> None:
        self._stopped.set()
        if self._follower.is_alive():
            self._follower.join()

    def pick(self, task: Task, name: str | None) -> Slot:
        served = [slot for slot in self.slots if slot.task == task]
        named = [slot for slot in served if name is None or slot.answers_to(name)]
        if len(named) == 1 or (named and name and ":" in name):
            return named[0]
        if not served:
            raise Refusal(404, f"This service has no {task}. Start it with --{task} MODEL.")
        choices = ", ".join(slot.name for slot in named or served)
        if named:
            raise Refusal(422, f"model: Several {task}s are served. Name one of: {choices}.")
        raise Refusal(404, f"model: No such {task} is served. Name one of: {choices}.")

    def _follow(self) -> None:
        swapped = False
        while not self._stopped.wait(POLL_SECONDS):
            if swapped:  # by now its requests are done with the old version, as a rule
                gc.collect()
                return_freed_memory()
            swapped = sum(slot.refresh() for slot in self.slots) > 0
