"""Adds versions to the store and deletes them, each whole or not at all."""

import shutil
from pathlib import Path

import bentoml
from bentoml._internal.models import ModelStore

import gistline_service.no_reports  # noqa: F401
from gistline_models.config import Task
from gistline_models.errors import GistlineError
from gistline_models.files import sync
from gistline_models.loading import load_folder
from gistline_models.manifest import Manifest, files_of, read_manifest, verify
from gistline_models.starters import STARTERS
from gistline_service import aliases, registry, store
from gistline_service.upkeep.writing import locked, point_latest, workspace


def check_name(name: str, task: Task) -> None:
    if not store.NAME.fullmatch(name):
        raise GistlineError(f'"{name}" cannot name a model. {store.NAME_RULE}')
    if name in STARTERS:
        raise GistlineError(f'"{name}" is the name of a starter model. Choose another.')
    if any(manifest.config.task != task for manifest in store.versions(name)[0]):
        raise GistlineError(f'"{name}" is taken by a model that is not a {task}. Choose another.')


def check_whole(folder: Path) -> None:
    """Checks every checksum, and that the model gives the answers that were saved with it."""
    verify(folder, read_manifest(folder), weights=True)
    load_folder(folder)


def save(folder: Path) -> bool:
    """False if the store has this very model already."""
    manifest = read_manifest(folder)
    check_name(manifest.name, manifest.config.task)
    if not store.NAME.fullmatch(manifest.version) or manifest.version == store.LATEST:
        raise GistlineError(f'"{manifest.version}" cannot name a version. {store.NAME_RULE}')
    target = store.folder_of(manifest)
    with workspace() as aside:
        prepared = aside / "model"
        prepared.mkdir()
        for file in [*files_of(folder, manifest), _bentoml_record(manifest, aside / "store")]:
            sync(shutil.copyfile(file, prepared / file.name))
        with locked():
            check_name(manifest.name, manifest.config.task)
            is_new = not target.exists()
            if is_new:
                target.parent.mkdir(exist_ok=True)
                prepared.rename(target)
            else:
                _check_same(target, manifest)
            point_latest(manifest.name)
    return is_new


def _bentoml_record(manifest: Manifest, aside: Path) -> Path:
    """Made in a store of its own, since BentoML writes in place and takes no lock."""
    with bentoml.models.create(
        manifest.tag,
        module=store.MODULE,
        labels={"task": manifest.config.task},
        metadata=manifest.scores,
        _model_store=ModelStore(aside),
    ):
        return aside / manifest.name / manifest.version / store.BENTOML_RECORD


def _check_same(target: Path, manifest: Manifest) -> None:
    try:
        if read_manifest(target) != manifest:
            raise GistlineError(f"The store has another model as {manifest.tag}.")
        verify(target, manifest, weights=True)
    except GistlineError as error:
        raise GistlineError(
            f"{error}\nTo replace it, first: gistline models delete {manifest.tag}"
        ) from None


def delete(model: str) -> None:
    name, mark, version = registry.split(model)
    if name in STARTERS:
        raise GistlineError(f"{name} comes with the package, and cannot be deleted.")
    if mark != ":" or version in ("", store.LATEST):
        example = registry.find(model).manifest.tag
        raise GistlineError(f"Name the exact version to delete, such as {example}.")
    with workspace() as aside, locked():
        folder = registry.stored_folder(name, version)
        for alias in aliases.history(name).aliases_of(version):
            raise GistlineError(
                f"{model} is {name}@{alias}, so it stays. First promote another version, or: "
                f"gistline models unalias {name} {alias}"
            )
        for bento in bentoml.list():
            if model in [str(needed.tag) for needed in bento.info.all_models]:
                raise GistlineError(f"The Bento {bento.tag} needs {model}, so it stays.")
        folder.rename(aside / "deleted")
        point_latest(name)
