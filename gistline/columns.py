"""Finds a table's text, summary and label columns, and takes their cells as text."""

import logging
from collections.abc import Sequence
from typing import Any

from gistline.tables.cells import as_text
from gistline.tables.names import OTHER_NAMES, OWN_NAMES, Role, is_numbering, key_of
from gistline.tables.table import Column, Table, as_list
from gistline_models.errors import GistlineError
from gistline_models.words import clean

log = logging.getLogger("gistline")


def title_of(table: Table, index: int) -> str:
    return clean(table.columns[index][:40]) or str(index + 1)


def obvious_columns(table: Table, role: Role) -> list[int]:
    """Several, if the file leaves the choice open."""
    keys = list(map(key_of, table.columns))
    for names in (*([name] for name in OWN_NAMES[role]), OTHER_NAMES[role]):
        exact = [index for index, name in enumerate(table.columns) if [name] == names]
        if found := exact or [index for index, key in enumerate(keys) if key in names]:
            return found
    return [0] if role == "text" and len(keys) == 1 else []


def find_columns(table: Table, role: Role, named: Column | Sequence[Column] | None) -> list[int]:
    return [_find(table, role, column) for column in as_list(named)]


def _find(table: Table, role: Role, named: Column | None) -> int:
    file, wanted = table.file, str(role if named is None else named).strip()
    if named is None:
        matches = obvious_columns(table, role)
    else:
        exact = [index for index, name in enumerate(table.columns) if name == wanted]
        loose = [i for i, name in enumerate(table.columns) if key_of(name) == key_of(wanted)]
        matches = [] if is_numbering(table.columns) else exact or loose
    titles = [title_of(table, index) for index in matches]
    if len(matches) == 1:
        if named is None and len(table.columns) > 1 and key_of(titles[0]) not in OWN_NAMES[role]:
            log.warning(f'{file}: "{titles[0]}" is the {role}. --{role}-column names another.')
        return matches[0]
    if len(set(map(key_of, titles))) > 1:
        raise GistlineError(
            f"{file} has several columns that could be the {role}: {', '.join(titles)}.\n"
            f"Name the one to read: --{role}-column {titles[0]}"
        )
    if matches:
        raise GistlineError(
            f'{file} has {len(matches)} columns named "{titles[0]}".\n'
            f"Give the position of the one to read: --{role}-column {matches[0] + 1}"
        )
    if wanted.isdecimal() and 1 <= int(wanted) <= len(table.columns):
        return int(wanted) - 1
    if not any(table.columns):
        raise GistlineError(
            f"{file} has {len(table.columns)} columns and no header.\n"
            f"Give the position of the {role}, from 1: --{role}-column N"
        )
    titles = [title_of(table, index) for index in range(min(len(table.columns), 100))]
    raise GistlineError(
        f'{file} has no column "{wanted}". Its columns: {", ".join(titles)}.\n'
        f"Name the one to read: --{role}-column NAME"
    )


def filled_texts(table: Table, index: int, cell: Any, lists: bool = False) -> list[str]:
    """A cell's value, or with `lists` its values, cleaned and without the blank ones."""
    values = cell if lists and isinstance(cell, list) else [cell]
    return [text for value in values if (text := clean(one_value(table, index, value)))]


def one_value(table: Table, index: int, cell: Any) -> str:
    if isinstance(cell, list | dict):
        raise GistlineError(f'"{title_of(table, index)}" holds a list or an object, not one value')
    if isinstance(cell, bytes):
        try:
            return cell.decode()
        except UnicodeDecodeError:
            raise GistlineError(f'"{title_of(table, index)}" holds bytes, not text') from None
    return as_text(cell)
