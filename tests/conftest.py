import os
import shutil
import tempfile
from datetime import timedelta

# Before BentoML is imported, so that no test touches the developer's own store.
os.environ["BENTOML_HOME"] = HOME = tempfile.mkdtemp(prefix="gistline-tests-")
os.environ["BENTOML_DO_NOT_TRACK"] = "true"
os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
os.environ["OMP_NUM_THREADS"] = "1"  # the models are tiny, and tests run side by side
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"

import pytest
import yaml
from hypothesis import settings

import gistline
from gistline_models.manifest import read_manifest
from tests.support import HEADLINES, TICKETS, folder_of, write_tiny_encoder

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_collection_modifyitems(items):
    """The longest files go first, so that no worker is left with one at the end."""
    longest = ("test_manual", "test_install", "test_presets", "test_resuming", "test_ray")
    items.sort(key=lambda item: item.path.stem not in longest)


def pytest_unconfigure():
    shutil.rmtree(HOME)


@pytest.fixture(scope="session")
def tiny_encoder(tmp_path_factory):
    return write_tiny_encoder(tmp_path_factory.mktemp("encoder"))


@pytest.fixture(scope="session")
def tiny_config(tiny_encoder):
    """A config for either task that can learn the example files by heart in seconds."""
    file = tiny_encoder / "tiny.yaml"
    fields = {
        "encoder": {"pretrained": str(tiny_encoder), "window": 64, "dropout": 0},
        "training": {"min_steps": 250, "encoder_rate": 3e-3, "head_rate": 1e-2},
    }
    file.write_text(yaml.safe_dump(fields))
    return file


@pytest.fixture(scope="session")
def news(tiny_config):
    return gistline.train("summarizer", HEADLINES, name="news", dev=HEADLINES, config=tiny_config)


@pytest.fixture(scope="session")
def desk(tiny_config):
    return gistline.train("classifier", TICKETS, name="desk", dev=TICKETS, config=tiny_config)


@pytest.fixture(scope="session")
def summarizer():
    return gistline.load("starter-summarizer")


@pytest.fixture(scope="session")
def classifier():
    return gistline.load("starter-classifier")


@pytest.fixture
def variant(desk, tmp_path):
    """Makes a folder that holds the trained classifier under another tag."""

    def make(name, version, days_later=0):
        folder = shutil.copytree(folder_of(desk), tmp_path / version)
        manifest = read_manifest(folder)
        created = manifest.created + timedelta(days=days_later)
        changes = {"name": name, "version": version, "created": created}
        manifest.model_copy(update=changes).write(folder)
        return folder

    return make
