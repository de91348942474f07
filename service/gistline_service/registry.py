"""Finds the model that a name, a `name:version` or a folder stands for."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from gistline_models.config import Task
from gistline_models.errors import GistlineError
from gistline_models.manifest import Manifest, read_manifest
from gistline_models.starters import STARTERS, TASKS, starter_for

MOST_NAMES_SHOWN = 20


@dataclass(frozen=True)
class Entry:
    manifest: Manifest
    folder: Path
    source: Literal["starter", "store", "folder"]

    @property
    def pinned(self) -> str:
        """Stands for this very model from anywhere, whatever is trained later."""
        return str(self.folder) if self.source == "folder" else self.manifest.tag


def entries(name: str | None = None) -> list[Entry]:
    """Stored models, oldest first within a name, then the starters."""
    starters = [
        Entry(read_manifest(folder), folder, "starter")
        for starter, folder in STARTERS.items()
        if name in (None, starter)
    ]
    if name in STARTERS:
        return starters
    from gistline_service import store  # BentoML takes a second to import

    stored = [Entry(found, store.folder_of(found), "store") for found in store.versions(name)]
    return stored + starters


def find(model: str | Path, task: Task | None = None) -> Entry:
    entry = _find(model)
    if task and entry.manifest.config.task != task:
        raise GistlineError(f"{model} is a {entry.manifest.config.task}, not a {task}.")
    return entry


def choose(summarizer: str | Path | None, classifier: str | Path | None) -> dict[Task, Entry]:
    """What a service holds: the models named, or with none named both starters."""
    named = zip(TASKS, (summarizer, classifier), strict=True)
    models = {task: model for task, model in named if model is not None}
    return {
        task: find(model, task)
        for task, model in (models or {task: starter_for(task) for task in TASKS}).items()
    }


def _find(model: str | Path) -> Entry:
    is_path = isinstance(model, Path) or Path(model).name != model
    if not is_path:
        name, _, version = str(model).partition(":")
        if found := entries(name):
            return _version(found, version)
    folder = Path(model).expanduser()
    if model and folder.is_dir():
        return Entry(read_manifest(folder), folder.resolve(), "folder")
    if is_path:
        raise GistlineError(f"There is no model folder {model}.")
    names = list(dict.fromkeys(entry.manifest.name for entry in entries()))[:MOST_NAMES_SHOWN]
    raise GistlineError(f'There is no model "{model}". The models: {", ".join(names)}.')


def _version(found: list[Entry], version: str) -> Entry:
    by_version = {entry.manifest.version: entry for entry in found}
    if version in ("", "latest"):
        return found[-1]
    if version not in by_version:
        newest = ", ".join(list(by_version)[-MOST_NAMES_SHOWN:])
        name = found[0].manifest.name
        raise GistlineError(f'{name} has no version "{version}". Its versions: {newest}.')
    return by_version[version]
