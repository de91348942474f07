"""Models as earlier formats stored them. Never make these folders again."""

import json

import pytest

import gistline
from tests.support import HEADLINES, ROOT, TICKETS


@pytest.mark.parametrize("version", [1, 2])
@pytest.mark.parametrize(
    ("task", "file", "metric"),
    [("summarizer", HEADLINES, "rouge1"), ("classifier", TICKETS, "accuracy")],
)
def test_an_earlier_format_answers_and_trains_on(version, task, file, metric, tmp_path):
    folder = ROOT / "tests" / f"format{version}" / task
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
    results = gistline.load(ROOT / "tests" / "format2" / "classifier").classify(answers)
    for result, before in zip(results, answers.values(), strict=True):
        assert result.scores == pytest.approx(before["scores"], abs=0.02)
        assert (result.status, result.truncated) == (before["status"], before["truncated"])
