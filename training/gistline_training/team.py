"""The processes that train one network together, through Lightning's DDP.

The process that the user started is the first of its node. It starts the others itself, since
Lightning would run the user's whole program again, reading, exporting and storing included.
"""

import os
import pickle
import socket
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from datetime import timedelta
from pathlib import Path
from typing import Any, Self
from unittest import mock

import torch
from lightning_fabric.plugins.environments.lightning import LightningEnvironment
from pytorch_lightning.strategies import DDPStrategy
from torch import distributed

from gistline_models.batching import usable_cores
from gistline_models.errors import GistlineError

PATIENCE = timedelta(minutes=30)
NODE_VARIABLES = ("MASTER_ADDR", "MASTER_PORT", "NODE_RANK")


@dataclass(frozen=True)
class Team:
    devices: int = 1  # on each node
    nodes: int = 1
    node: int = 0
    device: int = 0
    meeting_place: str = "env://"

    @classmethod
    def of(cls, devices: int, nodes: int) -> Self:
        if min(devices, nodes) < 1:
            raise GistlineError("devices and nodes must each be at least 1.")
        gpus = torch.cuda.device_count()
        if devices > (most := gpus or max(usable_cores(), 2)):
            raise GistlineError(
                f"devices can be at most {most}, for the {'GPUs' if gpus else 'cores'} here."
            )
        if nodes == 1:
            return cls(devices)
        node = os.getenv("NODE_RANK", "")
        if not (all(map(os.getenv, NODE_VARIABLES)) and node.isdecimal() and int(node) < nodes):
            raise GistlineError(
                "Run the same command on each node, with MASTER_ADDR and MASTER_PORT set to an "
                f"address of the first, and NODE_RANK from 0 to {nodes - 1}."
            )
        return cls(devices, nodes, int(node))

    @property
    def size(self) -> int:
        return self.devices * self.nodes

    @property
    def rank(self) -> int:
        return self.node * self.devices + self.device

    def trainer_options(self) -> dict[str, Any]:
        options = {"devices": self.devices, "num_nodes": self.nodes}
        if self.size == 1:  # or Lightning would take a SLURM job's other tasks for a team
            return options | {"plugins": [LightningEnvironment()]}
        return options | {"strategy": DDPStrategy(cluster_environment=_Started(self))}

    def highest(self, *values: float) -> list[float]:
        """Of each value, among the processes."""
        if self.size == 1:
            return list(values)
        tensor = torch.tensor(values, dtype=torch.float64)
        distributed.all_reduce(tensor, distributed.ReduceOp.MAX)
        return tensor.tolist()

    def firsts(self, value: Any) -> Any:
        """What the first process has."""
        values = [value]
        if self.size > 1:
            distributed.broadcast_object_list(values, device=torch.device("cpu"))
        return values[0]

    @contextmanager
    def gathered(self, work: tuple[Any, ...]) -> Iterator[Self]:
        """A node's first process starts its helpers, and hands each `work`. Then all meet."""
        if self.size == 1:
            yield self
            return
        with ExitStack() as stack:
            team = self
            if self.device == 0:
                if self.nodes == 1:  # torch's own meeting place listens on every interface
                    folder = stack.enter_context(tempfile.TemporaryDirectory())
                    team = replace(self, meeting_place=Path(folder, "meeting").as_uri())
                    names = ("GLOO_SOCKET_IFNAME", "NCCL_SOCKET_IFNAME")
                    loopback = dict.fromkeys(names, socket.if_indextoname(1))
                    stack.enter_context(mock.patch.dict(os.environ, loopback))
                team._start_helpers(stack, work)
            try:
                backend = "cpu:gloo,cuda:nccl" if torch.cuda.is_available() else "gloo"
                distributed.init_process_group(
                    backend, team.meeting_place, PATIENCE, team.size, team.rank
                )
                stack.callback(distributed.destroy_process_group)
                yield team
            except RuntimeError as error:
                if not (isinstance(error, distributed.DistError) or "gloo" in str(error).lower()):
                    raise
                raise GistlineError(
                    f"A training process was lost: {str(error).splitlines()[0]}\n"
                    "The same command goes on from the last checkpoint."
                ) from None

    def _start_helpers(self, stack: ExitStack, work: tuple[Any, ...]) -> None:
        command = [sys.executable, "-P", "-m", "gistline_training.helper"]
        pipes: Any = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        helpers = []
        for _ in range(1, self.devices):
            # In a process group of its own, so that Ctrl-C reaches only the first process.
            helpers.append(
                stack.enter_context(subprocess.Popen(command, start_new_session=True, **pipes))
            )
            stack.callback(helpers[-1].kill)
        for device, helper in enumerate(helpers, start=1):
            assert helper.stdin and helper.stdout
            pickle.dump((replace(self, device=device), *work), helper.stdin)
            helper.stdin.flush()
            if not helper.stdout.readline():
                raise GistlineError("A training process could not start.")


class _Started(LightningEnvironment):
    """Tells Lightning that the processes run already."""

    def __init__(self, team: Team) -> None:
        super().__init__()
        self._team = team

    @property
    def creates_processes_externally(self) -> bool:
        return True

    def local_rank(self) -> int:
        return self._team.device

    def node_rank(self) -> int:
        return self._team.node
