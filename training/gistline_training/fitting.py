"""Runs Lightning on a schedule of steps or of time, and keeps the best weights."""

import logging
import random
import signal
import time
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import torch
from pytorch_lightning import Callback, Trainer
from pytorch_lightning.utilities.exceptions import SIGTERMException

from gistline_models.batching import usable_cores
from gistline_models.errors import GistlineError
from gistline_models.memory import keep_freed_memory, return_freed_memory
from gistline_training.hardware import has_native_bf16
from gistline_training.learner import Learner, Report, Row

WARM_UP = 0.06
CHECKS = (0.15, 0.35, 0.55, 0.7, 0.85, 1.0)
# The mean of these checkpoints can beat each of them, so dev judges it too.
AVERAGED_FROM = 0.3
SECONDS_BETWEEN_REPORTS = 15
DIVERGED = "Training diverged, and nothing was stored. Lower the rates."

Weights = dict[str, torch.Tensor]


@dataclass(frozen=True)
class Budget:
    """When the whole of `train` must end, and what has to fit in after the last step."""

    deadline: float  # by time.monotonic
    fixed_seconds: float
    dev_passes: float


class Schedule(Callback):
    """Sets the learning rate from the share of the run that is done, and ends the run."""

    def __init__(
        self, learner: Learner[Any], dev: Sequence[Any], budget: Budget | None, report: Report
    ) -> None:
        self.learner, self.dev, self.budget, self.report = learner, dev, budget, report
        self.steps_per_epoch = len(learner.epoch(random.Random(0)))
        self.planned_steps = max(learner.epochs() * self.steps_per_epoch, learner.recipe.min_steps)
        self.steps = 0
        self.progress = 0.0
        self.checks = list(CHECKS)
        self.check_seconds = 0.0
        self.losses: list[float] = []
        self.best_score = -1.0
        self.best_weights: Weights | None = None
        self.checkpoints: list[Weights] = []
        self.started = self.reported = time.monotonic()

    def on_train_batch_start(self, trainer: Trainer, *_: Any) -> None:
        share = min((self.progress + 1e-3) / WARM_UP, (1 - self.progress) / (1 - WARM_UP))
        if self.steps:
            share *= self.learner.rate_factor(self.steps / self.progress / self.steps_per_epoch)
        for group in trainer.optimizers[0].param_groups:
            group["lr"] = group["peak_rate"] * share

    def on_train_batch_end(self, trainer: Trainer, _: Any, outputs: Any, *__: Any) -> None:
        if not outputs["loss"].isfinite():
            raise GistlineError(DIVERGED)
        self.losses.append(outputs["loss"].item())
        self.steps += 1
        self.progress = min(self._measure_progress(), 1.0)
        if self.steps == 5 or time.monotonic() - self.reported > SECONDS_BETWEEN_REPORTS:
            self._report_progress()
            return_freed_memory()
        if self.progress >= self.checks[0]:
            self.checks = [check for check in self.checks if check > self.progress]
            if self.dev:
                self._check(trainer)
        trainer.should_stop = not self.checks

    def _measure_progress(self) -> float:
        if self.budget is None:
            return self.steps / self.planned_steps
        reserve = self.budget.fixed_seconds + self.budget.dev_passes * self.check_seconds
        span = self.budget.deadline - reserve - self.started
        return (time.monotonic() - self.started) / span if span > 0 else 1.0

    def _report_progress(self) -> None:
        self.reported = now = time.monotonic()
        if self.budget:
            left = max(self.budget.deadline - now, 0)
        else:
            left = (now - self.started) * (1 - self.progress) / self.progress
        self.report(
            f"{self.progress:4.0%}  epoch {self.steps / self.steps_per_epoch:.1f}  "
            f"loss {sum(self.losses) / len(self.losses):.3f}  "
            f"{left // 60:.0f}:{int(left % 60):02} left"
        )
        self.losses.clear()

    def _check(self, trainer: Trainer) -> None:
        network = self.learner.network
        trained = (named for named in network.named_parameters() if named[1].requires_grad)
        weights = {name: weight.detach().clone() for name, weight in trained}
        self._score(trainer, weights, "")
        if self.progress >= AVERAGED_FROM:
            self.checkpoints.append(weights)
        if not self.checks and len(self.checkpoints) > 1:
            mean = {n: torch.stack([c[n] for c in self.checkpoints]).mean(dim=0) for n in weights}
            network.load_state_dict(mean, strict=False)
            self._score(trainer, mean, " with averaged weights")

    def _score(self, trainer: Trainer, weights: Weights, note: str) -> None:
        started = time.monotonic()
        network = self.learner.network
        network.eval()
        with trainer.precision_plugin.forward_context():
            score = self.learner.dev_score(self.dev)
        network.train()
        self.check_seconds = time.monotonic() - started
        best = score >= self.best_score
        if best:
            self.best_score, self.best_weights = score, weights
        metric = self.learner.dev_metric
        self.report(f"{self.progress:4.0%}  dev {metric} {score:.1f}{note}{' *' * best}")


@dataclass(frozen=True)
class Fitted:
    steps: int
    epochs: float
    device: str


def fit(
    learner: Learner[Row], dev: Sequence[Row], budget: Budget | None, seed: int, report: Report
) -> Fitted:
    """Leaves the learner on the CPU, in evaluation mode, with its best weights."""
    gpu = torch.cuda.is_available()
    torch.set_num_threads(min(torch.get_num_threads(), usable_cores()))
    keep_freed_memory()
    schedule = Schedule(learner, dev, budget, report)
    with _quiet_lightning():
        trainer = Trainer(
            accelerator="cuda" if gpu else "cpu",
            devices=1,
            precision="bf16-mixed" if has_native_bf16(gpu) else "32-true",
            max_epochs=-1,
            callbacks=[schedule],
            logger=False,
            enable_checkpointing=False,
            enable_progress_bar=False,
            enable_model_summary=False,
        )
        try:
            trainer.fit(learner, learner.batches(seed))
        except SIGTERMException:
            # Lightning's own exit has status 0, which would let `train && deploy` go on.
            raise SystemExit(128 + signal.SIGTERM) from None
        except SystemExit as stop:
            # Lightning turns Ctrl-C into an exit, which would end a caller's whole program.
            if isinstance(stop.__context__, KeyboardInterrupt):
                raise KeyboardInterrupt from None
            raise
    if schedule.best_weights:
        learner.network.load_state_dict(schedule.best_weights, strict=False)
    learner.cpu().eval()
    if not all(parameter.isfinite().all() for parameter in learner.parameters()):
        raise GistlineError(DIVERGED)
    epochs = round(schedule.steps / schedule.steps_per_epoch, 2)
    return Fitted(schedule.steps, epochs, trainer.strategy.root_device.type)


@contextmanager
def _quiet_lightning() -> Iterator[None]:
    for name in ("pytorch_lightning", "lightning_fabric"):
        logging.getLogger(name).setLevel(logging.WARNING)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="pytorch_lightning")
        yield
