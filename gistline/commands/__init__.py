"""Runs each command: results to standard output, all else to standard error."""

import logging
import os
import signal
import sys
from importlib import import_module
from typing import Any

import gistline
from gistline_models.errors import GistlineError

log = logging.getLogger("gistline")

# By name, so that a command imports only its own module.
COMMANDS = {
    "summarize": "answers.summarize",
    "classify": "answers.classify",
    "check": "files.check",
    "train": "files.train",
    "evaluate": "files.evaluate",
    "batch": "files.batch",
    "presets": "experiments.presets",
    "sweep": "experiments.sweep",
    "embeddings": "experiments.pretrain",
    "autoencoder": "experiments.pretrain",
    "list": "models.list_models",
    "show": "models.show_model",
    "compare": "models.compare",
    "history": "models.history",
    "serve": "services.serve",
    "build": "services.build",
}
# These are functions of the Python API, and print what those give.
CALLS = {name: name for name in ("promote", "rollback", "unalias")}
CALLS |= {name: f"{name}_model" for name in ("export", "import", "delete")}


def run(command: str, options: dict[str, Any]) -> int:
    """Gives the exit status."""
    log.handlers, log.propagate = [logging.StreamHandler()], False
    log.setLevel(logging.INFO)
    # As an exception, so that an unfinished model's files are removed.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(128 + signal.SIGTERM))
    try:
        _carry_out(command, options)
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


def _carry_out(command: str, options: dict[str, Any]) -> None:
    if command in COMMANDS:
        module, function = COMMANDS[command].split(".")
        getattr(import_module(f"{__name__}.{module}"), function)(**options)
    elif result := getattr(gistline, CALLS[command])(**options):
        print(result)
