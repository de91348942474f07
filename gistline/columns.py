"""Finds the columns that a user names, and takes their cells as text."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from gistline.tables import Table
from gistline_models.errors import GistlineError
from gistline_models.words import clean

Column = str | int


@dataclass(frozen=True)
class Columns:
    """Each is a name, or a position from 1. Several text columns are joined."""

    text: Column | Sequence[Column] | None = None
    summary: Column | Sequence[Column] | None = None
    label: Column | None = None
    label_separator: str | None = None

    @classmethod
    def taken_from(cls, options: dict[str, Any]) -> Self:
        """Removes the column flags from a command's options."""
        flags = ("text_column", "summary_column", "label_column", "label_separator")
        return cls(*map(options.pop, flags))


def as_list(named: Column | Sequence[Column] | None) -> Sequence[Column | None]:
    return [named] if isinstance(named, Column | None) else named or [None]


def find_column(table: Table, file: Path, role: str, named: Column | None) -> int:
    wanted = str(role if named is None else named).strip()
    exact = [index for index, name in enumerate(table.columns) if name == wanted]
    loose = [i for i, name in enumerate(table.columns) if name.strip().lower() == wanted.lower()]
    matches = exact or loose
    if len(matches) == 1:
        return matches[0]
    if matches:
        raise GistlineError(
            f'{file} has {len(matches)} columns named "{wanted}".\n'
            f"Give the position of the one to read: --{role}-column {matches[0] + 1}"
        )
    if wanted.isdecimal() and 1 <= int(wanted) <= len(table.columns):
        return int(wanted) - 1
    names = [clean(name[:40].encode(errors="replace").decode()) for name in table.columns]
    raise GistlineError(
        f'{file} has no column "{wanted}". Its columns: {", ".join(names[:100])}.\n'
        f"Name the one to read: --{role}-column NAME"
    )


def holds_lists(table: Table, name: str) -> bool:
    if name not in table.columns:
        return False
    index = table.columns.index(name)
    return any(isinstance(row[index], list) for row in table.rows.values() if index < len(row))


def filled_cells(table: Table, row: list[object], indices: list[int], lists: bool) -> list[str]:
    """Those that are not blank."""
    cells = []
    for index in indices:
        cell = row[index] if index < len(row) else None
        for value in cell if lists and isinstance(cell, list) else [cell]:
            if isinstance(value, list | dict):
                name = table.columns[index]
                raise GistlineError(f'"{name}" holds a list or an object, not one value.')
            cells.append(json.dumps(value) if isinstance(value, bool) else clean(str(value or "")))
    return list(filter(None, cells))
