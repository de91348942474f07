"""One text a line: plain, or with fastText's `__label__` words."""

import re
from collections.abc import Iterator

from gistline.tables.cells import checked_cells
from gistline.tables.table import Row, Table
from gistline.tables.text import TextFile

_LABEL = re.compile(r"(?<!\S)__label__(\S+)[ \t]*")


def has_labels(text: TextFile) -> bool:
    lines = [line for line in text.opening.splitlines()[:100] if line.strip()]
    return 2 * sum(_LABEL.search(line) is not None for line in lines) > len(lines)


def read_plain(text: TextFile) -> Table:
    length = sum(1 for _ in _lines(text))
    form = f"{text.encoding}, one text a line"
    return Table(text.file, ["text"] if length else [], length, lambda: _lines(text), form)


def read_labelled(text: TextFile) -> Table:
    length, several = 0, False
    for _, [line], _ in _lines(text):
        length += 1
        several = several or len(_LABEL.findall(line)) > 1

    def rows() -> Iterator[Row]:
        for number, [line], fault in _lines(text):
            labels = _LABEL.findall(line)
            cell = (labels if several else labels[0]) if labels else None
            yield number, [cell, _LABEL.sub("", line).strip()], fault

    return Table(text.file, ["label", "text"], length, rows, f"{text.encoding}, fastText's lines")


def _lines(text: TextFile) -> Iterator[Row]:
    with text.open() as stream:
        for number, line in enumerate(stream, start=1):
            if line.strip():
                yield number, *checked_cells([line.rstrip("\r\n")])
