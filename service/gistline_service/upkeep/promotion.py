"""Moves aliases. A version is checked before an alias points to it."""

import logging
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Literal

from gistline_models.errors import GistlineError
from gistline_models.files import replacing
from gistline_service import aliases, registry, store
from gistline_service.aliases import Change, History
from gistline_service.registry import Entry
from gistline_service.upkeep.versions import check_whole
from gistline_service.upkeep.writing import locked

log = logging.getLogger("gistline")

# Given the tag that would be replaced, if any. Raises to refuse.
Gate = Callable[[str | None], None]


def promote(entry: Entry, alias: str, gate: Gate | None = None) -> None:
    name, version = entry.manifest.name, entry.manifest.version
    if entry.source == "starter":
        raise GistlineError(f"{name} comes with the package. Only stored models have aliases.")
    if entry.source == "folder":
        raise GistlineError(f"Store it first: gistline models import {entry.folder}")
    if not store.NAME.fullmatch(alias):
        raise GistlineError(f'"{alias}" cannot name an alias. {store.NAME_RULE}')
    check_whole(entry.folder)
    judged = aliases.history(name).current.get(alias)
    if gate:
        gate(judged and f"{name}:{judged}")  # outside the lock, since it can take minutes
    with locked():
        registry.stored_folder(name, version)
        current = aliases.history(name).current.get(alias)
        if gate and current != judged:
            raise GistlineError(f"{name}@{alias} moved while the gate ran. Promote again.")
        if current == version:
            log.info(f"{name}@{alias} is {name}:{version} already.")
        else:
            _record(name, alias, "promote", version)


def rollback(name: str, alias: str) -> str:
    """Undoes the last promotion that still stands, and gives the tag now served."""
    with locked():
        current = _current(name, alias)
        stored = {folder.name: folder for folder in store.folders(name)}
        for version in reversed(aliases.history(name).trail(alias)):
            if version not in stored:
                log.warning(f"{name}:{version} was deleted, so the rollback passes over it.")
            elif version != current:
                check_whole(stored[version])
                _record(name, alias, "rollback", version)
                return f"{name}:{version}"
    raise GistlineError(f"{name}@{alias} has no earlier version to go back to.")


def unalias(name: str, alias: str) -> None:
    with locked():
        _current(name, alias)
        _record(name, alias, "unalias", None)


def history(name: str) -> History:
    if not (store.NAME.fullmatch(name) and aliases.file_of(name).exists()):
        found = registry.find(name).manifest.name
        if found != name:
            raise GistlineError(f'Give the name alone, "{found}".')
    return aliases.history(name)


def _current(name: str, alias: str) -> str:
    history(name)
    return aliases.version_of(name, alias)


def _record(
    name: str, alias: str, action: Literal["promote", "rollback", "unalias"], version: str | None
) -> None:
    before = aliases.history(name)
    previous = before.current.get(alias)
    now = datetime.now(UTC).replace(microsecond=0)
    change = Change(at=now, alias=alias, action=action, version=version, previous=previous)
    after = History(changes=(*before.changes, change))
    with replacing(aliases.file_of(name)) as draft:
        draft.write_text(after.model_dump_json(indent=2) + "\n", encoding="utf-8")
    was = f" It was {name}:{previous}." if previous else ""
    log.info(f"{name}@{alias} is {f'now {name}:{version}' if version else 'removed'}.{was}")
