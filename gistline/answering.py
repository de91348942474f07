"""Finds, describes and opens models."""

import logging
from pathlib import Path
from typing import Any

from gistline_models.errors import GistlineError
from gistline_models.loading import load_folder
from gistline_service import aliases, registry

log = logging.getLogger("gistline")


def load(model: str | Path, *, threads: int | None = None) -> Any:
    """Opens a name, `name:version`, `name@alias` or a folder as a `Summarizer` or `Classifier`.

    It answers on `threads` cores, by default all, and may be shared between threads.
    """
    return load_folder(registry.find(model).folder, threads)


def list_models() -> list[dict[str, Any]]:
    """Every stored version, oldest first within a name, then the starters."""
    entries = registry.entries()
    named = {entry.manifest.name: entry for entry in entries}
    histories = {name: _history(entry) for name, entry in named.items()}
    return [_outline(entry, histories[entry.manifest.name]) for entry in entries]


def show_model(model: str | Path) -> dict[str, Any]:
    """A model's whole manifest, where it lies, and the history of its name's aliases."""
    entry = registry.find(model)
    manifest = entry.manifest.model_dump(mode="json", exclude_none=True)
    history = _history(entry)
    changes = [change.model_dump(mode="json") for change in history.changes]
    return _outline(entry, history) | {"history": changes, "folder": str(entry.folder)} | manifest


def _history(entry: registry.Entry) -> aliases.History:
    try:
        if entry.source == "store":
            return aliases.history(entry.manifest.name)
    except GistlineError as error:
        log.warning(error)
    return aliases.History()


def _outline(entry: registry.Entry, history: aliases.History) -> dict[str, Any]:
    manifest = entry.manifest
    return {
        "model": manifest.tag,
        "name": manifest.name,
        "version": manifest.version,
        "task": manifest.config.task,
        "source": entry.source,
        "aliases": history.aliases_of(manifest.version),
        "created": manifest.created.isoformat(timespec="seconds"),
        "scores": manifest.scores,
    }
