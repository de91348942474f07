"""Starts a real service on a free loopback port, and stops it afterwards."""

import json
import socket
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import IO, Any

SERVE = (sys.executable, "-m", "gistline", "serve")
STARTUP_SECONDS = 90
_DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


@dataclass(frozen=True)
class LocalService:
    url: str
    process: subprocess.Popen[bytes]
    log_file: IO[bytes]

    def post(self, path: str, **body: object) -> Any:
        headers = {"Content-Type": "application/json"}
        request = urllib.request.Request(self.url + path, json.dumps(body).encode(), headers)
        with _DIRECT.open(request) as reply:
            return json.load(reply)

    def get(self, path: str) -> str:
        with _DIRECT.open(self.url + path, timeout=30) as reply:
            return reply.read().decode()

    def is_ready(self) -> bool:
        try:
            return bool(self.get("/readyz"))
        except OSError:
            return False

    def log(self) -> str:
        self.log_file.seek(0)
        return self.log_file.read().decode()


@contextmanager
def local_service(command: Sequence[Any] = SERVE, **process_options: Any) -> Iterator[LocalService]:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with tempfile.TemporaryFile("a+b") as log:
        process = subprocess.Popen(
            [*command, "--port", str(port)], stdout=log, stderr=log, **process_options
        )
        service = LocalService(f"http://127.0.0.1:{port}", process, log)
        try:
            deadline = time.monotonic() + STARTUP_SECONDS
            while not service.is_ready():
                if process.poll() is not None or time.monotonic() > deadline:
                    raise RuntimeError(f"The service did not start:\n{service.log()}")
                time.sleep(0.2)
            yield service
        finally:
            process.terminate()
            process.wait()
