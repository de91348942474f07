"""Models as earlier formats stored them. Never make these folders again."""

import pytest

import gistline
from tests.support import HEADLINES, ROOT, TICKETS

FORMAT_1 = ROOT / "tests" / "format1"


@pytest.mark.parametrize(
    ("task", "file", "metric"),
    [("summarizer", HEADLINES, "rouge1"), ("classifier", TICKETS, "accuracy")],
)
def test_format_1_answers_and_trains_on(task, file, metric, tmp_path):
    shown = gistline.show_model(FORMAT_1 / task)
    assert shown["format_version"] == 1
    stored = pytest.approx(shown["scores"][metric], abs=3)
    assert gistline.evaluate(FORMAT_1 / task, file)[metric] == stored

    config = tmp_path / "short.yaml"
    config.write_text("training: {epochs: 1, min_steps: 1, head_rate: 1.0e-5}")
    options = {"from_model": FORMAT_1 / task, "config": config, "dev": file}
    assert gistline.evaluate(gistline.train(task, file, name=task, **options), file)[metric] > 80
