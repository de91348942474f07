"""How the store changes: one writer at a time, and by renaming what was prepared aside."""

import os
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from filelock import FileLock, Timeout

from gistline_models.errors import GistlineError
from gistline_models.files import replacing
from gistline_service import store

SCRATCH, PREFIX, IN_USE = "tmp", "gistline-", "in-use.lock"


def locked() -> FileLock:
    """The system frees the lock of a killed writer. Readers need none."""
    with suppress(OSError):
        for folder in (store.root(), store.home() / SCRATCH):
            folder.mkdir(parents=True, exist_ok=True)
    if not os.access(store.root(), os.W_OK):
        raise GistlineError(
            f"Cannot write to the model store, {store.root()}. BENTOML_HOME moves it."
        )
    return FileLock(store.home() / "gistline.lock", is_singleton=True)


@contextmanager
def workspace() -> Iterator[Path]:
    """An empty folder on the store's disk, removed afterwards. Proves the store writable."""
    with ExitStack() as stack:
        with locked():
            _sweep()
            aside = TemporaryDirectory(
                prefix=PREFIX, dir=store.home() / SCRATCH, ignore_cleanup_errors=True
            )
            folder = Path(stack.enter_context(aside))
            stack.enter_context(FileLock(folder / IN_USE))
        (folder / "work").mkdir()
        yield folder / "work"


def _sweep() -> None:
    """Removes what killed writers left."""
    for folder in (store.home() / SCRATCH).glob(f"{PREFIX}*"):
        with suppress(Timeout, OSError), FileLock(folder / IN_USE, blocking=False):
            shutil.rmtree(folder)


def point_latest(name: str) -> None:
    """Keeps BentoML's own `name:latest` on the version that a bare name means here."""
    manifests, _ = store.versions(name)
    latest = store.root() / name / store.LATEST
    if manifests:
        with replacing(latest) as draft:
            draft.write_text(manifests[-1].version, encoding="utf-8")
    else:
        latest.unlink(missing_ok=True)
