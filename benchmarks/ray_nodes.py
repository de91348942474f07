"""A real Ray head and two worker nodes, all on loopback."""

import os
import signal
from contextlib import contextmanager, suppress

import psutil

from gistline_service.batch.connection import on_loopback

MEMORY = 100 * 2**20


@contextmanager
def three_nodes():
    with on_loopback():
        from ray.cluster_utils import Cluster

        cluster = Cluster()
        try:
            cluster.add_node(num_cpus=0, include_dashboard=False, object_store_memory=MEMORY)
            workers = [cluster.add_node(num_cpus=1, object_store_memory=MEMORY) for _ in range(2)]
        except BaseException:
            cluster.shutdown()
            raise
    try:
        yield cluster.address, workers
    finally:
        cluster.shutdown()


def processes_of(node):
    raylet = psutil.Process(node.all_processes["raylet"][0].process.pid)
    return [raylet, *raylet.children(recursive=True)]


def kill(node):
    for process in processes_of(node):
        with suppress(ProcessLookupError):
            os.kill(process.pid, signal.SIGKILL)
