"""Trains a model on a user's file."""

import logging
import math
import os
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from gistline.example_files import read_rows
from gistline.label_checks import check_labels
from gistline.tables.table import Reading
from gistline_models.config import ModelConfig, Task
from gistline_models.errors import GistlineError
from gistline_models.extras import require_extra
from gistline_models.starters import TASKS
from gistline_service import registry, store
from gistline_training import checkpoints
from gistline_training.configs import read_config, with_start
from gistline_training.examples import (
    FEWEST_TO_SPLIT,
    Case,
    LabelGoal,
    count_labels,
    fingerprint,
    split_off_dev,
    text_key,
)

log = logging.getLogger("gistline")

TRAIN_EXTRA = ("torch", "pytorch_lightning", "onnx", "onnxscript", "safetensors")
STARTS = {"pretrained", "embeddings"}  # the keys of an encoder's config that name first weights


@dataclass(frozen=True)
class Lesson:
    """All that decides what model a run gives."""

    examples: list[Case]
    held_out: list[Case]
    config: ModelConfig
    goal: LabelGoal
    seed: int
    minutes: float | None
    parent: registry.Entry | None = None

    @property
    def terms(self) -> checkpoints.Terms:
        return checkpoints.Terms(
            data=(fingerprint(self.examples), fingerprint(self.held_out)),
            config=self.config,
            goal=self.goal,
            parent=self.parent.manifest.tag if self.parent else None,
            seed=self.seed,
            minutes=self.minutes,
        )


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
    embeddings: str | Path | None = None,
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
    check_run(minutes, seed)
    check_task(task)
    if precision is not None and task != "classifier":
        raise GistlineError("precision is for a classifier, not a summarizer.")
    if precision is not None and not 0 < precision < 1:
        raise GistlineError("precision must be above 0 and below 1, such as 0.95.")
    parent = None if from_model is None else registry.find(from_model, task)
    model_config = read_config(task, preset, Path(config) if config else None)
    if parent and parent.manifest.config.encoder.kind != "bert" and not (preset or config):
        model_config = _without_start(parent.manifest.config)
    model_config = with_start(model_config, str(encoder or ""), str(embeddings or ""))
    _check_start(model_config, parent)

    from gistline_service.upkeep import versions

    versions.check_name(name, task)
    reading = Reading(**file_flags)
    rows = read_rows(Path(file), task, reading, several=False)
    if task == "classifier":
        check_labels(rows, file, parent.manifest.labels if parent else None)
    examples, held_out = hold_out(rows.cases, file, dev, task, reading, seed)
    goal = LabelGoal(rows.multi_label, precision, reading.label_separator)
    lesson = Lesson(examples, held_out, model_config, goal, seed, minutes, parent)
    return learn(lesson, name, started, devices, nodes, resume)


def check_run(minutes: float | None, seed: int) -> None:
    require_extra("train", TRAIN_EXTRA, "Training")
    if minutes is not None and not 0 < minutes < math.inf:
        raise GistlineError("minutes must be a number above 0.")
    if not 0 <= seed < 2**32:
        raise GistlineError(f"seed must be from 0 to {2**32 - 1}.")


def check_task(task: Task) -> None:
    if task not in TASKS:
        raise GistlineError(f'The task is "summarizer" or "classifier", not "{task}".')


def _without_start(config: ModelConfig) -> ModelConfig:
    cleared = dict.fromkeys(STARTS.intersection(vars(config.encoder)))
    return config.model_copy(update={"encoder": config.encoder.model_copy(update=cleared)})


def _check_start(config: ModelConfig, parent: registry.Entry | None) -> None:
    starts = config.encoder.model_dump(include=STARTS, exclude_none=True)
    if len(starts) + bool(parent) > 1:
        raise GistlineError("Give a model to go on from, an encoder or embeddings, not both.")
    if parent and (kind := parent.manifest.config.encoder.kind) != config.encoder.kind:
        raise GistlineError(
            f"{parent.manifest.tag} has a {kind} encoder, and this preset or config has a "
            f"{config.encoder.kind} one. Leave out one of the two."
        )


def hold_out(
    cases: list[Case],
    file: str | Path,
    other: str | Path | None,
    task: Task,
    reading: Reading,
    seed: int,
    several: bool = False,
) -> tuple[list[Case], list[Case]]:
    """The rows to train on, and those of the `other` file, or else some that are split off."""
    if not other:
        return split_off_dev(cases, task, seed)
    held_out = read_rows(Path(other), task, reading, several).cases
    unseen = {text_key(case.text) for case in held_out}
    apart = [case for case in cases if text_key(case.text) not in unseen]
    if len(apart) == len(cases):
        return cases, held_out
    shared = f"{len(cases) - len(apart):,} rows of {file} have a text that is also in {other}"
    keeps_labels = task != "classifier" or len(count_labels(apart)) == len(count_labels(cases))
    if keeps_labels and 2 * len(apart) >= len(cases):
        log.warning(f"{shared}. They are left out of training, or they would flatter the model.")
        return apart, held_out
    log.warning(f"{shared}, and training cannot spare them. So the scores flatter the model.")
    return cases, held_out


def learn(
    lesson: Lesson,
    name: str,
    started: float,
    devices: int = 1,
    nodes: int = 1,
    resume: bool = False,
) -> str:
    from gistline_service.upkeep import versions, writing

    examples, held_out, terms = lesson.examples, lesson.held_out, lesson.terms
    kind = "multi-label " * lesson.goal.multi_label + lesson.config.task
    log.info(f"Training a {kind} on {len(examples):,} rows, with {len(held_out):,} held out")
    if not held_out:
        log.warning(
            f"The model gets no score: that takes {FEWEST_TO_SPLIT} different rows or --dev."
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
        parent = lesson.parent.folder if lesson.parent else None
        try:
            manifest = train_into(job, name, examples, held_out, parent)
        except HelpGiven:
            log.info("This node's part is done. The first node stores the model.")
            return ""
        versions.save(folder)
    return manifest.tag


def resumable(name: str) -> bool:
    return bool(store.NAME.fullmatch(name) and checkpoints.unfinished(_runs_of(name)))


def _runs_of(name: str) -> Path:
    return store.home() / "gistline-unfinished" / name
