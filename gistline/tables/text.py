"""Opens a text file, gzipped or not, in its encoding."""

import codecs
import gzip
import io
import logging
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import IO, Any, Self

import chardet

from gistline_models.errors import GistlineError

log = logging.getLogger("gistline")

SAMPLE = 2**16


@contextmanager
def _open_bytes(file: Path) -> Iterator[Any]:
    try:
        with file.open("rb") as stream:
            packed = stream.peek(2).startswith(b"\x1f\x8b")
            yield gzip.GzipFile(fileobj=stream) if packed else stream
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise GistlineError(f"{file} is not a whole gzip file: {error}.") from None


@dataclass(frozen=True)
class TextFile:
    file: Path
    encoding: str

    @classmethod
    def of(cls, file: Path, encoding: str | None) -> Self:
        try:
            "".encode(name := codecs.lookup(encoding or _detect(file)).name)
        except LookupError:
            raise GistlineError(f'"{encoding}" is not an encoding. Try cp1252 or utf-16.') from None
        name = "utf-8" if name in ("ascii", "utf-8-sig") else name
        if not (encoding or name.startswith("utf")):
            log.warning(
                f"{file} is read as {name}. If its letters come out wrong, give --encoding."
            )
        return cls(file, name)

    @contextmanager
    def open(self) -> Iterator[IO[str]]:
        """A byte that the encoding lacks becomes a lone surrogate, and spoils only its own row."""
        encoding = "utf-8-sig" if self.encoding == "utf-8" else self.encoding
        try:
            with _open_bytes(self.file) as raw:
                yield io.TextIOWrapper(raw, encoding, "surrogateescape", newline="")
        except UnicodeError:
            raise GistlineError(
                f"{self.file} is not whole {self.encoding} text. Name its encoding: --encoding NAME"
            ) from None

    @cached_property
    def opening(self) -> str:
        with self.open() as stream:
            return stream.read(SAMPLE)


def _telling_sample(file: Path) -> bytes:
    """Plain ASCII tells nothing and misleads the detector, so lines of it are left out."""
    with _open_bytes(file) as stream:
        sample = b""
        for block in iter(lambda: stream.read(SAMPLE) + stream.readline(SAMPLE), b""):
            if b"\0" in block and stream.tell() == len(block):  # as UTF-16 and binary files have
                return block
            if not block.isascii():
                sample += b"".join(line for line in block.splitlines(True) if not line.isascii())
            if len(sample) > SAMPLE:
                break
        return sample


def _detect(file: Path) -> str:
    sample = _telling_sample(file)
    read = sample.decode(errors="replace")
    broken = read.count("\ufffd")
    if len(read) - len(read.encode("ascii", "ignore")) > 2 * broken:
        return "utf-8"  # or one damaged byte would have every other accent misread
    found = chardet.detect(
        sample, encoding_era=chardet.EncodingEra.MODERN_WEB, prefer_superset=True
    )
    if found["encoding"] is None:
        raise GistlineError(
            f"{file} does not look like text, Excel or Parquet. If it is text, give --encoding."
        )
    return found["encoding"] if broken or b"\0" in sample else "utf-8"
