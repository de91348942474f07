"""Runs the README's commands, and holds the docs to the product."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest

from examples.local_service import local_service
from gistline_training.origins import ENGLISH_ENCODER
from tests.support import ROOT, copy_checkout

README = (ROOT / "README.md").read_text(encoding="utf-8")


def blocks(language):
    return re.findall(rf"```{language}\n(.*?)```", README, flags=re.DOTALL)


def without_figures(text):
    """Confidences can differ a little between CPUs."""
    return re.sub(r"\b[01]\.\d+", "", text).split()


@pytest.mark.slow
def test_make_demo_sets_up_a_fresh_clone_and_prints_what_the_readme_shows(tmp_path):
    assert re.findall(r"^make \w+", blocks("sh")[0], re.MULTILINE) == ["make demo", "make test"]
    command = ["make", "demo", f"PYTHON={sys.executable}", "VENV=.venv"]
    printed = subprocess.check_output(command, cwd=copy_checkout(tmp_path), text=True)
    answers = [without_figures(line) for line in printed.splitlines() if "->" in line]
    shown = [without_figures(line) for line in blocks("text")[0].splitlines() if "->" in line]
    assert len(answers) == 4
    assert shown
    assert all(line in answers for line in shown)


def test_every_example_runs_and_prints_what_the_readme_shows(tmp_path, tiny_encoder):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    # A folder of the encoder's name stands in for the download, so that training takes seconds.
    shutil.copytree(tiny_encoder, tmp_path / ENGLISH_ENCODER)
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    settings = {"PATH": path, "BENTOML_HOME": str(tmp_path / "home"), "NO_PROXY": "127.0.0.1"}
    here = {"cwd": tmp_path, "env": os.environ | settings}

    steps = re.split(r"^\$ ", "".join(blocks("console")).replace("\\\n", ""), flags=re.MULTILINE)
    assert len(steps) > 8
    url = ""
    with ExitStack() as running:
        for step in steps[1:]:
            command, _, shown = step.partition("\n")
            if command.startswith("gistline serve"):
                words = shlex.split(command.removesuffix("&"))
                url = running.enter_context(local_service(words, **here)).url
                continue
            command = command.replace("http://127.0.0.1:3000", url)
            printed = subprocess.check_output(command, shell=True, text=True, **here)
            assert printed.strip()
            assert '"error"' not in printed
            assert not shown or without_figures(printed) == without_figures(shown)
    for program in blocks("python"):
        subprocess.run([sys.executable, "-c", program], check=True, **here)


@pytest.mark.parametrize("page", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=str)
def test_links_lead_somewhere(page):
    for target in re.findall(r"\]\(([^)#]+)", page.read_text(encoding="utf-8")):
        assert (page.parent / target).exists(), target
