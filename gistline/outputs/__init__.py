"""Writes a table, a few thousand rows at a time, in the format that its name asks for."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from importlib import import_module
from itertools import count
from pathlib import Path
from typing import Any

from gistline_models.errors import GistlineError

Block = list[Sequence[Any]]  # some rows, as a sequence of cells for each column

MODULES = {
    **dict.fromkeys([".jsonl", ".ndjson", ".csv", ".tsv"], "text"),
    **dict.fromkeys([".jsonl.gz", ".ndjson.gz", ".csv.gz", ".tsv.gz"], "text"),
    ".xlsx": "workbook",
    ".parquet": "parquet",
}


@dataclass(frozen=True)
class Plan:
    """What is known of a table before its first row is written."""

    ending: str
    names: list[str]  # as typed: they may be empty or alike
    length: int
    # For a typed format: an Arrow type for each column, or the Python type of its values.
    types: Callable[[], list[Any]]

    @property
    def header(self) -> list[str]:
        """For a format that allows repeated names, so that only the empty ones change."""
        return [typed or made for typed, made in zip(self.names, distinct(self.names), strict=True)]


def ending_of(file: Path) -> str:
    for ending in MODULES:
        if file.name.lower().endswith(ending):
            return ending
    raise GistlineError(
        f"Cannot tell the format for {file}. End its name in .jsonl, .csv, .tsv, .xlsx or .parquet."
    )


def write(draft: Path, plan: Plan, blocks: Iterable[Block]) -> None:
    """Whatever else it needs on disk lies beside the draft."""
    import_module(f"gistline.outputs.{MODULES[plan.ending]}").write(draft, plan, blocks)


def distinct(names: Sequence[str], taken: Iterable[str] = ()) -> list[str]:
    """A name for each, none of them taken. Only an empty or repeated one changes."""
    used, reserved, found = set(taken), set(names), []
    for position, name in enumerate(names, start=1):
        if not name or name in used:
            base = name or f"column_{position}"
            choices: Iterator[str] = (base if n == 1 else f"{base}_{n}" for n in count(1))
            name = next(one for one in choices if one not in used and one not in reserved)
        used.add(name)
        found.append(name)
    return found
