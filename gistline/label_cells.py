"""Reads the label column: one label a cell, or several as a list or between separators."""

import ast
import logging
from collections import defaultdict
from pathlib import Path

from gistline.columns import Columns, filled_cells, find_column
from gistline.notices import some_of
from gistline.tables import Table
from gistline_models.errors import GistlineError
from gistline_models.words import clean
from gistline_training.examples import Case, count_labels, label_key

log = logging.getLogger("gistline")

LONGEST_WRITTEN_LIST = 10_000


class LabelCells:
    def __init__(self, table: Table, file: Path, columns: Columns) -> None:
        if columns.label_separator == "":
            raise GistlineError("The label separator cannot be empty.")
        names = [name.strip().lower() for name in table.columns]
        plural = columns.label is None and "label" not in names and "labels" in names
        self.index = find_column(table, file, "label", "labels" if plural else columns.label)
        self._table, self._separator = table, columns.label_separator
        cells = [row[self.index] for row in table.rows.values() if self.index < len(row)]
        texts = {cell for cell in cells if isinstance(cell, str) and cell.strip()}
        # A CSV has no lists, so pandas and others save one as its text.
        self._written = {text: _as_written_list(text) for text in texts}
        if None in self._written.values():
            self._written = {}
        lists = bool(self._written) or any(isinstance(cell, list) for cell in cells)
        self.multi_label = lists or self._separator is not None

    def read(self, row: list[object]) -> list[str] | None:
        """None for a blank cell. An empty list says that no label applies."""
        cell = row[self.index] if self.index < len(row) else None
        if isinstance(cell, str):
            if cell in self._written:
                cell = self._written[cell]
            elif self._separator:
                cell = list(cell.split(self._separator))
        labels = filled_cells(self._table, [*row[: self.index], cell], [self.index], lists=True)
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
