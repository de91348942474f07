"""Trains a model on a user's file."""

import logging
import math
import time
from collections.abc import Sequence
from pathlib import Path

from gistline.columns import Column, Columns
from gistline.example_files import read_rows
from gistline.label_checks import check_labels
from gistline_models.config import Task
from gistline_models.errors import GistlineError
from gistline_models.extras import require_extra
from gistline_models.starters import TASKS
from gistline_service import registry
from gistline_training.configs import read_config
from gistline_training.examples import FEWEST_TO_SPLIT, LabelGoal, split_off_dev, text_key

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
    text_column: Column | Sequence[Column] | None = None,
    summary_column: Column | Sequence[Column] | None = None,
    label_column: Column | None = None,
    label_separator: str | None = None,
) -> str:
    """Trains a "summarizer" or a "classifier", stores it, and gives its `name:version`.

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
    columns = Columns(text_column, summary_column, label_column, label_separator)
    rows = read_rows(Path(file), task, columns, several=False)
    if task == "classifier":
        check_labels(rows, file, parent.manifest.labels if parent else None)
    if dev:
        examples, held_out = rows.cases, read_rows(Path(dev), task, columns, several=False).cases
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

    with writing.workspace() as folder:
        from gistline_training.recipe import train_into

        manifest = train_into(
            folder,
            name,
            model_config,
            examples,
            held_out,
            goal=LabelGoal(rows.multi_label, precision, label_separator),
            parent=parent.folder if parent else None,
            seed=seed,
            started=started,
            minutes=minutes,
            report=log.info,
        )
        versions.save(folder)
    return manifest.tag
