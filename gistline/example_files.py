"""Takes examples from a user's file, and accounts for every row that it leaves out."""

import logging
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from gistline.columns import filled_texts, find_columns, title_of
from gistline.label_cells import LabelCells, merge_spellings
from gistline.notices import some_of
from gistline.tables import open_table
from gistline.tables.names import Role
from gistline.tables.table import Reading, Table, as_list
from gistline_models.config import Task
from gistline_models.errors import GistlineError
from gistline_training.examples import Case, Example, as_examples

log = logging.getLogger("gistline")

REFERENCES = "references"

# A row's summaries or labels, and None where they are blank.
TargetReader = Callable[[list[Any]], list[str] | None]


class Rows(NamedTuple):
    cases: list[Case]
    lines: list[int]  # on which each starts
    dropped: dict[str, list[int]]  # lines, by reason
    columns: dict[Role, list[int]]
    multi_label: bool = False


def read_examples(file: Path, task: Task, reading: Reading) -> list[Example]:
    """Of a file with one summary or label a row."""
    return as_examples(read_rows(file, task, reading, several=False).cases)


def read_rows(file: Path, task: Task, reading: Reading, several: bool = True) -> Rows:
    """With `several`, a summary cell may be a list, and lists under "references" come first."""
    return take_rows(open_table(file, reading), task, reading, several)


def take_rows(table: Table, task: Task | None, reading: Reading, several: bool) -> Rows:
    """With no task, the texts alone."""
    if task == "summarizer" and not several and len(as_list(reading.summary_column)) > 1:
        raise GistlineError("Training takes one summary column. Only evaluate takes several.")
    if task == "summarizer" and reading.label_separator is not None:
        raise GistlineError("A label separator is for a classifier, not a summarizer.")
    if not table.length:
        raise GistlineError(f"{table.file} is empty: it has no rows of data.")
    texts = find_columns(table, "text", reading.text_column)
    if task is None:
        return _take(table, {"text": texts}, lambda _: [])
    if task == "classifier":
        cells = LabelCells(table, reading)
        rows = _take(table, {"text": texts, "label": [cells.index]}, cells.read)
        if not any(case.references for case in rows.cases):
            raise GistlineError(f"{table.file} has no row with both a text and a label.")
        cases = merge_spellings(rows.cases, table.file)
        return rows._replace(cases=cases, multi_label=cells.multi_label)

    named = [reading.summary_column]
    if several and reading.summary_column is None and _holds_lists(table, REFERENCES):
        named = [name for name in (REFERENCES, "summary") if name in table.columns]
    choices = [find_columns(table, "summary", columns) for columns in named]

    def summaries(row: list[Any]) -> list[str] | None:
        found = ([s for i in c for s in filled_texts(table, i, row[i], several)] for c in choices)
        return next(filter(None, found), None)

    return _take(table, {"text": texts, "summary": choices[0]}, summaries)


def _holds_lists(table: Table, name: str) -> bool:
    if name not in table.columns:
        return False
    index = table.columns.index(name)
    return any(isinstance(cells[index], list) for _, cells, _ in table.rows())


def _take(table: Table, columns: dict[Role, list[int]], read: TargetReader) -> Rows:
    file, texts, role = table.file, columns["text"], list(columns)[-1]
    for index in set(texts).intersection(columns[role] if role != "text" else ()):
        raise GistlineError(f'"{title_of(table, index)}" cannot be both text and {role}.')
    rows = Rows([], [], defaultdict(list), columns)
    for line, cells, fault in table.rows():
        try:
            if fault:
                raise GistlineError(fault)
            text = " ".join(part for i in texts for part in filled_texts(table, i, cells[i]))
            references = read(cells)
        except GistlineError as error:
            raise GistlineError(f"{file}, {table.unit} {line}: {error}.") from None
        if not text or references is None:
            rows.dropped[f"blank {role if text else 'text'}"].append(line)
        elif len(cells) > 1 and cells == table.columns:  # where exports were joined
            rows.dropped["repeated header"].append(line)
        else:
            rows.cases.append(Case(text, references))
            rows.lines.append(line)
    for reason, lines in rows.dropped.items():
        log.warning(
            f"{file}: left out {len(lines):,} of {table.length:,} rows for a {reason} "
            f"({table.unit} {some_of(lines)})."
        )
    report_spills(table)
    if not rows.cases:
        wanted = "a text" if role == "text" else f"both a text and a {role}"
        raise GistlineError(f"{file} has no row with {wanted}.")
    return rows


def report_spills(table: Table) -> None:
    if table.spilled:
        log.warning(
            f"{table.file}: {len(table.spilled):,} rows spill into columns with no name, which "
            f"are read only if a flag gives them ({table.unit} {some_of(table.spilled)})."
        )
