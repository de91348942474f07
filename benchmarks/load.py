"""Puts a service under load from another process, with wrk."""

import json
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

SCRIPT = Path(__file__).with_name("requests.lua")
NUMBER = "@@"  # in a text, becomes the request's own number


class Load(NamedTuple):
    seconds: float
    median_ms: float
    p99_ms: float
    lost: int  # connections that failed or timed out
    statuses: dict[int, int]

    @property
    def rate(self) -> float:
        return self.statuses.get(200, 0) / self.seconds

    @property
    def failed(self) -> int:
        return self.lost + sum(self.statuses.values()) - self.statuses.get(200, 0)


def load(url: str, texts: Sequence[str], clients: int, seconds: int, first: int = 0) -> Load:
    """Each client sends one text, and the next as soon as it has the reply."""
    with tempfile.NamedTemporaryFile("w") as bodies:
        bodies.writelines(json.dumps({"texts": [text]}) + "\n" for text in texts)
        bodies.flush()
        options = ["-t1", f"-c{clients}", f"-d{seconds}s", "--timeout=30s", f"-s{SCRIPT}"]
        command = ["wrk", *options, url, "--", bodies.name, str(first)]
        printed = subprocess.check_output(command, text=True)
    lines = [line.split("\t") for line in printed.splitlines()]
    [(duration, median, p99, lost)] = [map(int, line[1:]) for line in lines if line[0] == "figures"]
    statuses = {int(line[1]): int(line[2]) for line in lines if line[0] == "status"}
    return Load(duration / 1e6, median / 1e3, p99 / 1e3, lost, statuses)
