"""Saves a run's state now and then, and when it is told to stop, and takes it up again."""

import signal
import threading
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
from pytorch_lightning import Callback, Trainer

from gistline_models.errors import GistlineError
from gistline_training.checkpoints import Checkpoints
from gistline_training.schedule import Schedule, Weights

SECONDS_BETWEEN_CHECKPOINTS = 60
SIGNALS = (signal.SIGINT, signal.SIGTERM)
SCHEDULE_FACTS = ("steps", "progress", "checks", "check_seconds", "best_score")


class Resuming(Callback):
    """Only the first process saves. The others get what it loads."""

    def __init__(self, schedule: Schedule, checkpoints: Checkpoints | None) -> None:
        self._schedule, self._learner, self._team = schedule, schedule.learner, schedule.team
        self._checkpoints = checkpoints if self._team.rank == 0 else None
        self._groups: dict[str, Weights] = defaultdict(dict)
        self._saved, self.stopped_by = time.monotonic(), 0

    def restore(self) -> None:
        own = self._checkpoints and self._checkpoints.load(self._learner.checkpoint_name)
        if not (found := self._team.firsts(own)):
            return
        tensors, facts = found
        schedule, groups = self._schedule, self._groups
        for key, tensor in tensors.items():
            group, _, name = key.partition("/")
            groups[group][name] = tensor
        shapes = {name: weight.shape for name, weight in groups["weights"].items()}
        if shapes != {name: w.shape for name, w in self._learner.trained_weights().items()}:
            raise GistlineError(
                "The checkpoint does not fit this network, so the encoder or gistline has changed. "
                f"To start afresh, delete {self._checkpoints and self._checkpoints.folder}."
            )
        self._learner.network.load_state_dict(groups.pop("weights"), strict=False)
        vars(schedule).update({name: facts[name] for name in SCHEDULE_FACTS})
        schedule.best_weights = groups.pop("best", None)
        schedule.to_average = [groups.pop(f"average{n}") for n in range(facts["to_average"])]
        self._restore_chance()
        schedule.report(f"Resuming from the checkpoint at step {schedule.steps:,}")

    def _restore_chance(self) -> None:
        if self._team.rank:
            torch.manual_seed(torch.initial_seed() + self._schedule.steps)
        else:
            torch.set_rng_state(self._groups["chance"]["cpu"])

    def on_train_start(self, trainer: Trainer, *_: Any) -> None:
        optimizer = trainer.optimizers[0]
        if self._groups:
            state = {int(key): moments for key, moments in self._groups.items() if key.isdecimal()}
            optimizer.load_state_dict(optimizer.state_dict() | {"state": state})
            self._restore_chance()
            self._groups.clear()
        if threading.current_thread() is threading.main_thread():
            for number in SIGNALS:  # in place of Lightning's, which would stop inside a step
                if signal.getsignal(number) != signal.SIG_IGN:
                    signal.signal(number, lambda number, _: setattr(self, "stopped_by", number))

    def on_train_batch_end(self, trainer: Trainer, *_: Any) -> None:
        [stop] = self._team.highest(self.stopped_by)
        due = time.monotonic() - self._saved > SECONDS_BETWEEN_CHECKPOINTS
        if stop or due or trainer.should_stop:
            self._save(trainer)
        if stop:
            self.stopped_by, trainer.should_stop = int(stop), True

    def _save(self, trainer: Trainer) -> None:
        if not self._checkpoints:
            return
        schedule = self._schedule
        groups = {"weights": self._learner.trained_weights(), "best": schedule.best_weights or {}}
        groups["chance"] = {"cpu": torch.get_rng_state()}
        to_average = schedule.to_average if schedule.checks else []
        if schedule.checks:  # a finished network needs neither
            groups |= {f"average{n}": weights for n, weights in enumerate(to_average)}
            groups |= {str(n): m for n, m in trainer.optimizers[0].state_dict()["state"].items()}
        # The best weights may be among those to average, and a file holds no tensor twice.
        groups["best"] = {name: weight.clone() for name, weight in groups["best"].items()}
        tensors = {
            f"{group}/{name}": tensor.cpu().contiguous()
            for group, members in groups.items()
            for name, tensor in members.items()
        }
        facts = {name: getattr(schedule, name) for name in SCHEDULE_FACTS}
        facts["to_average"] = len(to_average)
        self._checkpoints.save(self._learner.checkpoint_name, tensors, facts)
        self._saved = time.monotonic()

    @contextmanager
    def stopping(self) -> Iterator[None]:
        """Ends as the signal would have. Lightning exits with 0, and `train && ...` would go on."""
        handlers = {number: signal.getsignal(number) for number in SIGNALS}
        try:
            yield
        except SystemExit as stop:  # of a signal that came before the first step
            interrupted = isinstance(stop.__context__, KeyboardInterrupt)
            self.stopped_by = signal.SIGINT if interrupted else signal.SIGTERM
        finally:
            if threading.current_thread() is threading.main_thread():
                for number, handler in handlers.items():
                    signal.signal(number, handler)
        if self.stopped_by == signal.SIGINT:
            raise KeyboardInterrupt
        if self.stopped_by:
            raise SystemExit(128 + self.stopped_by)
