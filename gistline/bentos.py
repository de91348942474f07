"""Packs the service, its models and its exact requirements as a Bento."""

import shutil
import subprocess
from importlib.metadata import distribution
from pathlib import Path
from tempfile import TemporaryDirectory

import yaml
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

import gistline_models
import gistline_service
from gistline.deployment import BENTOML, PACKAGE, SERVICE, bentoml_environment, model_arguments
from gistline_models.errors import GistlineError
from gistline_models.loading import load_folder
from gistline_models.manifest import files_to_answer
from gistline_service import registry

NOT_FOR_SERVING = ("__pycache__", "networks", "starter", "upkeep", "batch")


def build(*, summarizer: registry.Models = None, classifier: registry.Models = None) -> str:
    """Stores a Bento pinned to these models, by default both starters, and gives its tag."""
    chosen = {entry.manifest.tag: entry for entry in registry.choose(summarizer, classifier)}
    with TemporaryDirectory() as scratch:
        context = Path(scratch)
        _copy_code(context)
        bundled, labels = [], {}
        for number, entry in enumerate(chosen.values(), start=1):
            folder = f"./bundled/{number}"
            _copy_model(entry, context / folder)
            bundled.append((entry.task, folder))
            labels[f"{entry.task}-{number}"] = entry.manifest.tag
        (context / "requirements.txt").write_text("\n".join(_exact_requirements()), "utf-8")
        bentofile = {
            "service": SERVICE,
            "labels": labels,
            "python": {"requirements_txt": "requirements.txt", "lock_packages": False},
        }
        (context / "bentofile.yaml").write_text(yaml.safe_dump(bentofile), encoding="utf-8")
        built = subprocess.run(
            [*BENTOML, "build", "--output=tag", *model_arguments(bundled)],
            capture_output=True,
            text=True,
            cwd=context,
            env=bentoml_environment(),
        )
    if built.returncode:
        raise GistlineError(f"BentoML could not build: {built.stderr.strip().splitlines()[-1]}")
    return built.stdout.rpartition("__tag__:")[2].strip()


def _copy_model(entry: registry.Entry, target: Path) -> None:
    """A copy, since a model that a Bento only names is exported with its training weights."""
    load_folder(entry.folder)
    target.mkdir(parents=True)
    for file in files_to_answer(entry.folder, entry.manifest):
        shutil.copyfile(file, target / file.name)


def _copy_code(context: Path) -> None:
    """Lays out what serving needs as the checkout has it, wherever it is installed."""
    (context / "gistline").mkdir()
    for name in ("__init__.py", "bento.py"):
        shutil.copy(PACKAGE / name, context / "gistline")
    unneeded = shutil.ignore_patterns(*NOT_FOR_SERVING)
    for layer, package in (("models", gistline_models), ("service", gistline_service)):
        shutil.copytree(package.__path__[0], context / layer / package.__name__, ignore=unneeded)


def _exact_requirements() -> list[str]:
    """All that serving needs, at the versions installed here. It takes no network."""
    listed = Path(gistline_service.__path__[0], "requirements.txt").read_text("utf-8")
    waiting = [(line, "") for line in listed.splitlines()]
    pins: dict[str, str] = {}
    seen = set()
    while waiting:
        line, extra = waiting.pop()
        needed = Requirement(line)
        if needed.marker and not needed.marker.evaluate({"extra": extra}):
            continue
        name, installed = canonicalize_name(needed.name), distribution(needed.name)
        pin = f"{name}=={installed.version}"
        if needed.marker and "extra" not in str(needed.marker):  # the image may be another system
            pins.setdefault(name, f"{pin}; {needed.marker}")
        else:
            pins[name] = pin
        for part in {"", *needed.extras}:
            if (name, part) not in seen:
                seen.add((name, part))
                waiting += [(line, part) for line in installed.requires or ()]
    return sorted(pins.values())
