"""What an unfinished training run keeps, so that it can go on: its terms, and a file a network."""

import hashlib
import json
import shutil
import time
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from gistline_models.config import ModelConfig
from gistline_models.errors import GistlineError
from gistline_models.files import replacing
from gistline_models.records import Record, read_versioned
from gistline_training.examples import LabelGoal

FORMAT_VERSION = 1
TERMS, CLOCK, LOCK, ENDING = "run.json", "seconds", "lock", ".safetensors"


class Terms(Record):
    """A run goes on only under the terms that it began with."""

    format_version: int = FORMAT_VERSION
    data: tuple[str, str]  # the fingerprints of the training and the held-out rows
    config: ModelConfig
    goal: LabelGoal
    parent: str | None
    seed: int
    minutes: float | None

    @property
    def digest(self) -> str:
        return hashlib.sha256(self.model_dump_json().encode()).hexdigest()[:16]


class Checkpoints:
    def __init__(self, folder: Path, started: float) -> None:
        self.folder = folder
        self.started = started  # by time.monotonic, as though the run had not been broken
        with suppress(FileNotFoundError):
            self.started -= float((folder / CLOCK).read_bytes())

    def save(self, name: str, tensors: dict[str, Any], facts: dict[str, Any]) -> None:
        from safetensors.torch import save_file

        with replacing(self.folder / f"{name}{ENDING}") as draft:
            save_file(tensors, draft, {"facts": json.dumps(facts)})
        with replacing(self.folder / CLOCK) as draft:
            draft.write_text(str(time.monotonic() - self.started), encoding="utf-8")

    def load(self, name: str) -> tuple[dict[str, Any], dict[str, Any]] | None:
        from safetensors import SafetensorError, safe_open

        if not (file := self.folder / f"{name}{ENDING}").exists():
            return None
        try:
            with safe_open(file, "pt") as stored:
                tensors = {key: stored.get_tensor(key).clone() for key in stored.keys()}  # noqa: SIM118
                return tensors, json.loads(stored.metadata()["facts"])
        except SafetensorError:
            raise GistlineError(f"{file} is damaged. Delete it to start afresh.") from None


def unfinished(root: Path) -> list[Path]:
    """The runs that have something to go on from."""
    return sorted({file.parent for file in root.glob(f"*/*{ENDING}")})


@contextmanager
def kept_in(root: Path, terms: Terms, resume: bool, started: float) -> Iterator[Checkpoints]:
    """Takes up an unfinished run of the same terms, if there is one. `resume` insists on that.

    When the block succeeds, the name's unfinished runs go, but for those still running.
    """
    with ExitStack() as held:
        earlier = {folder: _terms_of(folder) for folder in unfinished(root)}
        same = (folder for folder, theirs in earlier.items() if theirs == terms)
        folder = next((folder for folder in same if _claim(folder, held)), None)
        if folder is None:
            if resume:
                raise GistlineError(_why_not(terms, list(earlier.values())))
            _claim(folder := root / uuid.uuid4().hex[:8], held)
            (folder / TERMS).write_text(terms.model_dump_json(indent=2), encoding="utf-8")
        for draft in folder.glob(".*"):  # of a checkpoint that a kill cut short
            draft.unlink()
        try:
            yield Checkpoints(folder, started)
        except BaseException:
            if folder not in unfinished(root):
                shutil.rmtree(folder, ignore_errors=True)
            raise
        done = [other for other in earlier if other != folder and _claim(other, held)]
        for other in [folder, *done]:
            shutil.rmtree(other, ignore_errors=True)


def _claim(folder: Path, held: ExitStack) -> bool:
    with suppress(Timeout):
        held.enter_context(FileLock(folder / LOCK, blocking=False))
        return True
    return False


def _terms_of(folder: Path) -> Terms | None:
    with suppress(OSError, GistlineError):
        return read_versioned(folder / TERMS, Terms, FORMAT_VERSION)
    return None


def _why_not(terms: Terms, earlier: list[Terms | None]) -> str:
    differences = [
        [name for name, value in terms if value != getattr(theirs, name)]
        for theirs in filter(None, earlier)
    ]
    if not earlier:
        cause = "this name has no unfinished run"
    elif not differences:
        cause = "the unfinished run is damaged, or was left by a newer gistline"
    elif not (changed := min(differences, key=len)):
        return "Cannot resume: that run is still going."
    elif "seed" not in changed and "data" in changed:
        cause = "the data has changed since the checkpoint"
    else:
        cause = f"these have changed since the checkpoint: {', '.join(changed)}"
    return f"Cannot resume: {cause}. To start afresh, leave out --resume."
