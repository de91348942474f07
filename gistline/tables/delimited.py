"""CSV and its kin."""

import csv
import io
import logging
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import chain, islice
from typing import Any

from gistline.notices import some_of
from gistline.tables import grid, headers
from gistline.tables.names import KNOWN
from gistline.tables.table import Reading, Table
from gistline.tables.text import TextFile
from gistline_models.errors import GistlineError

log = logging.getLogger("gistline")

SEPARATORS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars"}
ONE_COLUMN = "\uffff"  # not a character, so it parts nothing
SPELLED = {"tab": "\t", "\\t": "\t", "none": ONE_COLUMN}
LARGEST_CELL, SNIFFED = 2**26, 16_000  # characters
GLANCED_ROWS = 200
_TOLD_SEPARATOR = re.compile(r'"?sep=(.)"?[\r\n]', re.IGNORECASE)  # a first line for Excel


@dataclass(frozen=True)
class _Dialect:
    separator: str
    quotes: bool = True
    spaced: bool = False  # a space follows each separator

    def parse(self, lines: Iterable[str], strict: bool = True) -> Any:
        """Unless it is strict, an unclosed quote swallows the rows after it in silence."""
        csv.field_size_limit(LARGEST_CELL)
        return csv.reader(
            lines,
            delimiter=self.separator,
            quoting=csv.QUOTE_MINIMAL if self.quotes else csv.QUOTE_NONE,
            skipinitialspace=self.spaced,
            strict=strict,
        )


class _BadQuote(GistlineError):
    pass


def read(text: TextFile, reading: Reading) -> Table:
    separator = _separator(text, reading)
    first = _opening_rows(text, _Dialect(separator))[: headers.MOST_ABOVE_HEADER]
    later_cells = [cell for _, cells in first for cell in cells[1:] if cell]
    spaced = bool(later_cells) and all(cell.startswith(" ") for cell in later_cells)
    dialect = _Dialect(separator, reading.quotes is not False, spaced)
    if reading.quotes is None and separator == "\t" and _quotes_are_text(text, dialect):
        dialect = replace(dialect, quotes=False)
    parted = "one column" if separator == ONE_COLUMN else SEPARATORS.get(separator, repr(separator))
    form = f"{text.encoding}, {parted}{'' if dialect.quotes else ', no quoting'}"
    joined: set[int] = set()
    table = grid.read(text.file, lambda: _rows(text, dialect, joined), reading, form)
    if joined and reading.quotes is None:
        log.warning(
            f"{text.file}: a quoted cell spans lines that each look like a whole row (line "
            f"{some_of(sorted(joined))}). They are read as one. If the quotes are stray, remove "
            "them or give --no-quotes."
        )
    return table


def looks_like_a_table(text: TextFile, reading: Reading) -> bool:
    """For a name, such as .txt, that does not say."""
    if reading.separator or reading.header_row or set(reading.named) - {"1", "text"}:
        return True
    for separator in SEPARATORS:
        sample = _opening_sample(text, _Dialect(separator))
        names = dict(sample).get(headers.named_header(sample, reading) or 0, [])
        # Plain sentences have commas too, but seldom tabs.
        if len(names if separator == "\t" else KNOWN.intersection(names)) > 1:
            return True
    return False


def _rows(text: TextFile, dialect: _Dialect, joined: set[int]) -> Iterator[tuple[int, list[str]]]:
    """Adds to `joined` the rows that two stray quotes may have made out of several."""
    with text.open() as stream:
        told = _TOLD_SEPARATOR.match(text.opening)
        records = dialect.parse(chain([""], islice(stream, 1, None)) if told else stream)
        start, alone = 1, dialect.separator == ONE_COLUMN
        try:
            for cells in records:
                if records.line_num > start and _has_whole_lines(cells, dialect.separator):
                    joined.add(start)
                if "".join(cells).strip() or (alone and cells == [""]):
                    yield start, cells
                start = records.line_num + 1
        except csv.Error as error:
            raise _BadQuote(
                f"{text.file}, line {start}: a quote is not closed, or not doubled inside a cell "
                f"({error}). If this file's quotes are plain text, give --no-quotes."
            ) from None


def _has_whole_lines(cells: list[str], separator: str) -> bool:
    counts = {line.count(separator) for line in separator.join(cells).splitlines()}
    return len(cells) > 1 and counts == {len(cells) - 1}


def _opening_rows(text: TextFile, dialect: _Dialect) -> list[tuple[int, list[str]]]:
    records = dialect.parse(io.StringIO(text.opening, newline=""), strict=False)
    numbered = enumerate(islice(records, GLANCED_ROWS), start=1)
    return [(number, cells) for number, cells in numbered if "".join(cells).strip()]


def _opening_sample(text: TextFile, dialect: _Dialect) -> headers.Sample:
    return headers.sample_of(lambda: iter(_opening_rows(text, dialect)))


def _separator(text: TextFile, reading: Reading) -> str:
    if reading.separator is not None:
        given = SPELLED.get(reading.separator, reading.separator)
        if len(given) != 1 or given in '"\r\n':
            raise GistlineError("The separator must be one character, or the word tab or none.")
        return given
    if told := _TOLD_SEPARATOR.match(text.opening):
        return told[1]
    return _separator_of_header(text, reading) or _sniffed(text)


def _separator_of_header(text: TextFile, reading: Reading) -> str | None:
    """The one that parts a row into the names that a header should have."""
    found: dict[str, int] = {}
    for separator in (*SEPARATORS, ONE_COLUMN):
        sample = _opening_sample(text, _Dialect(separator))
        number = headers.named_header(sample, reading)
        if number and (len(dict(sample)[number]) > 1 or (separator == ONE_COLUMN and not found)):
            found[separator] = number
    return min(found, key=found.__getitem__, default=None)


def _sniffed(text: TextFile) -> str:
    if ".tsv" in text.file.name.lower() and "\t" in text.opening:
        return "\t"
    import clevercsv  # slow to import, and a header spares it

    found = clevercsv.Detector().detect(text.opening[:SNIFFED], delimiters=list(SEPARATORS))
    return (found.delimiter or ONE_COLUMN) if found else ","


def _quotes_are_text(text: TextFile, dialect: _Dialect) -> bool:
    """Many TSV files have no quoting: each line is a whole row, and a quote opens no cell."""
    with text.open() as stream:
        lines = (line for line in stream if line.strip())
        tabs = {line.count("\t") for line in lines}
    if len(tabs) > 1 or tabs == {0}:
        return False
    try:
        return any("\n" in cell for _, cells in _rows(text, dialect, set()) for cell in cells)
    except _BadQuote:
        return True
