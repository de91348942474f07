"""Trains a model on a user's file."""

import logging
import math
import os
import time
from pathlib import Path
from typing import Any

from gistline.example_files import read_rows
from gistline.label_checks import check_labels
from gistline.tables.table import Reading
from gistline_models.config import Task
from gistline_models.errors import GistlineError
from gistline_models.extras import require_extra
from gistline_models.starters import TASKS
from gistline_service import registry, store
from gistline_training import checkpoints
from gistline_training.configs import read_config
from gistline_training.examples import (
    FEWEST_TO_SPLIT,
    LabelGoal,
    fingerprint,
    split_off_dev,
    text_key,
)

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
    precision: float | None = None,
    devices: int = 1,
    nodes: int = 1,
    resume: bool = False,
    **file_flags: Any,
) -> str:
    """Trains a "summarizer" or a "classifier", stores it, and gives its `name:version`.

    `file_flags` are such as `text_column` and `encoding`. An interrupted run goes on from its
    checkpoint. On a node other than the first, nothing is stored, and the result is empty.
    Progress goes to the "gistline" logger, at level INFO.
    """
    started = time.monotonic()
    require_extra("train", TRAIN_EXTRA, "Training")
    if task not in TASKS:
        raise GistlineError(f'The task is "summarizer" or "classifier", not "{task}".')
    if minutes is not None and not 0 < minutes < math.inf:
        raise GistlineError("minutes must be a number above 0.")
    if not 0 <= seed < 2**32:
        raise GistlineError(f"seed must be from 0 to {2**32 - 1}.")
    if precision is not None and task != "classifier":
        raise GistlineError("precision is for a classifier, not a summarizer.")
    if precision is not None and not 0 < precision < 1:
        raise GistlineError("precision must be above 0 and below 1, such as 0.95.")
    model_config = read_config(task, preset, Path(config) if config else None, str(encoder or ""))
    if from_model is not None and model_config.encoder.pretrained:
        raise GistlineError("Give a model to go on from or an encoder, not both.")
    parent = None if from_model is None else registry.find(from_model, task)

    from gistline_service.upkeep import versions, writing

    versions.check_name(name, task)
    reading = Reading(**file_flags)
    rows = read_rows(Path(file), task, reading, several=False)
    if task == "classifier":
        check_labels(rows, file, parent.manifest.labels if parent else None)
    if dev:
        examples, held_out = rows.cases, read_rows(Path(dev), task, reading, several=False).cases
        trained_on = {text_key(case.text) for case in examples}
        if shared := sum(text_key(case.text) in trained_on for case in held_out):
            log.warning(
                f"{shared:,} of the {len(held_out):,} texts of {dev} are also in {file}, "
                "so what is measured on them flatters the model."
            )
    else:
        examples, held_out = split_off_dev(rows.cases, task, seed)
    kind = f"multi-label {task}" if rows.multi_label else task
    log.info(f"Training a {kind} on {len(examples):,} rows, with {len(held_out):,} held out")
    if not held_out:
        log.warning(
            f"The model gets no score: that takes {FEWEST_TO_SPLIT} different rows or --dev."
        )

    terms = checkpoints.Terms(
        data=(fingerprint(examples), fingerprint(held_out)),
        config=model_config,
        goal=LabelGoal(rows.multi_label, precision, reading.label_separator),
        parent=parent.manifest.tag if parent else None,
        seed=seed,
        minutes=minutes,
    )
    # Only the first node keeps checkpoints, though others may share its store. It sends them on.
    first = nodes == 1 or os.getenv("NODE_RANK") == "0"
    with (
        writing.workspace() as folder,
        checkpoints.kept_in(
            _runs_of(name) if first else folder.with_name("runs"), terms, resume and first, started
        ) as kept,
    ):
        from gistline_training.job import HelpGiven, Job
        from gistline_training.recipe import train_into
        from gistline_training.team import Team

        job = Job.of(folder, terms, kept, Team.of(devices, nodes), log.info)
        try:
            manifest = train_into(job, name, examples, held_out, parent.folder if parent else None)
        except HelpGiven:
            log.info("This node's part is done. The first node stores the model.")
            return ""
        versions.save(folder)
    return manifest.tag


def resumable(name: str) -> bool:
    return bool(store.NAME.fullmatch(name) and checkpoints.unfinished(_runs_of(name)))


def _runs_of(name: str) -> Path:
    return store.home() / "gistline-unfinished" / name
