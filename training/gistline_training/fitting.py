"""Runs Lightning on one learner, in one process or several, and keeps the best weights."""

import logging
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

import torch
from pytorch_lightning import Trainer

from gistline_models.batching import usable_cores
from gistline_models.errors import GistlineError
from gistline_models.memory import keep_freed_memory
from gistline_training.checkpoints import Checkpoints
from gistline_training.examples import Row
from gistline_training.hardware import has_native_bf16
from gistline_training.learner import Learner, Report
from gistline_training.resuming import Resuming
from gistline_training.schedule import Budget, Diverged, Schedule
from gistline_training.team import Team

ALONE = Team()


@dataclass(frozen=True)
class Fitted:
    steps: int
    epochs: float
    device: str


def fit(
    learner: Learner[Row],
    dev: Sequence[Row],
    budget: Budget | None,
    seed: int,
    report: Report,
    checkpoints: Checkpoints | None = None,
    team: Team = ALONE,
    terms: str = "",
) -> Fitted:
    """Leaves the learner on the CPU, in evaluation mode, with its best weights.

    Every node must give the same `terms`.
    """
    gpu = torch.cuda.is_available()
    keep_freed_memory()
    with _quiet_lightning(), _threads(team.devices), team.gathered((learner, seed, terms)) as team:
        if any(team.highest(team.firsts(terms) != terms)):
            raise GistlineError("The nodes differ in their data or settings. Give each the same.")
        if team.rank:
            torch.manual_seed(seed + team.rank)
        schedule = Schedule(learner, dev, budget, report, team)
        resuming = Resuming(schedule, checkpoints)
        resuming.restore()
        trainer = Trainer(
            accelerator="cuda" if gpu else "cpu",
            precision="bf16-mixed" if learner.may_use_bf16 and has_native_bf16(gpu) else "32-true",
            max_epochs=-1,
            callbacks=[schedule, resuming],
            logger=False,
            enable_checkpointing=False,
            enable_progress_bar=False,
            enable_model_summary=False,
            **team.trainer_options(),
        )
        if schedule.checks:
            with resuming.stopping():
                trainer.fit(learner, learner.batches(seed, schedule.steps, team.rank, team.size))
    if schedule.best_weights:
        learner.network.load_state_dict(schedule.best_weights, strict=False)
    learner.cpu().eval()
    if not all(parameter.isfinite().all() for parameter in learner.parameters()):
        raise Diverged
    epochs = round(schedule.steps / schedule.steps_per_epoch, 2)
    device = ("cuda" if gpu else "cpu") + f" x{team.size}" * (team.size > 1)
    return Fitted(schedule.steps, epochs, device)


@contextmanager
def _threads(processes: int) -> Iterator[None]:
    whole = min(torch.get_num_threads(), usable_cores())
    torch.set_num_threads(max(whole // processes, 1))
    try:
        yield
    finally:
        torch.set_num_threads(whole)


@contextmanager
def _quiet_lightning() -> Iterator[None]:
    for name in ("pytorch_lightning", "lightning_fabric"):
        logging.getLogger(name).setLevel(logging.WARNING)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="pytorch_lightning")
        yield
