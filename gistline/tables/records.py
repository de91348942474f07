"""JSON Lines, and a JSON array of objects."""

import json
import re
from collections.abc import Iterator
from types import SimpleNamespace
from typing import Any

import ijson

from gistline.tables.cells import ABSENT, NOT_UNICODE, Number, checked_cells, mended
from gistline.tables.table import Row, Table, check_width
from gistline.tables.text import TextFile
from gistline_models.errors import GistlineError

UNWRITABLE = f"{NOT_UNICODE}, or is nested too deeply"
_ARRAY = re.compile(r"\s*\[\s*[{\]]")
_DECODER = json.JSONDecoder(parse_int=Number, parse_float=Number, parse_constant=lambda _: None)

Record = tuple[int, dict[str, Any], str | None]


def looks_like_json(text: TextFile) -> bool:
    return text.opening.lstrip().startswith('{"') or _ARRAY.match(text.opening) is not None


def read(text: TextFile) -> Table:
    is_array = _ARRAY.match(text.opening) is not None
    records, unit = (_items, "item") if is_array else (_lines, "line")
    keys: dict[str, Any] = {}
    length, first_fault = 0, None
    for number, record, fault in records(text):
        length += 1
        keys |= record
        if fault or len(record) != len(keys):
            first_fault = first_fault or (fault and f"{text.file}, {unit} {number}: {fault}.")
            check_width(text.file, len(keys))
    if first_fault and not keys:
        raise GistlineError(f"{first_fault} Give one object a line, or an array of objects.")
    blank = dict.fromkeys(keys, ABSENT)

    def rows() -> Iterator[Row]:
        for number, record, fault in records(text):
            yield number, *checked_cells(list((blank | record).values()), fault, UNWRITABLE)

    form = f"{text.encoding}, {'a JSON array' if is_array else 'JSON Lines'}"
    return Table(text.file, mended(list(keys)), length, rows, form, unit)


def _lines(text: TextFile) -> Iterator[Record]:
    with text.open() as stream:
        for number, line in enumerate(stream, start=1):
            if not (line := line.strip()):
                continue
            try:
                record, end = _DECODER.raw_decode(line)
            except (ValueError, RecursionError) as error:
                yield number, {}, f"not valid JSON ({getattr(error, 'msg', 'nested too deeply')})"
                continue
            if end == len(line) and type(record) is dict:
                yield number, record, None
            else:
                yield number, {}, "each line must hold one JSON object, and nothing after it"


def _items(text: TextFile) -> Iterator[Record]:
    number = 0
    with text.open() as stream:
        utf8 = SimpleNamespace(read=lambda size: stream.read(size).encode(errors="surrogatepass"))
        try:
            for number, item in enumerate(ijson.items(utf8, "item"), start=1):
                if isinstance(item, dict):  # an id may have more digits than an integer holds
                    ids = {key: Number(value) for key, value in item.items() if type(value) is int}
                    yield number, item | ids, None
                else:
                    yield number, {}, "not a JSON object"
        except (ijson.JSONError, ValueError) as error:
            cause = str(error).splitlines()[0][:80]
            raise GistlineError(
                f"{text.file}, item {number + 1}: not valid JSON ({cause})"
            ) from None
