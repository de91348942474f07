"""Runs each command: results to standard output, all else to standard error."""

import logging
import os
import signal
import sys
from collections.abc import Callable
from functools import partial
from typing import Any

import gistline
from gistline.commands import answers, files, models
from gistline_models.errors import GistlineError

log = logging.getLogger("gistline")


def run(command: str, options: dict[str, Any]) -> int:
    """Gives the exit status."""
    log.handlers, log.propagate = [logging.StreamHandler()], False
    log.setLevel(logging.INFO)
    # As an exception, so that an unfinished model's files are removed.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(128 + signal.SIGTERM))
    try:
        COMMANDS[command](**options)
        sys.stdout.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except (GistlineError, OSError, UnicodeEncodeError) as error:
        log.error(error)
        return 1
    except KeyboardInterrupt:
        log.error("Interrupted.")
        return 130
    return 0


def serve(**options: Any) -> None:
    from gistline import deployment

    deployment.serve(**options)


def build(**named: list[str] | None) -> None:
    tag = gistline.build(**named)
    log.info(f"Run it with: bentoml serve {tag}")
    print(tag)


def _call(function: str, **options: Any) -> None:
    """For a command that is a function of the Python API, and prints what that gives."""
    if result := getattr(gistline, function)(**options):
        print(result)


COMMANDS: dict[str, Callable[..., None]] = {
    "summarize": answers.summarize,
    "classify": answers.classify,
    "check": files.check,
    "train": files.train,
    "evaluate": files.evaluate,
    "batch": files.batch,
    "list": models.list_models,
    "show": models.show_model,
    "compare": models.compare,
    "promote": partial(_call, "promote"),
    "rollback": partial(_call, "rollback"),
    "unalias": partial(_call, "unalias"),
    "history": models.history,
    "export": partial(_call, "export_model"),
    "import": partial(_call, "import_model"),
    "delete": partial(_call, "delete_model"),
    "serve": serve,
    "build": build,
}
