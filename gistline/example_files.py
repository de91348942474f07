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
from gistline_training.examples import Example, label_key

log = logging.getLogger("gistline")

Column = str | int
MOST_SHOWN = 10


@dataclass(frozen=True)
class Columns:
    """Each is a name, or a position from 1. Several text columns are joined."""

    text: Column | Sequence[Column] | None = None
    summary: Column | None = None
    label: Column | None = None


def read_examples(file: Path, task: Task, columns: Columns) -> list[Example]:
    table = read_table(file)
    role, named = ("summary", columns.summary) if task == "summarizer" else ("label", columns.label)
    texts = [columns.text] if isinstance(columns.text, Column | None) else columns.text
    text_indices = [_find_column(table, file, "text", column) for column in texts]
    target_index = _find_column(table, file, role, named)
    if target_index in text_indices:
        raise GistlineError(f'"{table.columns[target_index]}" cannot be both text and {role}.')

    examples = []
    dropped = defaultdict(list)
    for line, row in table.rows.items():
        try:
            *parts, target = (_cell(table, row, index) for index in [*text_indices, target_index])
        except GistlineError as error:
            raise GistlineError(f"{file}, line {line}: {error}") from None
        text = " ".join(filter(None, parts))
        if text and target:
            examples.append(Example(text, target))
        else:
            dropped[role if text else "text"].append(line)
    for blank, lines in dropped.items():
        log.warning(
            f"{file}: left out {len(lines):,} of {len(table.rows):,} rows for a blank {blank} "
            f"(line {some_of(lines)})."
        )
    if not examples:
        raise GistlineError(f"{file} has no row with both a text and a {role}.")
    return _merge_spellings(examples, file) if task == "classifier" else examples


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


def _cell(table: Table, row: list[object], index: int) -> str:
    value = row[index] if index < len(row) else None
    if isinstance(value, list | dict):
        raise GistlineError(f'"{table.columns[index]}" holds a list or an object, not one value.')
    return json.dumps(value) if isinstance(value, bool) else clean(str(value or ""))


def _merge_spellings(examples: list[Example], file: Path) -> list[Example]:
    spellings = defaultdict(list)
    for label, _ in Counter(example.target for example in examples).most_common():
        spellings[label_key(label)].append(label)
    for commonest, *others in spellings.values():
        if others:
            log.warning(f'{file}: read the label {some_of(others)} as "{commonest}".')
    return [Example(text, spellings[label_key(label)][0]) for text, label in examples]
