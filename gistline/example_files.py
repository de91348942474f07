"""Takes examples from a user's file, and accounts for every row that it leaves out."""

import logging
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from gistline.columns import Columns, as_list, filled_cells, find_column, holds_lists
from gistline.label_cells import LabelCells, merge_spellings
from gistline.notices import some_of
from gistline.tables import Table, read_table
from gistline_models.config import Task
from gistline_models.errors import GistlineError
from gistline_training.examples import Case, Example, as_examples

log = logging.getLogger("gistline")

REFERENCES = "references"

# A row's summaries or labels, and None where they are blank.
TargetReader = Callable[[list[object]], list[str] | None]


class Rows(NamedTuple):
    cases: list[Case]
    lines: list[int]  # on which each starts
    multi_label: bool = False


def read_examples(file: Path, task: Task, columns: Columns) -> list[Example]:
    """Of a file with one summary or label a row."""
    return as_examples(read_rows(file, task, columns, several=False).cases)


def read_rows(file: Path, task: Task, columns: Columns, several: bool = True) -> Rows:
    """With `several`, a summary cell may be a list, and lists under "references" come first."""
    if task == "summarizer" and not several and len(as_list(columns.summary)) > 1:
        raise GistlineError("Training takes one summary column. Only evaluate takes several.")
    if task == "summarizer" and columns.label_separator is not None:
        raise GistlineError("A label separator is for a classifier, not a summarizer.")
    table = read_table(file)
    texts = [find_column(table, file, "text", column) for column in as_list(columns.text)]
    if task == "classifier":
        cells = LabelCells(table, file, columns)
        cases, lines, _ = _take(table, file, texts, "label", [cells.index], cells.read)
        if not any(case.references for case in cases):
            raise GistlineError(f"{file} has no row with both a text and a label.")
        return Rows(merge_spellings(cases, file), lines, cells.multi_label)

    groups = [as_list(columns.summary)]
    if several and columns.summary is None and holds_lists(table, REFERENCES):
        groups = [[name] for name in (REFERENCES, "summary") if name in table.columns]
    choices = [[find_column(table, file, "summary", column) for column in g] for g in groups]

    def summaries(row: list[object]) -> list[str] | None:
        return next(filter(None, (filled_cells(table, row, c, several) for c in choices)), None)

    return _take(table, file, texts, "summary", choices[0], summaries)


def _take(
    table: Table, file: Path, texts: list[int], role: str, targets: list[int], read: TargetReader
) -> Rows:
    for index in set(texts).intersection(targets):
        raise GistlineError(f'"{table.columns[index]}" cannot be both text and {role}.')
    rows = Rows([], [])
    dropped = defaultdict(list)
    for line, row in table.rows.items():
        try:
            text, references = " ".join(filled_cells(table, row, texts, lists=False)), read(row)
        except GistlineError as error:
            raise GistlineError(f"{file}, line {line}: {error}") from None
        if text and references is not None:
            rows.cases.append(Case(text, references))
            rows.lines.append(line)
        else:
            dropped[role if text else "text"].append(line)
    for blank, lines in dropped.items():
        log.warning(
            f"{file}: left out {len(lines):,} of {len(table.rows):,} rows for a blank {blank} "
            f"(line {some_of(lines)})."
        )
    if not rows.cases:
        raise GistlineError(f"{file} has no row with both a text and a {role}.")
    return rows
