"""Writes a file so that it is whole or absent, whenever the process or the power fails."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


def sync(file: Path) -> None:
    with file.open("ab") as stream:
        os.fsync(stream.fileno())


@contextmanager
def replacing(file: Path) -> Iterator[Path]:
    """Gives a draft to write, which takes the file's place unless the block fails."""
    draft = file.with_name(f".{uuid.uuid4().hex}.draft")
    try:
        yield draft
        sync(draft)
        draft.replace(file)
    finally:
        draft.unlink(missing_ok=True)
