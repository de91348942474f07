"""Runs the commands of the README and docs/, and holds the docs to the product."""

import argparse
import os
import re
import shlex
import shutil
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest

from benchmarks.pages import page_of
from benchmarks.run import PARTS
from examples.local_service import local_service
from gistline.cli import parser
from gistline_training.configs import read_config
from gistline_training.origins import ENGLISH_ENCODER
from tests.support import ROOT, copy_checkout

README = (ROOT / "README.md").read_text(encoding="utf-8")
# The pages' commands use the README's models, and the registry's need training's second version.
PAGES = sorted(ROOT.glob("docs/*.md"), key=lambda page: (page.stem != "training", page))
MANUAL = README + "".join(page.read_text(encoding="utf-8") for page in PAGES)


def blocks(language, text=README):
    return re.findall(rf"```{language}\n(.*?)```", text, flags=re.DOTALL)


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


def test_every_example_runs_and_prints_what_the_manual_shows(tmp_path, tiny_encoder):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    # A folder of the encoder's name stands in for the download, so that training takes seconds.
    shutil.copytree(tiny_encoder, tmp_path / ENGLISH_ENCODER)
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    settings = {"PATH": path, "BENTOML_HOME": str(tmp_path / "home"), "NO_PROXY": "127.0.0.1"}
    here = {"cwd": tmp_path, "env": os.environ | settings}

    commands = "".join(blocks("console", MANUAL)).replace("\\\n", "")
    steps = re.split(r"^\$ ", commands, flags=re.MULTILINE)
    assert len(steps) > 30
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
            assert printed.strip() or " > " in command
            assert '"error"' not in printed
            assert not shown or without_figures(printed) == without_figures(shown)
    for program in blocks("python"):
        subprocess.run([sys.executable, "-c", program], check=True, **here)


@pytest.mark.parametrize("page", [ROOT / "README.md", *PAGES], ids=str)
def test_links_lead_somewhere(page):
    for target in re.findall(r"\]\(([^)#]+)", page.read_text(encoding="utf-8")):
        assert (page.parent / target).exists(), target


def flags_of(command):
    for action in command._actions:
        yield from action.option_strings
        if isinstance(action, argparse._SubParsersAction):
            yield from (flag for inner in action.choices.values() for flag in flags_of(inner))


def test_the_manual_names_every_flag_and_no_other():
    of_other_programs = {"--only", "--head", "--disable-usage-stats"}
    named = set(re.findall(r"(?<![\w-])--[a-z][a-z-]+", MANUAL)) - of_other_programs
    assert named | {"--help", "--version", "-h"} == set(flags_of(parser()))


def test_its_configs_are_valid(tmp_path):
    configs = blocks("yaml", MANUAL)
    assert configs
    for text in configs:
        (tmp_path / "config.yaml").write_text(text)
        assert read_config("summarizer", file=tmp_path / "config.yaml") != read_config("summarizer")


def test_the_benchmarks_have_the_parts_that_it_names_and_it_has_their_tables():
    usage = subprocess.check_output([sys.executable, "-m", "benchmarks.run", "-h"], cwd=ROOT)
    assert all(part.encode() in usage for part in re.findall(r"--only ([a-z-]+)", MANUAL))
    for name in (name for sections in PARTS.values() for name in sections):
        assert f"<!-- {name} -->\n<!-- end -->" not in page_of(name).read_text(encoding="utf-8")
