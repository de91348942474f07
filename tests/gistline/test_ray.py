"""Batch jobs on a real Ray."""

import socket

import psutil
import pytest

import gistline
from benchmarks.ray_nodes import kill, processes_of, three_nodes
from gistline_service.web.access import is_loopback
from tests.support import journal_size, run, started, varied_texts, wait_for, write_rows


def listening(processes):
    found = [c for process in processes if process.is_running() for c in process.net_connections()]
    return {c.laddr.ip for c in found if c.status == psutil.CONN_LISTEN}


def test_a_folder_gets_a_local_runs_rows_though_a_node_is_killed(news, tmp_path):
    texts = [f"{number} {text}" for number, text in enumerate(varied_texts(2400))]
    (folder := tmp_path / "in").mkdir()
    write_rows(folder / "a.jsonl", [{"text": text} for text in texts[:1200]] + [{"text": [1]}])
    (folder / "b.txt").write_text("\n".join(texts[1200:]))
    # Alternatives make the chunks small, so that there are many.
    gistline.batch(news, folder, tmp_path / "local.jsonl", alternatives=2)

    with three_nodes() as (address, workers):
        output = tmp_path / "ray.jsonl"
        with started("batch", news, folder, output, "--alternatives=2", "--ray", address) as job:

            def working(node):
                return any("MapWorker" in " ".join(p.cmdline()) for p in processes_of(node))

            wait_for(lambda: job.poll() is not None or journal_size(output), seconds=180)
            victim = next(filter(working, workers))
            everything = [psutil.Process(job.pid), *psutil.Process().children(recursive=True)]
            assert all(map(is_loopback, listening(everything)))
            kill(victim)
            assert not output.exists()
            counts, errors = job.communicate(timeout=300)
    assert (job.returncode, counts[:10]) == (0, "2,401 rows"), errors
    assert output.read_bytes() == (tmp_path / "local.jsonl").read_bytes()
    assert len(output.read_bytes().splitlines()) == 2401


def test_ray_local_stays_on_loopback_and_starts_no_reporter(desk, tmp_path):
    source = write_rows(tmp_path / "in.jsonl", [{"text": text} for text in varied_texts(50)])
    gistline.batch(desk, source, tmp_path / "local.csv")
    with started("batch", desk, source, tmp_path / "ray.csv", "--ray", "local") as job:
        assert any("Ray actors" in line for line in job.stderr)
        family = psutil.Process(job.pid).children(recursive=True)
        [head] = [process for process in family if process.name() == "gcs_server"]
        assert head.environ()["RAY_USAGE_STATS_ENABLED"] == "0"
        assert not [p for p in family if any(word.endswith("dashboard.py") for word in p.cmdline())]
        assert (addresses := listening(family)) and all(map(is_loopback, addresses))
        assert job.wait(300) == 0
    assert (tmp_path / "ray.csv").read_bytes() == (tmp_path / "local.csv").read_bytes()


@pytest.mark.parametrize("form", ["127.0.0.1:{}", "ray://127.0.0.1:{}", "cluster"])
def test_a_cluster_that_cannot_be_used_is_named_and_leaves_nothing(desk, tmp_path, form):
    source = write_rows(tmp_path / "in.jsonl", [{"text": "a"}])
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = form.format(closed.getsockname()[1])
        done = run("batch", desk, source, tmp_path / "out.csv", "--ray", address, timeout=120)
    assert (done.returncode, "Ray" in done.stderr, "Traceback" in done.stderr) == (1, True, False)
    assert list(tmp_path.iterdir()) == [source]
