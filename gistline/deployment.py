"""Starts the service, or packs it as a Bento."""

import os
import shutil
import socket
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NoReturn

import yaml

import gistline_models
import gistline_service
from gistline_models.errors import GistlineError
from gistline_models.loading import load_folder
from gistline_models.manifest import WEIGHTS, verify
from gistline_service import registry

SERVICE = "gistline.bento:Gistline"
PACKAGE = Path(__file__).parent
# -P keeps the user's own modules, in the current folder, off the path.
BENTOML = [sys.executable, "-P", "-m", "bentoml"]


def serve(summarizer: str | None, classifier: str | None, host: str, port: int) -> NoReturn:
    """Becomes `bentoml serve`, after the checks that it would fail with a traceback or a loop."""
    chosen = registry.choose(summarizer, classifier)
    for entry in chosen.values():
        load_folder(entry.folder)
    try:
        family, _, _, _, address = min(socket.getaddrinfo(host, port, type=socket.SOCK_STREAM))
        socket.create_server((str(address[0]), port), family=family).close()
    except (OSError, OverflowError) as error:
        raise GistlineError(f"Cannot listen on {host}, port {port}: {error}") from None
    options = [f"--host={address[0]}", f"--port={port}", f"--working-dir={PACKAGE.parent}"]
    options += [f"--arg={task}={entry.pinned}" for task, entry in chosen.items()]
    os.execve(sys.executable, [*BENTOML, "serve", SERVICE, *options], _environment())


def build(*, summarizer: str | Path | None = None, classifier: str | Path | None = None) -> str:
    """Stores a Bento pinned to these models, by default both starters, and gives its tag."""
    chosen = registry.choose(summarizer, classifier)
    with TemporaryDirectory() as scratch:
        context = Path(scratch)
        _copy_code(context)
        options = []
        for task, entry in chosen.items():
            verify(entry.folder, entry.manifest)
            model = entry.pinned
            if entry.source != "store":
                model = f"./bundled/{task}"
                shutil.copytree(
                    entry.folder, context / model, ignore=shutil.ignore_patterns(WEIGHTS)
                )
            options.append(f"--arg={task}={model}")
        bentofile = {
            "service": SERVICE,
            "models": [entry.pinned for entry in chosen.values() if entry.source == "store"],
            "envs": [{"name": "BENTOML_DO_NOT_TRACK", "value": "true"}],
            "python": {
                "requirements_txt": "service/gistline_service/requirements.txt",
                "lock_packages": False,
            },
        }
        (context / "bentofile.yaml").write_text(yaml.safe_dump(bentofile), encoding="utf-8")
        built = subprocess.run(
            [*BENTOML, "build", "--output=tag", *options],
            capture_output=True,
            text=True,
            cwd=context,
            env=_environment(),
        )
    if built.returncode:
        raise GistlineError(f"BentoML could not build: {built.stderr.strip().splitlines()[-1]}")
    return built.stdout.rpartition("__tag__:")[2].strip()


def _environment() -> dict[str, str]:
    """BentoML changes folder as it works, which would move a relative BENTOML_HOME."""
    environment = dict(os.environ)
    if home := environment.get("BENTOML_HOME"):
        environment["BENTOML_HOME"] = os.path.abspath(os.path.expanduser(home))
    return environment


def _copy_code(context: Path) -> None:
    """Lays out what serving needs as the checkout has it, wherever it is installed."""
    (context / "gistline").mkdir()
    for name in ("__init__.py", "bento.py"):
        shutil.copy(PACKAGE / name, context / "gistline")
    unneeded = shutil.ignore_patterns("__pycache__", "networks", "starter")
    for layer, package in (("models", gistline_models), ("service", gistline_service)):
        shutil.copytree(package.__path__[0], context / layer / package.__name__, ignore=unneeded)
