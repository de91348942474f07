import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import bentoml
import pytest

import gistline
from gistline_service import registry, store
from gistline_service.upkeep.versions import save
from tests.support import ROOT, folder_of, run


def tags_of(name):
    return [model["model"] for model in gistline.list_models() if model["name"] == name]


def test_a_bare_name_is_the_newest_and_versions_match_exactly(variant):
    save(variant("queue", "v10", days_later=1))
    save(variant("queue", "v9"))
    assert gistline.load("queue").name == str(bentoml.models.get("queue").tag) == "queue:v10"
    assert gistline.load("queue:v9").name == "queue:v9"
    for action in (gistline.load, gistline.delete_model, lambda m: gistline.promote(m, "live")):
        with pytest.raises(gistline.GistlineError, match=r'no version "v1".*v9, v10'):
            action("queue:v1")


def test_bentoml_sees_our_models_and_we_pass_over_its_others(desk):
    assert bentoml.models.get("desk").info.labels == {"task": "classifier"}
    with bentoml.models.create("other") as other, open(other.path_of("manifest.json"), "w") as file:
        file.write('{"format_version": 7}')
    assert desk in tags_of("desk")
    assert tags_of("other") == []
    with pytest.raises(gistline.GistlineError, match="no model"):
        gistline.delete_model(str(other.tag))


def test_the_store_is_whole_after_a_kill_before_any_change_and_with_three_writers(desk):
    script = [sys.executable, "-m", "benchmarks.store_kills", folder_of(desk), "3"]
    counts = json.loads(subprocess.check_output(script, cwd=ROOT))
    assert min(counts[kind] for kind in ("save", "promote", "import", "delete")) >= 3
    assert (counts["shared"], counts["left"]) == (12, 0)


def test_several_threads_may_save_one_name(variant):
    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(save, [variant("busy", f"v{n}") for n in range(12)]))
    assert len(bentoml.models.list("busy")) == 12


def test_a_stored_name_wins_over_a_folder_and_a_path_over_both(desk, variant, monkeypatch):
    monkeypatch.chdir(variant("elsewhere", "desk").parent)
    assert registry.find("desk").source == "store"
    assert registry.find("./desk").manifest.name == "elsewhere"


@pytest.mark.parametrize("model", ["", "*", "de?k", "..", "no/such", "Desk", "nope@live", "@live"])
def test_what_names_no_model_is_refused(desk, model):
    with pytest.raises(gistline.GistlineError, match=r"no model|not a gistline model"):
        gistline.load(model)


def test_a_damaged_manifest_hides_no_other_version_and_can_be_deleted(variant):
    save(variant("torn", "good"))
    save(variant("torn", "bad", days_later=1))
    (store.root() / "torn" / "bad" / "manifest.json").write_text("{")
    listed = run("models", "list")
    assert "torn:good" in listed.stdout
    assert "gistline models delete torn:bad" in listed.stderr
    assert gistline.load("torn:good").name == "torn:good"
    with pytest.raises(gistline.GistlineError, match="Cannot tell which version"):
        gistline.load("torn")
    gistline.delete_model("torn:bad")
    assert gistline.load("torn").name == "torn:good"


def test_deletion_is_explicit_and_spares_aliased_versions(variant):
    save(variant("spare", "old"))
    save(variant("spare", "live", days_later=1))
    gistline.promote("spare:live", "production")
    for model, cause in {
        "spare": "exact version",
        "spare:": "exact version",
        "spare:latest": "exact version",
        "spare@production": "exact version",
        "spare:live": "is spare@production",
        "spare:..": "no version",
        "starter-classifier": "comes with the package",
    }.items():
        with pytest.raises(gistline.GistlineError, match=cause):
            gistline.delete_model(model)
    assert tags_of("spare") == ["spare:old", "spare:live"]

    gistline.unalias("spare", "production")
    gistline.delete_model("spare:live")
    assert str(bentoml.models.get("spare").tag) == "spare:old"
    gistline.delete_model("spare:old")
    assert tags_of("spare") == []
    assert "spare" not in [model.tag.name for model in bentoml.models.list()]
    assert [change["action"] for change in gistline.alias_history("spare")] == [
        "promote",
        "unalias",
    ]


def test_a_version_that_a_bento_names_stays(variant, tmp_path):
    save(variant("named", "v1"))
    (tmp_path / "own").mkdir()
    (tmp_path / "own" / "own_service.py").write_text(
        "import bentoml\n@bentoml.service\nclass Own:\n m = bentoml.models.BentoModel('named:v1')"
    )
    python = {"lock_packages": False}
    bentoml.bentos.build("own_service:Own", build_ctx=str(tmp_path / "own"), python=python)
    with pytest.raises(gistline.GistlineError, match=r"Bento own:\w+ needs named:v1"):
        gistline.delete_model("named:v1")
