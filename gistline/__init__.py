"""Trains and serves sentence summarizers and text classifiers on ordinary CPUs."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from gistline.answering import list_models, load, show_model
    from gistline.deployment import build
    from gistline.learning import train
    from gistline.scoring import evaluate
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
    "build",
    "evaluate",
    "list_models",
    "load",
    "show_model",
    "train",
]

# Imported on first use, so that `--help` is quick and a Bento can set its path first.
_HOMES = {
    "Classification": "gistline_models.results",
    "Classifier": "gistline_models.classifier",
    "GistlineError": "gistline_models.errors",
    "Summarizer": "gistline_models.summarizer",
    "Summary": "gistline_models.results",
    "build": "gistline.deployment",
    "evaluate": "gistline.scoring",
    "list_models": "gistline.answering",
    "load": "gistline.answering",
    "show_model": "gistline.answering",
    "train": "gistline.learning",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'gistline' has no attribute '{name}'")
    return getattr(import_module(_HOMES[name]), name)
