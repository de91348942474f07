"""What earlier formats stored. Never make these files again."""

import json
import shutil

import pytest

import gistline
from gistline_service import store
from tests.support import HEADLINES, ROOT, TICKETS, folder_of

FILES = {"summarizer": (HEADLINES, "rouge1"), "classifier": (TICKETS, "accuracy")}


@pytest.mark.parametrize("version", [1, 2, 3])
@pytest.mark.parametrize("task", FILES)
def test_an_earlier_format_answers_and_trains_on(version, task, tmp_path):
    folder, (file, metric) = ROOT / "tests" / f"format{version}" / task, FILES[task]
    shown = gistline.show_model(folder)
    assert shown["format_version"] == version
    stored = pytest.approx(shown["scores"][metric], abs=3)
    assert gistline.evaluate(folder, file)[metric] == stored

    config = tmp_path / "short.yaml"
    config.write_text("training: {epochs: 1, min_steps: 1, head_rate: 1.0e-5}")
    options = {"from_model": folder, "config": config, "dev": file}
    assert gistline.evaluate(gistline.train(task, file, name=task, **options), file)[metric] > 80


def test_a_format_2_classifier_gives_the_answers_that_it_gave():
    answers = json.loads((ROOT / "tests" / "format2" / "answers.json").read_bytes())
    model = gistline.load(ROOT / "tests" / "format2" / "classifier")
    for result, before in zip(model.classify(answers, explain=True), answers.values(), strict=True):
        assert result.scores == pytest.approx(before["scores"], abs=0.02)
        assert (result.status, result.truncated) == (before["status"], before["truncated"])


@pytest.mark.parametrize(
    "manifest", sorted(ROOT.glob("tests/format[345]/*/manifest.json")), ids=lambda m: m.parent.name
)
def test_each_kind_gives_the_answers_that_it_gave(manifest):
    folder = manifest.parent
    answers = json.loads(folder.with_name("answers.json").read_bytes())[folder.name]
    pairs = list(zip(gistline.load(folder).records(answers), answers.values(), strict=True))
    for record, before in pairs:
        for field in {"scores", "confidence"} & before.keys():
            assert record.pop(field) == pytest.approx(before.pop(field), abs=0.03)
    assert sum(record != before for record, before in pairs) <= 1  # a near tie, on another CPU


def test_an_autoencoder_of_format_1_starts_a_classifier():
    options = {"preset": "hierarchical", "encoder": ROOT / "tests" / "format1" / "autoencoder"}
    tag = gistline.train("classifier", TICKETS, name="pretrained", dev=TICKETS, **options)
    assert gistline.show_model(tag)["config"]["encoder"]["dim"] == 8
    stored = (folder_of(tag) / "tokenizer.json").read_bytes()
    assert stored == (options["encoder"] / "tokenizer.json").read_bytes()


def test_a_training_run_of_format_1_resumes(caplog):
    caplog.set_level("INFO", "gistline")
    shutil.copytree(ROOT / "tests/format1/run", store.home() / "gistline-unfinished/unfinished/1")
    options = {
        "preset": "accurate",
        "from_model": ROOT / "tests/format3/classifier",
        "resume": True,
    }
    tag = gistline.train("classifier", TICKETS, name="unfinished", **options)
    assert "Resuming from the checkpoint at step 5" in caplog.text
    assert gistline.evaluate(tag, TICKETS)["accuracy"] > 90
