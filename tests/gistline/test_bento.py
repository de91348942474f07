import json
import os
import shutil
import subprocess
import sys
import tarfile
import tomllib
import venv
from importlib.metadata import version
from pathlib import Path

import bentoml
import psutil
import pytest

import gistline
from examples.local_service import local_service
from gistline.deployment import BENTOML
from tests.support import NEWS_TEXTS, ROOT, as_json, client_of, copy_checkout, folder_of, run

REQUIREMENTS = "env/python/requirements.txt"


def files_in(tag):
    source = Path(bentoml.get(tag).path) / "src"
    return {str(file.relative_to(source)) for file in source.rglob("*") if file.is_file()}


def test_bentoml_builds_the_checkout_and_serves_its_own_copy_on_loopback(tmp_path, summarizer):
    checkout = copy_checkout(tmp_path / "checkout")
    (checkout / ".env").write_text("SECRET=1")
    front = checkout / "service" / "gistline_service" / "web" / "front.py"
    front.write_text(front.read_text().replace("No such path", "The Bento's own words"))
    subprocess.run([*BENTOML, "build", "--version", "checkout"], cwd=checkout, check=True)
    shutil.rmtree(checkout)

    packed = files_in("gistline:checkout")
    assert not [name for name in packed if name.startswith((".env", "training", "tests"))]
    with local_service([*BENTOML, "serve", "gistline:checkout"], cwd=tmp_path) as service:
        reply = service.post("/v1/summarize", texts=NEWS_TEXTS[:1])
        sockets = psutil.Process(service.process.pid).net_connections()
        assert "own words" in bentoml.SyncHTTPClient(service.url).client.get("/nowhere").text
    assert reply["results"] == as_json(summarizer.summarize(NEWS_TEXTS[:1]))
    assert {socket.laddr.ip for socket in sockets} == {"127.0.0.1"}


@pytest.fixture(scope="module")
def bento(news, desk, tmp_path_factory):
    """Of a folder and an alias, which both change after the build."""
    folder = shutil.copytree(folder_of(news), tmp_path_factory.mktemp("bento") / "folder")
    gistline.promote(desk, "packed")
    tag = run("build", "--classifier", "desk@packed", "--summarizer", folder).stdout.strip()
    gistline.unalias("desk", "packed")
    shutil.rmtree(folder)
    return tag


def test_a_built_bento_holds_exact_versions_and_only_what_serving_needs(bento, news, desk):
    unneeded = ("/starter/", "safetensors", "/networks/", "/upkeep/", "/batch/", "training")
    assert not [name for name in files_in(bento) if any(part in name for part in unneeded)]
    assert sorted(bentoml.get(bento).info.labels.values()) == [desk, news]
    listed = Path(bentoml.get(bento).path_of(REQUIREMENTS)).read_text().splitlines()
    pins = dict(line.partition(";")[0].strip().split("==") for line in listed if line)
    assert all(version(name) == pinned for name, pinned in pins.items())
    assert {"onnxruntime", "uvicorn"} <= set(pins)
    assert not {"torch", "transformers", "rouge-score"} & set(pins)

    with local_service([*BENTOML, "serve", bento]) as service, client_of(service) as client:
        assert service.post("/v1/classify", texts=["a"], model="desk")["model"] == desk
        assert client.get("/v1/models", headers={"Host": "example.com"}).status_code == 403


@pytest.mark.slow
def test_a_bento_serves_offline_from_an_empty_store_and_its_own_requirements(
    bento, news, desk, tmp_path
):
    no_network = ["unshare", "--map-root-user", "--net"]
    if not shutil.which("unshare") or subprocess.run([*no_network, "true"]).returncode:
        pytest.skip("needs Linux's network namespaces")
    archive = bentoml.export_bento(bento, str(tmp_path / "bento.tar"))
    with tarfile.open(archive) as tar:
        (tmp_path / "needs.txt").write_bytes(tar.extractfile(f"./{REQUIREMENTS}").read())
    venv.create(tmp_path / "venv")
    python = tmp_path / "venv" / "bin" / "python"
    pip = [sys.executable, "-m", "pip", "--python", python, "install", "--no-compile", "--no-deps"]
    subprocess.run([*pip, "-r", tmp_path / "needs.txt"], check=True)

    elsewhere = os.environ | {"BENTOML_HOME": str(tmp_path / "home")}
    theirs = python.with_name("bentoml")
    subprocess.run([*no_network, theirs, "import", archive], env=elsewhere, check=True)
    asking = [sys.executable, "-m", "tests.gistline.offline", theirs, "serve", bento]
    printed = subprocess.check_output([*no_network, *asking], env=elsewhere, cwd=ROOT)
    assert json.loads(printed) == [
        {"model": tag, "results": as_json(gistline.load(tag).answer(["My parcel is late"]))}
        for tag in (news, desk)
    ]


def test_a_bento_needs_only_what_the_base_install_has():
    base = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    bento = (ROOT / "service" / "gistline_service" / "requirements.txt").read_text().splitlines()
    assert bento == base[: len(bento)]
    assert not [name for name in base if name.startswith(("torch", "pytorch", "transformers"))]
