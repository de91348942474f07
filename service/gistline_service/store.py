"""Reads versioned models from BentoML's store: `models/NAME/VERSION/` under BENTOML_HOME."""

import os
import re
from contextlib import suppress
from functools import cache
from pathlib import Path

from gistline_models.errors import GistlineError
from gistline_models.manifest import Manifest, read_manifest

NAME = re.compile(r"[a-z0-9]([-._a-z0-9]{0,61}[a-z0-9])?")
NAME_RULE = "Use up to 63 lower-case letters and digits, with -, _ or . between them."
BENTOML_RECORD, MODULE, LATEST = "model.yaml", "gistline", "latest"


@cache
def home() -> Path:
    """As BentoML finds it. Importing BentoML to ask would take a second."""
    named = os.path.expandvars(os.getenv("BENTOML_HOME", "~/bentoml"))
    return Path(os.path.abspath(os.path.expanduser(named)))


def root() -> Path:
    return home() / "models"


def folders(name: str | None = None) -> list[Path]:
    """Of gistline's models, damaged or not. Other models in the store are passed over."""
    if name is not None and not NAME.fullmatch(name):
        return []
    found = []
    for record in sorted(root().glob(f"{name or '*'}/*/{BENTOML_RECORD}")):
        with suppress(FileNotFoundError):  # deleted meanwhile
            if f"module: {MODULE}".encode() in record.read_bytes().splitlines():
                found.append(record.parent)
    return found


def versions(name: str | None = None) -> tuple[list[Manifest], list[str]]:
    """The manifests, oldest first within a name, and what is wrong with those that do not open."""
    manifests, problems = [], []
    for folder in folders(name):
        try:
            manifests.append(read_manifest(folder))
        except GistlineError as error:
            if folder.exists():
                tag = f"{folder.parent.name}:{folder.name}"
                problems.append(f"{error} To remove it: gistline models delete {tag}")
    return sorted(manifests, key=lambda manifest: (manifest.name, manifest.created)), problems


def folder_of(manifest: Manifest) -> Path:
    return root() / manifest.name / manifest.version
