"""Trains and serves sentence summarizers and text classifiers on ordinary CPUs."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from gistline.answering import list_models, load, show_model
    from gistline.batch_jobs import batch
    from gistline.bentos import build
    from gistline.checking import check
    from gistline.learning import train
    from gistline.pretraining import pretrain
    from gistline.releasing import (
        alias_history,
        delete_model,
        export_model,
        import_model,
        promote,
        rollback,
        unalias,
    )
    from gistline.scoring import compare, evaluate
    from gistline.sweeping import sweep
    from gistline_models.classifier import Classifier
    from gistline_models.errors import GistlineError
    from gistline_models.results import Classification, Summary
    from gistline_models.summarizer import Summarizer

__version__ = "0.1.0"
__all__ = [
    "Classification",
    "Classifier",
    "GistlineError",
    "Summarizer",
    "Summary",
    "alias_history",
    "batch",
    "build",
    "check",
    "compare",
    "delete_model",
    "evaluate",
    "export_model",
    "import_model",
    "list_models",
    "load",
    "pretrain",
    "promote",
    "rollback",
    "show_model",
    "sweep",
    "train",
    "unalias",
]

# Imported on first use, so that `--help` is quick and a Bento can set its path first.
_EXPORTS = {
    "gistline.answering": "list_models load show_model",
    "gistline.batch_jobs": "batch",
    "gistline.checking": "check",
    "gistline.bentos": "build",
    "gistline.learning": "train",
    "gistline.pretraining": "pretrain",
    "gistline.sweeping": "sweep",
    "gistline.releasing": (
        "alias_history delete_model export_model import_model promote rollback unalias"
    ),
    "gistline.scoring": "compare evaluate",
    "gistline_models.classifier": "Classifier",
    "gistline_models.errors": "GistlineError",
    "gistline_models.results": "Classification Summary",
    "gistline_models.summarizer": "Summarizer",
}
_HOMES = {name: module for module, names in _EXPORTS.items() for name in names.split()}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'gistline' has no attribute '{name}'")
    return getattr(import_module(_HOMES[name]), name)
