"""A name's aliases. Their history is the only record: where each points follows from it."""

from datetime import datetime
from pathlib import Path
from typing import Literal

from gistline_models.errors import GistlineError
from gistline_models.records import Record, read_versioned
from gistline_service import store

FORMAT_VERSION = 1


class Change(Record):
    at: datetime
    alias: str
    action: Literal["promote", "rollback", "unalias"]
    version: str | None
    previous: str | None


class History(Record):
    format_version: int = FORMAT_VERSION
    changes: tuple[Change, ...] = ()

    @property
    def current(self) -> dict[str, str]:
        last = {change.alias: change.version for change in self.changes}
        return {alias: version for alias, version in sorted(last.items()) if version}

    def aliases_of(self, version: str) -> list[str]:
        return [alias for alias, target in self.current.items() if target == version]

    def trail(self, alias: str) -> list[str]:
        """The versions that rollbacks lead back through. The current one is last."""
        trail: list[str] = []
        for change in self.changes:
            if change.alias != alias:
                continue
            if change.version is None:
                trail = []
            elif change.action == "promote":
                trail.append(change.version)
            else:
                trail.pop()
                while trail[-1] != change.version:
                    trail.pop()
        return trail


def file_of(name: str) -> Path:
    return store.root() / name / "aliases.json"  # BentoML looks only at the folders here


def history(name: str) -> History:
    remedy = "Restore it, or remove it and promote."
    try:
        return read_versioned(file_of(name), History, FORMAT_VERSION, remedy)
    except FileNotFoundError:
        return History()


def version_of(name: str, alias: str) -> str:
    current = history(name).current
    if alias not in current:
        raise GistlineError(
            f'{name} has no alias "{alias}". Its aliases: {", ".join(current) or "none"}.\n'
            f"To set it: gistline models promote {name} {alias}"
        )
    return current[alias]
