"""Starts Ray on this machine, or connects to a cluster."""

import logging
import os
import socket
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from typing import Any
from unittest import mock
from urllib.parse import urlsplit

import psutil

from gistline_models.batching import usable_cores
from gistline_models.errors import GistlineError
from gistline_models.extras import require_extra
from gistline_service.web.access import is_loopback

CONNECT_SECONDS = 10


@contextmanager
def on_loopback() -> Iterator[None]:
    """For starting Ray on this machine, so that it neither listens nor calls beyond it."""
    # Despite its name, this one keeps every Ray process on loopback, on Linux too.
    settings = {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0", "RAY_USAGE_STATS_ENABLED": "0"}
    with (
        mock.patch.dict(os.environ, settings),
        mock.patch("ray._private.ray_constants.ENABLE_RAY_CLUSTER", False),
        # Even with the dashboard and usage reports off, this process asks cloud metadata servers.
        mock.patch("ray._private.node.Node.start_api_server"),
    ):
        yield


def check_ray(address: str) -> None:
    require_extra("ray", ["ray", "pandas"], "--ray")
    if "://" in address:
        raise GistlineError(
            "Ray Data cannot run through a ray:// client. Give the head's HOST:PORT."
        )


@contextmanager
def connected(address: str) -> Iterator[Any]:
    """Gives the `ray` module."""
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    # Ray's core prints an error for every Ray Data actor. Real failures come as exceptions.
    os.environ.setdefault("RAY_BACKEND_LOG_LEVEL", "fatal")
    import ray
    import ray.data

    if ray.is_initialized():  # by the caller, whose connection it is to keep
        yield ray
        return
    options: dict[str, Any] = {"logging_level": logging.ERROR, "log_to_driver": False}
    if address == "local":
        options |= {"num_cpus": usable_cores(), "num_gpus": 0, "include_dashboard": False}
    try:
        with on_loopback() if _is_on_loopback(address) else nullcontext():
            ray.init(address, **options)
    except (OSError, ValueError, RuntimeError, ray.exceptions.RayError) as error:
        raise GistlineError(f"Cannot reach Ray at {address}: {error}") from None
    try:
        yield ray
    finally:
        ray.shutdown()


def _is_on_loopback(address: str) -> bool:
    """Ray takes 127.0.0.1 for this machine's outer address, where such a head does not listen."""
    if address in ("local", "auto"):
        return address == "local"
    head = urlsplit(f"//{address}")
    if head.port is None:
        raise ValueError("give HOST:PORT, auto or local.")
    # Ray itself would retry for many minutes.
    with socket.create_connection((head.hostname, head.port), CONNECT_SECONDS) as line:
        if not is_loopback(line.getpeername()[0]):
            return False
    with suppress(psutil.AccessDenied):
        listening = [c.laddr for c in psutil.net_connections() if c.status == psutil.CONN_LISTEN]
        return all(is_loopback(at[0]) for at in listening if at and at[1] == head.port)
    return False
