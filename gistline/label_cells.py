"""Reads the label column: one label a cell, or several as a list or between separators."""

import ast
import logging
from collections import defaultdict
from pathlib import Path
from typing import Any

from gistline.columns import filled_texts, find_columns
from gistline.notices import some_of
from gistline.tables.table import Reading, Table
from gistline_models.errors import GistlineError
from gistline_models.words import clean
from gistline_training.examples import Case, count_labels, label_key

log = logging.getLogger("gistline")

LONGEST_WRITTEN_LIST = 10_000


class LabelCells:
    def __init__(self, table: Table, reading: Reading) -> None:
        if reading.label_separator == "":
            raise GistlineError("The label separator cannot be empty.")
        [self.index] = find_columns(table, "label", reading.label_column)
        self._table, self._separator = table, reading.label_separator
        texts, lists = set(), False
        for _, cells, _ in table.rows():
            lists = lists or isinstance(cells[self.index], list)
            if isinstance(cell := cells[self.index], str) and cell.strip():
                texts.add(cell)
        # A CSV has no lists, so pandas and others save one as its text.
        self._written = {text: _as_written_list(text) for text in texts}
        if None in self._written.values():
            self._written = {}
        self.multi_label = lists or bool(self._written) or self._separator is not None

    def read(self, row: list[Any]) -> list[str] | None:
        """None for a blank cell. An empty list says that no label applies."""
        cell = row[self.index]
        if isinstance(cell, str):
            if cell in self._written:
                cell = self._written[cell]
            elif self._separator:
                cell = list(cell.split(self._separator))
        labels = filled_texts(self._table, self.index, cell, lists=True)
        return labels if labels or cell == [] else None


def _as_written_list(text: str) -> list[str] | None:
    text = clean(text.encode(errors="replace").decode())
    if not (text.startswith("[") and len(text) < LONGEST_WRITTEN_LIST):
        return None
    try:
        values = ast.literal_eval(text)
    except (ValueError, TypeError, SyntaxError, MemoryError, RecursionError):
        return None
    plain = isinstance(values, list) and all(isinstance(value, str | int) for value in values)
    return list(map(str, values)) if plain else None


def merge_spellings(cases: list[Case], file: Path) -> list[Case]:
    spellings = defaultdict(list)
    for label, _ in count_labels(cases).most_common():
        spellings[label_key(label)].append(label)
    usual: dict[str, str] = {}
    for commonest, *others in spellings.values():
        usual |= dict.fromkeys([commonest, *others], commonest)
        if others:
            log.warning(f'{file}: read the label {some_of(others)} as "{commonest}".')
    return [Case(text, sorted({usual[label] for label in labels})) for text, labels in cases]
