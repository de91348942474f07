"""Versioned models in BentoML's store: `models/NAME/VERSION/` under BENTOML_HOME."""

import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import bentoml
from bentoml._internal.configuration.containers import BentoMLContainer
from bentoml._internal.models import ModelStore
from bentoml._internal.utils.analytics.usage_stats import do_not_track

from gistline_models.config import Task
from gistline_models.errors import GistlineError
from gistline_models.manifest import MANIFEST, Manifest, read_manifest
from gistline_models.starters import STARTERS

NAME = re.compile(r"[a-z0-9]([-._a-z0-9]{0,61}[a-z0-9])?")

# BentoML may have read the setting before gistline_models turned its reports off.
do_not_track.cache_clear()


def _root() -> Path:
    # Inside a container this is the Bento's own store, not the one under BENTOML_HOME.
    return Path(BentoMLContainer.model_store.get()._path)


def versions(name: str | None = None) -> list[Manifest]:
    """gistline's models, oldest first. Other models in the store are passed over."""
    if name is not None and not NAME.fullmatch(name):
        return []
    manifests = [
        read_manifest(file.parent)
        for file in _root().glob(f"{name or '*'}/*/{MANIFEST}")
        if b'"encoder_shape"' in file.read_bytes()
    ]
    return sorted(manifests, key=lambda manifest: (manifest.name, manifest.created))


def folder_of(manifest: Manifest) -> Path:
    return _root() / manifest.name / manifest.version


def check_name(name: str, task: Task) -> None:
    if not NAME.fullmatch(name):
        raise GistlineError(
            f'"{name}" cannot name a model. Use up to 63 lower-case letters and digits, with '
            "-, _ or . between them."
        )
    if name in STARTERS:
        raise GistlineError(f'"{name}" is the name of a starter model. Choose another.')
    if any(manifest.config.task != task for manifest in versions(name)):
        raise GistlineError(f'"{name}" is taken by a model that is not a {task}. Choose another.')


@contextmanager
def workspace() -> Iterator[Path]:
    """An empty folder on the store's disk, removed afterwards. Proves the store writable."""
    if not os.access(_root(), os.W_OK):
        raise GistlineError(f"Cannot write to the model store, {_root()}. BENTOML_HOME moves it.")
    with TemporaryDirectory(dir=BentoMLContainer.tmp_bento_store_dir.get()) as folder:
        yield Path(folder)


def save(folder: Path) -> None:
    """Stores a model whole or not at all: BentoML writes it aside, and one rename moves it in."""
    manifest = read_manifest(folder)
    target = folder_of(manifest)
    with workspace() as aside:
        with bentoml.models.create(
            manifest.tag,
            module="gistline",
            labels={"task": manifest.config.task},
            metadata=manifest.scores,
            _model_store=ModelStore(aside),
        ) as model:
            shutil.copytree(folder, model.path, dirs_exist_ok=True)
        target.parent.mkdir(exist_ok=True)
        (aside / manifest.name / manifest.version).rename(target)
        (aside / manifest.name / "latest").replace(target.parent / "latest")
