"""A sheet of an Excel or OpenDocument workbook. The library holds one whole sheet in memory."""

import logging
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from gistline.notices import some_of
from gistline.tables import grid, headers
from gistline.tables.cells import as_text
from gistline.tables.table import Reading, Table
from gistline_models.errors import GistlineError

log = logging.getLogger("gistline")


def read(file: Path, reading: Reading) -> Table:
    try:
        with file.open("rb") as stream, CalamineWorkbook.from_filelike(stream) as book:
            sheet = _choose(file, book, reading)
    except CalamineError as error:
        raise GistlineError(f"{file} is not a whole workbook, or has a password: {error}") from None
    return grid.read(file, partial(_rows, sheet), reading, f'sheet "{sheet.name}"', "row")


def _choose(file: Path, book: CalamineWorkbook, reading: Reading) -> CalamineSheet:
    if reading.sheet is not None:
        if reading.sheet not in book.sheet_names:
            names = some_of(book.sheet_names)
            raise GistlineError(f'{file} has no sheet "{reading.sheet}". Its sheets: {names}.')
        return book.get_sheet_by_name(reading.sheet, load_merged_cells=False)
    sheets = [
        book.get_sheet_by_name(about.name, load_merged_cells=False)
        for about in book.sheets_metadata
        if about.typ == SheetTypeEnum.WorkSheet and about.visible == SheetVisibleEnum.Visible
    ]
    if not (filled := [sheet for sheet in sheets if sheet.start]):
        raise GistlineError(f"{file} is empty: it has no rows of data.")
    headed = [
        s for s in filled if headers.named_header(headers.sample_of(partial(_rows, s)), reading)
    ]
    # A sheet of notes has one column.
    [chosen, *rivals] = headed or [sheet for sheet in filled if sheet.width > 1] or filled
    if rivals:
        names = some_of([sheet.name for sheet in (chosen, *rivals)])
        raise GistlineError(
            f"{file} has tables on several sheets: {names}.\nName one: --sheet NAME"
        )
    if len(filled) > 1:
        log.warning(f'{file}: only the sheet "{chosen.name}" is read. --sheet names another.')
    return chosen


def _rows(sheet: CalamineSheet) -> Iterator[tuple[int, list[Any]]]:
    rows: Any = sheet.iter_rows(preserve_errors=True) if sheet.start else ()
    for number, cells in enumerate(rows, start=1):
        if any(as_text(cell).strip() for cell in cells):
            yield number, list(map(_as_typed, cells))


def _as_typed(cell: Any) -> Any:
    """A sheet keeps every number as a float."""
    return int(cell) if isinstance(cell, float) and cell.is_integer() and abs(cell) < 1e16 else cell
