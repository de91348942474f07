"""Takes examples from a user's file, and accounts for every row that it leaves out."""

import json
import logging
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from gistline.tables import Table, read_table
from gistline_models.config import Task
from gistline_models.errors import GistlineError
from gistline_models.words import clean
from gistline_training.examples import Case, Example, label_key

log = logging.getLogger("gistline")

Column = str | int
MOST_SHOWN = 10
REFERENCES = "references"


@dataclass(frozen=True)
class Columns:
    """Each is a name, or a position from 1. Several text columns are joined."""

    text: Column | Sequence[Column] | None = None
    summary: Column | Sequence[Column] | None = None
    label: Column | None = None


def read_examples(file: Path, task: Task, columns: Columns) -> list[Example]:
    """Rows to train on, each with one summary or label."""
    if task == "summarizer" and len(_several(columns.summary)) > 1:
        raise GistlineError("Training takes one summary column. Only evaluate takes several.")
    cases = read_cases(file, task, columns, several=False)
    return [Example(text, references[0]) for text, references in cases]


def read_cases(file: Path, task: Task, columns: Columns, several: bool = True) -> list[Case]:
    """With `several`, a summary cell may be a list, and lists under "references" come first."""
    table = read_table(file)
    several &= task == "summarizer"
    role, named = ("summary", columns.summary) if task == "summarizer" else ("label", columns.label)
    text_indices = [_find_column(table, file, "text", c) for c in _several(columns.text)]
    groups = [_several(named)]
    if several and named is None and _holds_lists(table, REFERENCES):
        groups = [[name] for name in (REFERENCES, role) if name in table.columns]
    choices = [[_find_column(table, file, role, column) for column in group] for group in groups]
    for index in set(text_indices).intersection(choices[0]):
        raise GistlineError(f'"{table.columns[index]}" cannot be both text and {role}.')

    cases = []
    dropped = defaultdict(list)
    for line, row in table.rows.items():
        try:
            text = " ".join(_cells(table, row, text_indices, lists=False))
            targets = next(filter(None, (_cells(table, row, c, several) for c in choices)), None)
        except GistlineError as error:
            raise GistlineError(f"{file}, line {line}: {error}") from None
        if text and targets:
            cases.append(Case(text, targets))
        else:
            dropped[role if text else "text"].append(line)
    for blank, lines in dropped.items():
        log.warning(
            f"{file}: left out {len(lines):,} of {len(table.rows):,} rows for a blank {blank} "
            f"(line {some_of(lines)})."
        )
    if not cases:
        raise GistlineError(f"{file} has no row with both a text and a {role}.")
    return _merge_spellings(cases, file) if task == "classifier" else cases


def _several(named: Column | Sequence[Column] | None) -> Sequence[Column | None]:
    return [named] if isinstance(named, Column | None) else named or [None]


def some_of(items: Sequence[object]) -> str:
    return ", ".join(map(str, items[:MOST_SHOWN])) + ", ..." * (len(items) > MOST_SHOWN)


def _find_column(table: Table, file: Path, role: str, named: Column | None) -> int:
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


def _holds_lists(table: Table, name: str) -> bool:
    if name not in table.columns:
        return False
    index = table.columns.index(name)
    return any(isinstance(row[index], list) for row in table.rows.values() if index < len(row))


def _cells(table: Table, row: list[object], indices: list[int], lists: bool) -> list[str]:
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


def _merge_spellings(cases: list[Case], file: Path) -> list[Case]:
    spellings = defaultdict(list)
    for label, _ in Counter(case.references[0] for case in cases).most_common():
        spellings[label_key(label)].append(label)
    for commonest, *others in spellings.values():
        if others:
            log.warning(f'{file}: read the label {some_of(others)} as "{commonest}".')
    return [Case(text, spellings[label_key(label)][:1]) for text, [label] in cases]
