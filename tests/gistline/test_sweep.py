"""Choosing a preset: `presets` and `sweep`."""

import json
from xml.etree import ElementTree

import pytest

import gistline
from gistline_training.configs import presets, read_config
from tests.support import HEADLINES, TICKETS, run


@pytest.mark.parametrize("name", ["default", "fast", "luong-local", "tagger", "hierarchical"])
def test_a_printed_preset_is_a_config_of_the_same_model(name, tmp_path):
    (file := tmp_path / "printed.yaml").write_text(run("presets", name).stdout)
    task = presets()[name]["task"]
    assert read_config(task, file=file) == read_config(task, name)


def test_presets_are_listed():
    listed = [line.split()[1] for line in run("presets").stdout.splitlines()[1:]]
    assert sorted(listed) == list(presets())
    assert "The presets: abs, abs-bow" in run("presets", "lstm").stderr


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("{extends: abs, encoder: {kind: recurrent}}", "takes these encoders"),
        ("{extends: seq2seq, decoder: {copying: true}}", "needs a decoder that attends"),
        ("{extends: luong, search: {recombination: true}}", "for a feed-forward decoder"),
        ("{extends: luong, encoder: {heads: 2}}", "heads: Extra"),
        ("{extends: luong, encoder: {dim: 9}}", "must be even"),
        ("{extends: bilstm}", 'No summarizer preset "bilstm"'),
        ("{extends: ../default}", "No summarizer preset"),
    ],
)
def test_parts_that_do_not_fit_are_refused(tmp_path, text, message):
    (tmp_path / "c.yaml").write_text(text)
    with pytest.raises(gistline.GistlineError, match=message):
        read_config("summarizer", file=tmp_path / "c.yaml")


def test_a_sweep_trains_on_one_split_and_resumes(tmp_path):
    for name, preset in (("a<b", "bilstm"), ("one", "bilstm"), ("two", "hierarchical")):
        (tmp_path / f"{name}.yaml").write_text(
            f"{{extends: {preset}, training: {{min_steps: 40}}}}"
        )
    command = ["sweep", "classifier", TICKETS, "--presets", "one.yaml,two.yaml"]
    found = json.loads(run(*command, "--json", cwd=tmp_path).stdout)
    shown = [gistline.show_model(result["model"]) for result in found["presets"].values()]
    assert [model["name"] for model in shown] == ["sweep-classifier-one", "sweep-classifier-two"]
    assert shown[0]["data"] == shown[1]["data"]
    assert shown[0]["data"]["train_rows"] + shown[0]["data"]["dev_rows"] + found["rows"] == 36
    drawn = ElementTree.parse(tmp_path / "sweep-classifier.svg")
    assert len(drawn.findall(".//{*}circle")) == 2

    again = run(*command, "--test", TICKETS, "--presets", "a<b.yaml", cwd=tmp_path)
    assert "cannot name a model" in again.stderr
    again = run(*command, cwd=tmp_path)
    assert again.stderr.count("so it is reused") == 2
    assert again.stdout.splitlines()[1].endswith(shown[0]["model"])


def test_a_summarizers_standing_shows_what_the_guards_do(tmp_path):
    (config := tmp_path / "quick.yaml").write_text("{extends: tagger, training: {min_steps: 40}}")
    found = gistline.sweep("summarizer", HEADLINES, presets=[config], test=HEADLINES)
    result = found["presets"]["quick"]
    scored = gistline.evaluate(result["model"], HEADLINES)
    assert (result["rouge1"], result["extract_rate"]) == (scored["rouge1"], scored["extract_rate"])
    assert result["unguarded_rouge1"] > 0
    with pytest.raises(gistline.GistlineError, match=r"must end in \.svg"):
        gistline.sweep("summarizer", HEADLINES, plot=HEADLINES)
