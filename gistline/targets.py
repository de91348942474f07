"""Checks, before the work starts, the place where its result is to be written."""

from pathlib import Path

from gistline_models.errors import GistlineError


def check_target(file: Path, *endings: str) -> None:
    # A slip such as `--report test.csv` must not replace the user's data.
    if endings and file.suffix.lower() not in endings:
        raise GistlineError(f"This file's name must end in {endings[0]}, and {file} does not.")
    if file.is_dir() or not file.parent.is_dir():
        raise GistlineError(f"Cannot write {file}: it must be a file in a folder that exists.")
