"""The course of a run, by steps or by time: the learning rate, dev checks and the best weights."""

import math
import random
import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch
from pytorch_lightning import Callback, Trainer

from gistline_models.errors import GistlineError
from gistline_models.memory import return_freed_memory
from gistline_training.learner import Learner, Report
from gistline_training.team import Team

WARM_UP = 0.06
CHECKS = (0.15, 0.35, 0.55, 0.7, 0.85, 1.0)
# The mean of these checkpoints can beat each of them, so dev judges it too.
AVERAGED_FROM = 0.3
SECONDS_BETWEEN_REPORTS = 15

Weights = dict[str, torch.Tensor]


class Diverged(GistlineError):
    def __init__(self) -> None:
        super().__init__("Training diverged, and nothing was stored. Lower the rates.")


@dataclass(frozen=True)
class Budget:
    """When the whole of `train` must end, and what has to fit in after the last step."""

    deadline: float  # by time.monotonic
    fixed_seconds: float
    dev_passes: float


class Schedule(Callback):
    """Sets the learning rate from the share of the run that is done, and ends the run."""

    def __init__(
        self,
        learner: Learner[Any],
        dev: Sequence[Any],
        budget: Budget | None,
        report: Report,
        team: Team,
    ) -> None:
        self.learner, self.dev, self.budget, self.report = learner, dev, budget, report
        self.team = team
        self.steps_per_epoch = len(learner.epoch(random.Random(0)))
        self.planned_steps = max(learner.epochs() * self.steps_per_epoch, learner.recipe.min_steps)
        self.steps = 0
        self.progress = self.resumed_at = 0.0
        self.resumed_steps = 0
        self.checks = list(CHECKS)
        self.check_seconds = 0.0
        self.losses: list[float] = []
        self.best_score = -1.0
        self.best_weights: Weights | None = None
        self.to_average: list[Weights] = []
        self.started = self.reported = time.monotonic()

    def on_train_start(self, *_: Any) -> None:
        self.started = self.reported = time.monotonic()
        self.resumed_at, self.resumed_steps = self.progress, self.steps

    def on_train_batch_start(self, trainer: Trainer, *_: Any) -> None:
        self.learner.progress = self.progress
        share = min((self.progress + 1e-3) / WARM_UP, (1 - self.progress) / (1 - WARM_UP))
        if self.steps:
            share *= self.learner.rate_factor(self.steps / self.progress / self.steps_per_epoch)
        for group in trainer.optimizers[0].param_groups:
            group["lr"] = group["peak_rate"] * share

    def on_train_batch_end(self, trainer: Trainer, _: Any, outputs: Any, *__: Any) -> None:
        self.losses.append(outputs["loss"].item())
        self.steps += 1
        first = self.team.rank == 0  # it alone keeps the clock and checks on dev
        self.progress, diverged = self.team.highest(
            min(self._measure_progress(), 1.0) * first, not math.isfinite(self.losses[-1])
        )
        if diverged:
            raise Diverged
        if (
            self.steps == self.resumed_steps + 5
            or time.monotonic() - self.reported > SECONDS_BETWEEN_REPORTS
        ):
            self._report_progress()
            return_freed_memory()
        if self.progress >= self.checks[0]:
            self.checks = [check for check in self.checks if check > self.progress]
            if self.dev and first:
                self._check(trainer)
        trainer.should_stop = not self.checks

    def _measure_progress(self) -> float:
        if self.budget is None:
            return self.steps / self.planned_steps
        reserve = self.budget.fixed_seconds + self.budget.dev_passes * self.check_seconds
        span = self.budget.deadline - reserve - self.started
        share = (time.monotonic() - self.started) / span if span > 0 else 1.0
        return self.resumed_at + (1 - self.resumed_at) * share

    def _report_progress(self) -> None:
        self.reported = now = time.monotonic()
        if self.budget:
            left = max(self.budget.deadline - now, 0)
        else:
            left = (now - self.started) * (1 - self.progress) / (self.progress - self.resumed_at)
        self.report(
            f"{self.progress:4.0%}  epoch {self.steps / self.steps_per_epoch:.1f}  "
            f"loss {sum(self.losses) / len(self.losses):.3f}  "
            f"{left // 60:.0f}:{int(left % 60):02} left"
        )
        self.losses.clear()

    def _check(self, trainer: Trainer) -> None:
        network, weights = self.learner.network, self.learner.trained_weights()
        self._score(trainer, weights, "")
        if self.progress >= AVERAGED_FROM:
            self.to_average.append(weights)
        if not self.checks and len(self.to_average) > 1:
            mean = {n: torch.stack([c[n] for c in self.to_average]).mean(dim=0) for n in weights}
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
