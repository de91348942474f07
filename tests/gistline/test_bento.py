import os
import shutil
import subprocess
import tomllib
from pathlib import Path

import bentoml
import psutil

import gistline
from examples.local_service import local_service
from gistline.deployment import BENTOML
from gistline_service import store
from tests.support import NEWS_TEXTS, ROOT, as_json, copy_checkout, folder_of, run


def files_in(tag):
    source = Path(bentoml.get(tag).path) / "src"
    return {str(file.relative_to(source)) for file in source.rglob("*") if file.is_file()}


def test_bentoml_builds_the_checkout_and_serves_its_own_copy_on_loopback(tmp_path, summarizer):
    checkout = copy_checkout(tmp_path / "checkout")
    (checkout / ".env").write_text("SECRET=1")
    gate = checkout / "service" / "gistline_service" / "gate.py"
    gate.write_text(gate.read_text().replace("No such path", "The Bento's own words"))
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


def test_a_built_bento_keeps_its_versions_and_moves_to_another_store(news, variant, tmp_path):
    store.save(variant("pinned", "old"))
    folder = shutil.copytree(folder_of(news), tmp_path / "folder")
    tag = run("build", "--classifier", "pinned", "--summarizer", folder).stdout.strip()
    store.save(variant("pinned", "new", days_later=1))
    shutil.rmtree(folder)
    assert gistline.load("pinned").name == "pinned:new"
    assert not [name for name in files_in(tag) if "/starter/" in name or "safetensors" in name]

    archive = bentoml.export_bento(tag, str(tmp_path / "bento.tar"))
    elsewhere = os.environ | {"BENTOML_HOME": str(tmp_path / "home")}
    subprocess.run([*BENTOML, "import", archive], env=elsewhere, check=True)
    for environment in (os.environ, elsewhere):
        with local_service([*BENTOML, "serve", tag], env=environment, cwd=tmp_path) as service:
            assert service.post("/v1/classify", texts=["a"])["model"] == "pinned:old"
            assert service.post("/v1/summarize", texts=["a"])["model"] == news


def test_a_bento_needs_only_what_the_base_install_has():
    base = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    bento = (ROOT / "service" / "gistline_service" / "requirements.txt").read_text().splitlines()
    assert bento == base[: len(bento)]
    assert not [name for name in base if name.startswith(("torch", "pytorch", "transformers"))]
