import shutil
from concurrent.futures import ThreadPoolExecutor

import bentoml
import pytest

import gistline
from gistline_service import registry, store


def test_a_bare_name_is_the_newest_and_versions_match_exactly(variant):
    store.save(variant("queue", "v9"))
    store.save(variant("queue", "v10", days_later=1))
    assert gistline.load("queue").name == "queue:v10"
    assert gistline.load("queue:v9").name == "queue:v9"
    with pytest.raises(gistline.GistlineError, match=r'no version "v1".*v9, v10'):
        gistline.load("queue:v1")


def test_bentoml_sees_our_models_and_we_pass_over_its_others(desk):
    assert bentoml.models.get("desk").info.labels == {"task": "classifier"}
    with bentoml.models.create("other") as other, open(other.path_of("manifest.json"), "w") as file:
        file.write('{"format_version": 7}')
    listed = [model["model"] for model in gistline.list_models()]
    assert desk in listed
    assert not [tag for tag in listed if tag.startswith("other")]


def test_a_failed_save_leaves_nothing(variant, monkeypatch):
    folder, copytree = variant("half", "v1"), shutil.copytree

    def interrupted(*paths, **options):
        copytree(*paths, **options)
        if "bentoml-model-" in str(paths[0]):  # BentoML's own copy into a store
            raise KeyboardInterrupt

    monkeypatch.setattr(shutil, "copytree", interrupted)
    with pytest.raises(KeyboardInterrupt):
        store.save(folder)
    assert store.versions("half") == []
    assert "half" not in [model.tag.name for model in bentoml.models.list()]


def test_several_writers_of_one_name_all_succeed(variant):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(store.save, [variant("busy", f"v{n}") for n in range(12)]))
    assert len(bentoml.models.list("busy")) == 12


def test_a_stored_name_wins_over_a_folder_and_a_path_over_both(desk, variant, monkeypatch):
    monkeypatch.chdir(variant("elsewhere", "desk").parent)
    assert registry.find("desk").source == "store"
    assert registry.find("./desk").manifest.name == "elsewhere"


@pytest.mark.parametrize("model", ["", "*", "de?k", "..", "desk@live", "no/such", "Desk"])
def test_what_names_no_model_is_refused(desk, model):
    with pytest.raises(gistline.GistlineError, match=r"no model|not a gistline model"):
        gistline.load(model)
