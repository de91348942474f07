"""Finds the model that a name, a `name:version`, a `name@alias` or a folder stands for."""

import logging
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from gistline_models.config import Task
from gistline_models.errors import GistlineError
from gistline_models.manifest import Manifest, read_manifest
from gistline_models.starters import STARTERS, TASKS, starter_for
from gistline_service import aliases, store

log = logging.getLogger("gistline")

MOST_NAMES_SHOWN = 20
_PARTS = re.compile(r"([^:@]*)([:@]?)(.*)", re.DOTALL)

Models = str | Path | Sequence[str | Path] | None


@dataclass(frozen=True)
class Entry:
    manifest: Manifest
    folder: Path
    source: Literal["starter", "store", "folder"]
    alias: str | None = None  # through which it was found

    @property
    def task(self) -> Task:
        return self.manifest.config.task

    @property
    def pinned(self) -> str:
        """Stands for this very model from anywhere, whatever is trained or promoted later."""
        return str(self.folder) if self.source == "folder" else self.manifest.tag

    @property
    def followed(self) -> str | None:
        return self.alias and f"{self.manifest.name}@{self.alias}"


def entries(name: str | None = None) -> list[Entry]:
    """Stored models, oldest first within a name, then the starters."""
    starters = [
        Entry(read_manifest(folder), folder, "starter")
        for starter, folder in STARTERS.items()
        if name in (None, starter)
    ]
    if name in STARTERS:
        return starters
    manifests, problems = store.versions(name)
    for problem in problems:
        log.warning(problem)
    return [Entry(found, store.folder_of(found), "store") for found in manifests] + starters


def find(model: str | Path, task: Task | None = None) -> Entry:
    entry = _find(model)
    if task and entry.task != task:
        raise GistlineError(f"{model} is a {entry.task}, not a {task}.")
    return entry


def choose(summarizer: Models, classifier: Models) -> list[Entry]:
    """What a service holds: the models named, or with none named both starters."""
    chosen = [
        find(model, task)
        for task, named in zip(TASKS, (summarizer, classifier), strict=True)
        for model in ([named] if isinstance(named, str | Path) else named or ())
    ]
    distinct = {entry.followed or entry.manifest.tag: entry for entry in chosen}
    return list(distinct.values()) or [find(starter_for(task)) for task in TASKS]


def split(model: str) -> tuple[str, str, str]:
    """The name, then ":" or "@" or nothing, and the version or alias."""
    parts = _PARTS.fullmatch(model)
    assert parts
    return parts[1], parts[2], parts[3]


def stored_folder(name: str, version: str) -> Path:
    by_version = {folder.name: folder for folder in store.folders(name)}
    if not by_version:
        raise _no_model(name)
    if version not in by_version:
        newest = [found.version for found in store.versions(name)[0]][-MOST_NAMES_SHOWN:]
        raise GistlineError(
            f'{name} has no version "{version}". Its versions: {", ".join(newest)}.'
        )
    return by_version[version]


def _find(model: str | Path) -> Entry:
    is_path = isinstance(model, Path) or Path(model).name != model
    if not is_path:
        name, mark, qualifier = split(str(model))
        if name in STARTERS:
            return _starter(name, mark, qualifier)
        if found := _stored(name, mark, qualifier):
            return found
    folder = Path(model).expanduser()
    if model and folder.is_dir():
        return Entry(read_manifest(folder), folder.resolve(), "folder")
    raise GistlineError(f"There is no model folder {model}.") if is_path else _no_model(model)


def _starter(name: str, mark: str, qualifier: str) -> Entry:
    [entry] = entries(name)
    if mark + qualifier not in ("", ":", ":latest", f":{entry.manifest.version}"):
        raise GistlineError(f"{name} has one version, {entry.manifest.version}, and no alias.")
    return entry


def _stored(name: str, mark: str, qualifier: str) -> Entry | None:
    if not store.folders(name):
        return None
    alias = qualifier if mark == "@" else None
    if alias is not None:
        qualifier = aliases.version_of(name, alias)
    elif qualifier in ("", store.LATEST):
        manifests, problems = store.versions(name)
        if problems:
            raise GistlineError(f"Cannot tell which version of {name} is newest. {problems[0]}")
        qualifier = manifests[-1].version if manifests else ""
    folder = stored_folder(name, qualifier)
    return Entry(read_manifest(folder), folder, "store", alias)


def _no_model(model: str | Path) -> GistlineError:
    names = list(dict.fromkeys(entry.manifest.name for entry in entries()))[:MOST_NAMES_SHOWN]
    return GistlineError(f'There is no model "{model}". The models: {", ".join(names)}.')
