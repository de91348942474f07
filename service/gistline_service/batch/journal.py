"""What an unfinished job keeps in `OUTPUT.unfinished/`: its terms, and its answers so far."""

import json
import os
import shutil
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

import orjson
from filelock import FileLock, Timeout

from gistline_models.errors import GistlineError
from gistline_models.files import sync
from gistline_models.records import Record, read_versioned
from gistline_service import registry
from gistline_service.batch.answers import Answers

FORMAT_VERSION = 1
TERMS, ANSWERS, PUBLISHING, DRAFTS, LOCK = (
    "job.json",
    "answers.jsonl",
    "publishing",
    "draft",
    "lock",
)
SECONDS_BETWEEN_SYNCS = 10
START_AGAIN = "To discard the unfinished job and start again, add --restart."


class Terms(Record):
    """A job resumes only on the terms that it began with."""

    format_version: int = FORMAT_VERSION
    asked: str  # the model, as it was named
    pinned: str
    model: str
    options: dict[str, Any]
    reading: dict[str, Any]
    input_sha256: str

    @classmethod
    def of(
        cls,
        asked: str | Path,
        entry: registry.Entry,
        options: dict[str, Any],
        reading: dict[str, Any],
        input_sha256: str,
    ) -> Self:
        return cls(
            asked=str(asked),
            pinned=entry.pinned,
            model=entry.manifest.tag,
            options=options,
            reading=reading,
            input_sha256=input_sha256,
        )


class Journal:
    def __init__(self, output: Path, restart: bool, overwrite: bool) -> None:
        self._output, self._restart, self._overwrite = output, restart, overwrite
        self._folder = output.with_name(f"{output.name}.unfinished")
        self._lock = FileLock(self._folder / LOCK, blocking=False)
        self._earlier: Terms | None = None
        self._synced = time.monotonic()

    def __enter__(self) -> Self:
        self._check_output()
        self._folder.mkdir(mode=0o700, exist_ok=True)
        try:
            self._lock.acquire()
        except Timeout:
            raise GistlineError(f"Another job is writing {self._output}.") from None
        return self

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        shutil.rmtree(self._folder / DRAFTS, ignore_errors=True)
        resumable = error is not None and self._has_answers()
        if not resumable:
            # The mark of publishing goes late, since it lets a killed job finish.
            for name in (ANSWERS, TERMS, PUBLISHING, LOCK):
                with suppress(OSError):
                    (self._folder / name).unlink()
        self._lock.release()
        if not resumable:
            with suppress(OSError):
                self._folder.rmdir()
        if isinstance(error, OSError):
            again = " Once that is put right, the same command resumes the job." * resumable
            raise GistlineError(f"{self._output} is not written: {error}.{again}") from None

    def _has_answers(self) -> bool:
        return (file := self._folder / ANSWERS).exists() and file.stat().st_size > 0

    def _check_output(self) -> None:
        if self._overwrite or not os.path.lexists(self._output):
            return
        with suppress(OSError):  # it is this job's own, if that was killed at its very end
            if (self._folder / PUBLISHING).read_text("utf-8") == _stamp(self._output):
                return
        raise GistlineError(f"{self._output} exists. To replace it, add --overwrite.")

    def model(self, asked: str | Path) -> registry.Entry:
        """The version that the job began with, wherever its name or alias points now."""
        if self._restart or not self._has_answers():
            return registry.find(asked)
        self._earlier = earlier = self._read_terms()
        if str(asked) != earlier.asked:
            return registry.find(asked)
        try:
            return registry.find(earlier.pinned)
        except GistlineError as error:
            raise GistlineError(
                f"The unfinished job began with {earlier.model}. {error}\n{START_AGAIN}"
            ) from None

    def _read_terms(self) -> Terms:
        try:
            return read_versioned(self._folder / TERMS, Terms, FORMAT_VERSION, START_AGAIN)
        except FileNotFoundError:
            raise GistlineError(f"{self._folder} is damaged. {START_AGAIN}") from None

    def begin(self, terms: Terms) -> None:
        if (earlier := self._earlier) is None:
            (self._folder / ANSWERS).write_bytes(b"")
            (self._folder / TERMS).write_text(terms.model_dump_json(indent=2), encoding="utf-8")
            sync(self._folder / TERMS)
            return
        for field, change in (
            ("input_sha256", "The input has changed since the unfinished job began"),
            ("model", f"The unfinished job began with another model, {earlier.model}"),
            ("options", f"The unfinished job has other options, {json.dumps(earlier.options)}"),
            (
                "reading",
                f"The unfinished job has other file options, {json.dumps(earlier.reading)}",
            ),
        ):
            if getattr(earlier, field) != getattr(terms, field):
                raise GistlineError(f"{change}.\n{START_AGAIN}")

    def replay(self) -> Iterator[Answers]:
        """The chunks that were written whole. What follows them is cut off."""
        with (self._folder / ANSWERS).open("r+b") as stream:
            whole = 0
            with suppress(orjson.JSONDecodeError):
                for line in stream:
                    if line.endswith(b"\n"):
                        yield orjson.loads(line)
                        whole += len(line)
            stream.truncate(whole)

    def append(self, answers: Answers) -> None:
        with (self._folder / ANSWERS).open("ab") as stream:
            stream.write(orjson.dumps(answers, option=orjson.OPT_APPEND_NEWLINE))
        if time.monotonic() - self._synced > SECONDS_BETWEEN_SYNCS:
            sync(self._folder / ANSWERS)
            self._synced = time.monotonic()

    def draft(self) -> Path:
        """Each run writes the output from its first row, so no format has to be appended to."""
        shutil.rmtree(self._folder / DRAFTS, ignore_errors=True)
        (self._folder / DRAFTS).mkdir()
        return self._folder / DRAFTS / "output"

    def publish(self) -> None:
        sync(draft := self._folder / DRAFTS / "output")
        self._check_output()
        if self._output.exists():  # a private file stays private
            shutil.copymode(self._output, draft)
        (self._folder / PUBLISHING).write_text(_stamp(draft), encoding="utf-8")
        draft.replace(self._output)


def _stamp(file: Path) -> str:
    stat = file.stat()
    return f"{stat.st_ino} {stat.st_size} {stat.st_mtime_ns}"
