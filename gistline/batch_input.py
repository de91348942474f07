"""A batch job's input: one file or a folder of them, as one stream of rows with their texts."""

import hashlib
import logging
import re
from collections.abc import Iterator
from decimal import Decimal
from pathlib import Path
from typing import Any, NamedTuple

from gistline.columns import find_columns, one_value, title_of
from gistline.example_files import report_spills
from gistline.notices import some_of
from gistline.outputs import distinct
from gistline.tables import kind_by_name, open_table
from gistline.tables.cells import ABSENT, Number
from gistline.tables.table import Reading, Table, check_width
from gistline_models.errors import GistlineError
from gistline_models.manifest import checksum

log = logging.getLogger("gistline")

FILE_COLUMN = "gistline_file"
_WHOLE = re.compile(r"0|-?[1-9]\d{0,17}")

# Its cells, its text, and what is wrong with it, if anything. The text of such a row is blank.
InputRow = tuple[list[Any], str, str | None]


def files_in(source: Path) -> list[Path]:
    if not source.is_dir():
        return [source]
    files = sorted(
        file
        for file in source.rglob("*")
        # Not the markers and lock files that Spark, Excel and others leave.
        if file.is_file() and not any(p[0] in "._~" for p in file.relative_to(source).parts)
    )
    if others := [file.name for file in files if not kind_by_name(file)]:
        log.warning(f"{source}: passed over files of no known format: {some_of(others)}.")
    if len(others) == len(files):
        raise GistlineError(f"{source} has no file to read.")
    return list(filter(kind_by_name, files))


class _Part(NamedTuple):
    table: Table
    texts: list[int]


class BatchInput:
    def __init__(self, source: Path, reading: Reading) -> None:
        self._source, self._is_folder, self._files = source, source.is_dir(), files_in(source)
        self._stamps = self._stamp()
        self._parts = []
        for file in self._files:
            table = open_table(file, reading)
            self._parts.append(_Part(table, find_columns(table, "text", reading.text_column)))
            report_spills(table)
        self.length = sum(part.table.length for part in self._parts)
        self.names = self._parts[0].table.columns
        if self._is_folder:
            named = (name for part in self._parts for name in distinct(part.table.columns))
            self.names = list(dict.fromkeys(named))
            self.names += distinct([FILE_COLUMN], self.names)
            check_width(source, len(self.names))

    def _stamp(self) -> list[tuple[int, int]]:
        stats = (file.stat() for file in self._files if file.exists())
        return [(stat.st_size, stat.st_mtime_ns) for stat in stats]

    def _name_of(self, file: Path) -> str:
        name = file.relative_to(self._source).as_posix() if self._is_folder else ""
        return name.encode(errors="replace").decode()

    def fingerprint(self) -> str:
        lines = (f"{checksum(file)} {self._name_of(file)}\n" for file in self._files)
        return hashlib.sha256("".join(lines).encode()).hexdigest()

    def check_unchanged(self) -> None:
        if self._stamp() != self._stamps:
            raise GistlineError(f"{self._source} changed while it was read. Run the job again.")

    def rows(self) -> Iterator[InputRow]:
        for table, texts in self._parts:
            rows = _with_texts(table, texts)
            yield from self._widened(table, rows) if self._is_folder else rows

    def _widened(self, table: Table, rows: Iterator[InputRow]) -> Iterator[InputRow]:
        places = {name: place for place, name in enumerate(distinct(table.columns))}
        order, name = [places.get(name) for name in self.names[:-1]], self._name_of(table.file)
        for cells, text, fault in rows:
            yield [*(ABSENT if at is None else cells[at] for at in order), name], text, fault

    def types(self) -> list[Any]:
        """The files' own, if they agree. Else the narrowest that loses nothing of any cell."""
        first = self._parts[0].table
        alike = all((t.columns, t.types) == (first.columns, first.types) for t, _ in self._parts)
        if alike and first.types:
            return first.types + [str] * self._is_folder
        kinds: list[set[Any]] = [set() for _ in self.names]
        for cells, _, _ in self.rows():
            for found, cell in zip(kinds, cells):  # noqa: B905  (`strict` is slow)
                if str not in found:
                    found.add(_kind_of(cell))
            if all(str in found for found in kinds):
                break
        return list(map(_common_kind, kinds))


def _with_texts(table: Table, texts: list[int]) -> Iterator[InputRow]:
    for number, cells, fault in table.rows():
        try:
            text = "" if fault else _text_of(table, texts, cells)
        except GistlineError as error:
            text, fault = "", str(error)
        yield cells, text, fault and f"{table.unit} {number}: {fault}"


def _text_of(table: Table, texts: list[int], cells: list[Any]) -> str:
    if len(texts) == 1 and type(text := cells[texts[0]]) is str:  # nearly every row, so first
        return text
    if all(cells[index] is ABSENT for index in texts):
        raise GistlineError(f'it has no "{title_of(table, texts[0])}"')
    return " ".join(filter(None, [one_value(table, index, cells[index]) for index in texts]))


def _kind_of(cell: Any) -> Any:
    if isinstance(cell, bool | float):
        return type(cell)
    if isinstance(cell, Number | Decimal | int):
        if _WHOLE.fullmatch(spelled := str(cell)):
            return int if len(spelled) <= 15 else "long"
        return float if Decimal(repr(float(spelled))) == Decimal(spelled) else str
    if isinstance(cell, list) and all(type(value) is str for value in cell):
        return list[str]
    return None if cell is None or cell is ABSENT or cell == "" else str


def _common_kind(kinds: set[Any]) -> Any:
    kinds = kinds - {None}
    for kind, fitting in ((int, {int, "long"}), (float, {int, float})):
        if kinds and kinds <= fitting:
            return kind
    return kinds.pop() if len(kinds) == 1 else str
