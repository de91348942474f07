"""What every format is read into, and what a user may say about a file."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, Self

from gistline_models.errors import GistlineError

Column = str | int
# Where it starts, a cell for each column, and what is wrong with it, if anything.
Row = tuple[int, list[Any], str | None]

MOST_COLUMNS = 2000


@dataclass(frozen=True)
class Reading:
    """The file flags. A column is a name, or a position from 1. What is None is worked out."""

    text_column: Column | Sequence[Column] | None = None
    summary_column: Column | Sequence[Column] | None = None
    label_column: Column | None = None
    label_separator: str | None = None
    encoding: str | None = None
    separator: str | None = None
    quotes: bool | None = None
    header_row: int | None = None  # 0 if there is none
    sheet: str | None = None

    @classmethod
    def taken_from(cls, options: dict[str, Any]) -> Self:
        """Removes the file flags from a command's options."""
        return cls(**{f.name: options.pop(f.name) for f in fields(cls) if f.name in options})

    @property
    def named(self) -> list[str]:
        flags = (self.text_column, self.summary_column, self.label_column)
        return [str(column) for flag in flags for column in as_list(flag) if column is not None]


def as_list(named: Column | Sequence[Column] | None) -> Sequence[Column | None]:
    return [named] if isinstance(named, Column | None) else named or [None]


@dataclass(frozen=True)
class Table:
    file: Path
    columns: list[str]  # as typed; empty where the file gives no name
    length: int
    rows: Callable[[], Iterator[Row]]  # reads the file anew each time
    form: str  # how it was read, in words
    unit: str = "line"  # what a row's number counts
    types: list[Any] | None = None  # Arrow's, if the file has them
    spilled: list[int] = field(default_factory=list)  # rows with cells under no name

    def __post_init__(self) -> None:
        check_width(self.file, len(self.columns))


def check_width(file: Path, columns: int) -> None:
    if columns > MOST_COLUMNS:
        raise GistlineError(f"{file} has over {MOST_COLUMNS:,} columns.")
