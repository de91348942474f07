"""Starts the service, and holds what starting and building it share."""

import json
import logging
import os
import socket
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import NoReturn

from gistline_models.config import Task
from gistline_models.errors import GistlineError
from gistline_models.loading import load_folder
from gistline_service import registry, store
from gistline_service.web.access import HOW_TO_OPEN, is_loopback
from gistline_service.web.settings import Settings, variable_for

log = logging.getLogger("gistline")

SERVICE = "gistline.bento:Gistline"
PACKAGE = Path(__file__).parent
# -P keeps the user's own modules, in the current folder, off the path.
BENTOML = [sys.executable, "-P", "-m", "bentoml"]


def serve(
    summarizer: registry.Models, classifier: registry.Models, host: str, port: int, **flags: int
) -> NoReturn:
    """Becomes `bentoml serve`, after the checks that it would fail with a traceback or a loop."""
    for name, value in flags.items():
        if value is not None:
            os.environ[variable_for(name)] = str(value)
    settings = Settings.from_environment()
    if settings.processes < settings.workers:
        log.warning(f"Workers: {settings.processes}, since this process may use no more cores.")
    address = _free_address(host, port, settings)
    chosen = registry.choose(summarizer, classifier)
    for entry in chosen:
        load_folder(entry.folder)
    options = [f"--host={address}", f"--port={port}", f"--working-dir={PACKAGE.parent}"]
    options += model_arguments((entry.task, entry.followed or entry.pinned) for entry in chosen)
    os.execve(sys.executable, [*BENTOML, "serve", SERVICE, *options], bentoml_environment())


def _free_address(host: str, port: int, settings: Settings) -> str:
    try:
        family, _, _, _, found = min(socket.getaddrinfo(host, port, type=socket.SOCK_STREAM))
        address = str(found[0])
        if settings.local_only and not is_loopback(address):
            raise GistlineError(f"Other machines could reach {host}. {HOW_TO_OPEN}")
        socket.create_server((address, port), family=family).close()
    except (OSError, OverflowError, UnicodeError) as error:
        raise GistlineError(f"Cannot listen on {host}, port {port}: {error}") from None
    return address


def model_arguments(models: Iterable[tuple[Task, str]]) -> list[str]:
    by_task: dict[Task, list[str]] = {}
    for task, model in models:
        by_task.setdefault(task, []).append(model)
    return [f"--arg={task}={json.dumps(named)}" for task, named in by_task.items()]


def bentoml_environment() -> dict[str, str]:
    """BentoML changes folder as it works, which would move a relative BENTOML_HOME."""
    return os.environ | {"BENTOML_HOME": str(store.home())}
