"""Trains a model on a user's file."""

import json
import logging
import math
import shlex
import sys
import time
from collections import Counter
from collections.abc import Sequence
from importlib.metadata import distribution
from importlib.util import find_spec
from pathlib import Path

from gistline.example_files import Column, Columns, read_examples, some_of
from gistline_models.config import Task
from gistline_models.errors import GistlineError
from gistline_models.starters import TASKS
from gistline_service import registry
from gistline_training.configs import read_config
from gistline_training.examples import FEWEST_TO_SPLIT, Example, label_key, split_off_dev

log = logging.getLogger("gistline")

TRAIN_EXTRA = ("torch", "pytorch_lightning", "onnx", "onnxscript", "safetensors")


def train(
    task: Task,
    file: str | Path,
    *,
    name: str,
    dev: str | Path | None = None,
    preset: str | None = None,
    config: str | Path | None = None,
    from_model: str | Path | None = None,
    encoder: str | Path | None = None,
    minutes: float | None = None,
    seed: int = 0,
    text_column: Column | Sequence[Column] | None = None,
    summary_column: Column | Sequence[Column] | None = None,
    label_column: Column | None = None,
) -> str:
    """Trains a "summarizer" or a "classifier", stores it, and gives its `name:version`.

    Progress goes to the "gistline" logger, at level INFO.
    """
    started = time.monotonic()
    if not all(map(find_spec, TRAIN_EXTRA)):
        raise GistlineError(f"Training needs the train extra. Install it:\n{_install_command()}")
    if task not in TASKS:
        raise GistlineError(f'The task is "summarizer" or "classifier", not "{task}".')
    if minutes is not None and not 0 < minutes < math.inf:
        raise GistlineError("minutes must be a number above 0.")
    if not 0 <= seed < 2**32:
        raise GistlineError(f"seed must be from 0 to {2**32 - 1}.")
    model_config = read_config(task, preset, Path(config) if config else None, str(encoder or ""))
    if from_model is not None and model_config.encoder.pretrained:
        raise GistlineError("Give a model to go on from or an encoder, not both.")
    parent = None if from_model is None else registry.find(from_model, task)

    from gistline_service import store

    store.check_name(name, task)
    columns = Columns(text_column, summary_column, label_column)
    examples = read_examples(Path(file), task, columns)
    if task == "classifier":
        _check_labels(examples, file, parent.manifest.labels if parent else None)
    if dev:
        held_out = read_examples(Path(dev), task, columns)
    else:
        examples, held_out = split_off_dev(examples, task, seed)
    log.info(f"Training a {task} on {len(examples):,} rows, with {len(held_out):,} held out")
    if not held_out:
        log.warning(
            f"The model gets no score: that takes {FEWEST_TO_SPLIT} different rows or --dev."
        )

    with store.workspace() as folder:
        from gistline_training.recipe import train_into

        manifest = train_into(
            folder,
            name,
            model_config,
            examples,
            held_out,
            parent=parent.folder if parent else None,
            seed=seed,
            started=started,
            minutes=minutes,
            report=log.info,
        )
        store.save(folder)
    return manifest.tag


def _check_labels(examples: list[Example], file: str | Path, earlier: list[str] | None) -> None:
    counts = Counter(example.target for example in examples)
    if len(counts) == 1:
        raise GistlineError(
            f'Every row of {file} has the label "{examples[0].target}". '
            "A classifier needs at least two labels."
        )
    if rare := [label for label, rows in counts.items() if rows == 1]:
        log.warning(
            f"{file}: labels with only one row are kept, but learn little: {some_of(rare)}."
        )
    present = set(map(label_key, counts))
    if lost := [label for label in earlier or () if label_key(label) not in present]:
        log.warning(f"{file} lacks these labels, so the new model will too: {some_of(lost)}.")


def _install_command() -> str:
    """Installs from where this copy came from: the name alone could be another's on PyPI."""
    origin = json.loads(distribution("gistline").read_text("direct_url.json") or "{}")
    requirement = "gistline[train]"
    if vcs := origin.get("vcs_info"):
        url = origin["url"].replace("file:///", "file://localhost/")  # older pips want a host
        requirement += f" @ {vcs['vcs']}+{url}@{vcs['commit_id']}"
    elif origin:
        requirement += f" @ {origin['url']}"
    editable = ["-e"] * origin.get("dir_info", {}).get("editable", False)
    return shlex.join([sys.executable, "-m", "pip", "install", *editable, requirement])
