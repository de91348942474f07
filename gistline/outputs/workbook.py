"""Excel. A text is always stored as text, never as a formula or a link."""

import datetime
import logging
import math
from collections.abc import Iterable
from decimal import Decimal
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import xlsxwriter
from xlsxwriter.exceptions import FileCreateError

from gistline.notices import some_of
from gistline.outputs import Block, Plan
from gistline.tables.cells import Number, as_text
from gistline_models.errors import GistlineError

log = logging.getLogger("gistline")

MOST_ROWS, LONGEST_CELL, MOST_DIGITS = 1_048_575, 32_767, 15
CUT = " [cut]"
DATE_FORMATS = {
    datetime.datetime: "yyyy-mm-dd hh:mm:ss",
    datetime.date: "yyyy-mm-dd",
    datetime.time: "hh:mm:ss",
}


def write(draft: Path, plan: Plan, blocks: Iterable[Block]) -> None:
    if plan.length > MOST_ROWS:
        raise GistlineError(
            f"A sheet holds {MOST_ROWS:,} rows, not {plan.length:,}. Write .csv or .parquet."
        )
    with TemporaryDirectory(dir=draft.parent) as scratch:
        book = xlsxwriter.Workbook(draft, {"constant_memory": True, "tmpdir": scratch})
        book.use_zip64()
        sheet = _Sheet(book)
        sheet.add(plan.header)
        for block in blocks:
            for cells in zip(*block, strict=True):
                sheet.add(cells)
        try:
            book.close()
        except FileCreateError as error:
            raise error.args[0] from None
    if sheet.cut:
        log.warning(
            f"A sheet's cell holds {LONGEST_CELL:,} characters, so {len(sheet.cut):,} end in"
            f"{CUT} (row {some_of(sheet.cut)}). The other formats keep them whole."
        )


class _Sheet:
    def __init__(self, book: Any) -> None:
        self._sheet, self._rows = book.add_worksheet(), 0
        self._sheet.freeze_panes(1, 0)
        self._text = book.add_format({"num_format": "@"})  # so that editing it makes no formula
        self._dates = {kind: book.add_format({"num_format": f}) for kind, f in DATE_FORMATS.items()}
        self.cut: list[int] = []

    def add(self, cells: Iterable[Any]) -> None:
        sheet, row = self._sheet, self._rows
        self._rows += 1
        for column, cell in enumerate(cells):
            if isinstance(cell, bool):
                sheet.write_boolean(row, column, cell)
            elif _fits_a_number(cell):
                sheet.write_number(row, column, float(cell))
            elif type(cell) in self._dates and _fits_a_date(cell):
                sheet.write_datetime(row, column, cell, self._dates[type(cell)])
            elif text := as_text(cell):
                self._add_text(row, column, text)

    def _add_text(self, row: int, column: int, text: str) -> None:
        if len(units := text.encode("utf-16-le")) > 2 * LONGEST_CELL:  # as Excel counts
            text = units[: 2 * (LONGEST_CELL - len(CUT))].decode("utf-16-le", "ignore") + CUT
            self.cut.append(row + 1)
        if text.startswith("<r>") and text.endswith("</r>"):  # the library takes this for markup
            self._sheet.write_rich_string(row, column, text[0], text[1], text[2:], self._text)
        else:
            self._sheet.write_string(row, column, text, self._text)


def _fits_a_number(cell: Any) -> bool:
    """A longer whole number, such as an id, would lose digits."""
    if isinstance(cell, float):
        return math.isfinite(cell)
    if not isinstance(cell, int | Number | Decimal):
        return False
    return len(Decimal(cell).as_tuple().digits) <= MOST_DIGITS and "e" not in str(cell).lower()


def _fits_a_date(cell: Any) -> bool:
    return getattr(cell, "tzinfo", None) is None and getattr(cell, "year", 2000) > 1900
