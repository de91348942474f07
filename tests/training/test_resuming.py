"""Training that is interrupted, and training on several processes."""

import os
import shlex
import signal
import socket

import psutil
import pytest
import yaml
from safetensors.torch import load_file

import gistline
from gistline_training import resuming
from gistline_training.learner import Learner
from tests.support import HEADLINES, TICKETS, folder_of, run, started, wait_for


@pytest.fixture
def short_config(tiny_config, tmp_path):
    """With dropout, so that the state of chance matters."""
    fields = yaml.safe_load(tiny_config.read_text())
    fields["encoder"]["dropout"], fields["training"]["min_steps"] = 0.1, 60
    (file := tmp_path / "short.yaml").write_text(yaml.safe_dump(fields))
    return file


def tags_of(name):
    return [model["model"] for model in gistline.list_models() if model["name"] == name]


@pytest.mark.parametrize(
    ("task", "file", "stops"), [("summarizer", HEADLINES, [37]), ("classifier", TICKETS, [20, 90])]
)
def test_a_resumed_run_gives_an_unbroken_runs_model(short_config, monkeypatch, task, file, stops):
    """The classifier's second stop falls in its student's training."""
    name, steps, step = f"resumed-{task}", [], Learner.training_step
    options = {"name": name, "config": short_config, "dev": file}

    def counted(learner, batch):
        steps.append(None)
        if len(steps) in stops:
            os.kill(os.getpid(), signal.SIGINT)
        return step(learner, batch)

    monkeypatch.setattr(Learner, "training_step", counted)
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    for _ in stops:
        with pytest.raises(KeyboardInterrupt):
            gistline.train(task, file, **options)
    signal.signal(signal.SIGINT, handler)
    assert tags_of(name) == []
    with pytest.raises(gistline.GistlineError, match="have changed since the checkpoint: seed"):
        gistline.train(task, file, resume=True, seed=1, **options)
    resumed, taken = gistline.train(task, file, resume=True, **options), len(steps)
    with pytest.raises(gistline.GistlineError, match="no unfinished run"):
        gistline.train(task, file, resume=True, **options)
    unbroken = gistline.train(task, file, **options)
    assert len(steps) == 2 * taken
    assert gistline.show_model(resumed)["checksums"] == gistline.show_model(unbroken)["checksums"]


def test_a_checkpoint_is_saved_now_and_then(short_config, monkeypatch, caplog):
    caplog.set_level("INFO", "gistline")
    options, step = {"name": "crashed", "config": short_config}, Learner.training_step

    def crashing(learner, batch):
        if learner.global_step == 8:
            raise MemoryError
        return step(learner, batch)

    with monkeypatch.context() as patched, pytest.raises(MemoryError):
        patched.setattr(resuming, "SECONDS_BETWEEN_CHECKPOINTS", 0)
        patched.setattr(Learner, "training_step", crashing)
        gistline.train("classifier", TICKETS, **options)
    gistline.train("classifier", TICKETS, **options)
    assert "Resuming from the checkpoint at step 8" in caplog.text


def test_two_processes_stop_together_resume_and_store_one_model(tiny_config, news, tmp_path):
    (file := tmp_path / "rows.csv").write_bytes(original := HEADLINES.read_bytes())
    flags = ["--name", "pair", "--config", tiny_config, "--dev", HEADLINES, "--devices", "2"]
    with started("train", "summarizer", file, *flags) as first:
        assert any(" left" in line for line in first.stderr)
        family = [psutil.Process(first.pid), *psutil.Process(first.pid).children()]
        assert len(family) == 2
        assert {c.laddr.ip for process in family for c in process.net_connections()} == {
            "127.0.0.1"
        }
        first.terminate()
        errors = first.stderr.read()
    assert (first.returncode, "Traceback" in errors, tags_of("pair")) == (143, False, [])
    wait_for(lambda: not family[1].is_running())

    _, *again = shlex.split(errors.splitlines()[-1])
    file.write_bytes(original.replace(b"the", b"a"))
    assert "the data has changed" in run(*again).stderr
    file.write_bytes(original)
    done = run(*again)
    assert "Resuming from the checkpoint" in done.stderr
    assert tags_of("pair") == done.stdout.split()
    shown = gistline.show_model("pair")
    assert (shown["run"]["device"], shown["run"]["steps"]) == ("cpu x2", 250)
    assert shown["scores"]["rouge1"] > gistline.show_model(news)["scores"]["rouge1"] - 10


def test_two_nodes_learn_what_one_process_does_and_only_the_first_stores(tiny_config, tmp_path):
    fields = yaml.safe_load(tiny_config.read_text()) | {"student": None}
    fields["training"] |= {"min_steps": 10, "epochs": 1, "batch_size": 1000}
    (config := tmp_path / "few.yaml").write_text(yaml.safe_dump(fields))
    # With the labels' names, an even number of rows, so that the two halves weigh the same.
    (file := tmp_path / "rows.csv").write_text("".join(TICKETS.read_text().splitlines(True)[:-1]))
    with socket.create_server(("127.0.0.1", 0)) as probe:
        place = {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": str(probe.getsockname()[1])}
    place |= {"GLOO_SOCKET_IFNAME": socket.if_indextoname(1)}
    flags = ["classifier", file, "--name", "nodes", "--config", config, "--dev", file, "--nodes=2"]
    with (
        started("train", *flags, env=os.environ | place | {"NODE_RANK": "0"}) as first,
        started("train", *flags, env=os.environ | place | {"NODE_RANK": "1"}) as second,
    ):
        (tag, errors), (nothing, _) = first.communicate(timeout=300), second.communicate(timeout=60)
    assert (first.returncode, second.returncode, nothing) == (0, 0, ""), errors
    assert tags_of("nodes") == tag.split()

    alone = gistline.train("classifier", file, name="alone", config=config, dev=file)
    before = load_file(tiny_config.with_name("model.safetensors"))
    before = before["encoder.layer.0.intermediate.dense.weight"].flatten()
    moves = []
    for model in ("nodes", alone):
        weights = load_file(folder_of(model) / "weights.safetensors")
        [weight] = [w for name, w in weights.items() if w.shape == (128, 64) and "encoder" in name]
        moves.append(weight.flatten() - before)
    assert (moves[0] - moves[1]).norm() < 0.2 * moves[1].norm()


@pytest.mark.parametrize(
    ("options", "cause"),
    [({"devices": 0}, "at least 1"), ({"devices": 9999}, "at most"), ({"nodes": 2}, "MASTER_ADDR")],
)
def test_an_impossible_team_is_refused(options, cause):
    with pytest.raises(gistline.GistlineError, match=cause):
        gistline.train("classifier", TICKETS, name="never", **options)
