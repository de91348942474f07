"""Finds, describes and opens models."""

from pathlib import Path
from typing import Any

from gistline_models.loading import load_folder
from gistline_service import registry


def load(model: str | Path, *, threads: int | None = None) -> Any:
    """Opens `name`, `name:version` or a folder, as a `Summarizer` or a `Classifier`.

    It answers on `threads` cores, by default all, and may be shared between threads.
    """
    return load_folder(registry.find(model).folder, threads)


def list_models() -> list[dict[str, Any]]:
    """Every stored version, oldest first within a name, then the starters."""
    return list(map(_outline, registry.entries()))


def show_model(model: str | Path) -> dict[str, Any]:
    """A model's whole manifest, and where it lies."""
    entry = registry.find(model)
    manifest = entry.manifest.model_dump(mode="json", exclude_none=True)
    return _outline(entry) | {"folder": str(entry.folder)} | manifest


def _outline(entry: registry.Entry) -> dict[str, Any]:
    manifest = entry.manifest
    return {
        "model": manifest.tag,
        "name": manifest.name,
        "version": manifest.version,
        "task": manifest.config.task,
        "source": entry.source,
        "created": manifest.created.isoformat(timespec="seconds"),
        "scores": manifest.scores,
    }
