"""Cells that stay as typed, and their forms as text and as JSON."""

import base64
import datetime
import decimal
from typing import Any

import orjson

NOT_UNICODE = "it has bytes or escapes that are not valid Unicode"


class Number(str):
    """A number as its file spells it, so that 1 and 1.0 differ and no digit is lost."""

    __slots__ = ()


class Absent:
    """The cell of a key that a JSON object lacks."""


ABSENT = Absent()


class Foreign:
    """A value that Python has no type for: how to show it, and where Arrow holds it exactly."""

    __slots__ = ("column", "row", "shown")

    def __init__(self, shown: Any, column: Any, row: int) -> None:
        self.shown, self.column, self.row = shown, column, row


def as_text(cell: Any) -> str:
    if isinstance(cell, str):
        return cell
    if isinstance(cell, Foreign):
        return as_text(cell.shown)
    if cell is None or cell is ABSENT or cell != cell:  # the last is NaN
        return ""
    if isinstance(cell, bool | list | tuple | dict):
        return as_json(cell).decode()
    if isinstance(cell, datetime.date | datetime.time):
        return cell.isoformat()
    return base64.b64encode(cell).decode() if isinstance(cell, bytes) else str(cell)


def as_json(value: Any) -> bytes:
    return orjson.dumps(value, _for_json, orjson.OPT_PASSTHROUGH_SUBCLASS)


def _for_json(value: Any) -> Any:
    if isinstance(value, Number | decimal.Decimal):
        return orjson.Fragment(str(value))
    return value.shown if isinstance(value, Foreign) else as_text(value)


def is_writable(value: Any) -> bool:
    """False if it holds half a Unicode character, or is nested hundreds deep."""
    try:
        as_json(value)
    except orjson.JSONEncodeError:
        return False
    return True


def checked_cells(
    cells: list[Any], fault: str | None = None, cause: str = NOT_UNICODE
) -> tuple[list[Any], str | None]:
    """A row's cells and fault as they are, or else mended and with `cause` as the fault."""
    return (cells, fault) if is_writable(cells) else (mended(cells), cause)


def mended(cells: list[Any]) -> list[Any]:
    """With a question mark for whatever could not be written."""

    def mend(cell: Any) -> Any:
        return cell.encode(errors="replace").decode() if isinstance(cell, str) else "?"

    return [cell if is_writable(cell) else mend(cell) for cell in cells]
