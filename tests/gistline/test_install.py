"""Installs in a fresh environment, and works beside a user's own modules."""

import os
import shlex
import subprocess
import sys
import venv
from functools import partial

import pytest

from examples.local_service import local_service
from tests.support import NEWS_TEXTS, ROOT, TICKETS, copy_checkout

pytestmark = pytest.mark.slow


def wheel_of(checkout):
    pip = [sys.executable, "-m", "pip"]
    subprocess.run([*pip, "wheel", "--no-deps", "."], cwd=checkout, check=True)
    return str(next(checkout.glob("*.whl")))


def git_url_of(checkout):
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.com"]
    for step in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "Copy"]):
        subprocess.run([*git, *step], cwd=checkout, check=True)
    return f"git+{checkout.as_uri()}"


@pytest.mark.parametrize("package", [wheel_of, git_url_of])
def test_it_answers_and_serves_and_with_the_extra_trains(
    package, tmp_path, tiny_config, summarizer
):
    project = tmp_path / "project"
    (project / "training").mkdir(parents=True)
    for own in ("models.py", "service.py", "training/__init__.py"):
        (project / own).write_text("raise SystemExit('imported a module of the user')")
    venv.create(tmp_path / "venv", with_pip=True)
    python, gistline = (tmp_path / "venv" / "bin" / name for name in ("python", "gistline"))
    settings = {
        "BENTOML_HOME": "relative-home",
        "PIP_CONSTRAINT": str(ROOT / "constraints.txt"),
        "PIP_NO_COMPILE": "0",  # pip reads this one backwards
    }
    here = {"cwd": project, "env": os.environ | settings}

    def call(*command, status=0):
        done = subprocess.run(command, capture_output=True, text=True, **here)
        assert done.returncode == status, done.stderr
        return done

    call(python, "-m", "pip", "install", package(copy_checkout(tmp_path / "checkout")))
    expected = summarizer.summarize(NEWS_TEXTS[:1])[0].summary
    assert call(gistline, "summarize", NEWS_TEXTS[0]).stdout == expected + "\n"
    assert "accuracy" in call(gistline, "evaluate", "starter-classifier", TICKETS).stdout
    call(python, "-c", "import gistline; gistline.load('starter-classifier').classify(['a'])")
    bento = call(gistline, "build").stdout.strip()
    absolute = here | {"env": here["env"] | {"BENTOML_HOME": str(project / "relative-home")}}
    with local_service([python.with_name("bentoml"), "serve", bento], **absolute) as service:
        assert service.post("/v1/summarize", texts=[NEWS_TEXTS[0]])["model"] == summarizer.name

    train = [gistline, "train", "classifier", TICKETS, "--name", "desk", "--config", tiny_config]
    install = shlex.split(call(*train, status=1).stderr.splitlines()[-1])
    if package is git_url_of:  # only the command differs, and torch takes a minute to install
        assert "train" in install[-1]
        call(*install, "--dry-run", "--no-deps")
        return
    call(*install)
    tag = call(*train).stdout.strip()
    with local_service([gistline, "serve", "--classifier", "desk"], **here) as service:
        assert service.post("/v1/classify", texts=["a"])["model"] == tag


def test_the_command_for_an_extra_works_in_the_demos_editable_install(tmp_path):
    checkout = copy_checkout(tmp_path / "my checkout")
    venv.create(tmp_path / "venv", with_pip=True)
    python = tmp_path / "venv" / "bin" / "python"
    run = partial(subprocess.run, capture_output=True, text=True, cwd=tmp_path)
    run([python, "-m", "pip", "install", "--no-deps", "-e", checkout], check=True)
    run([python, "-m", "pip", "install", "pydantic"], check=True)
    script = "import gistline_models.extras as e; e.require_extra('train', ['torch'], 'It')"
    install = shlex.split(run([python, "-c", script]).stderr.splitlines()[-1])
    assert install[-2:] == ["-e", f"{checkout}[train]"]
    assert "Would install gistline" in run([*install, "--dry-run", "--no-deps"]).stdout
