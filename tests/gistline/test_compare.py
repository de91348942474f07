import json

import numpy as np
import pytest

import gistline
from gistline.scoring import score_file
from gistline.tables.table import Reading
from gistline_models.results import Limits
from tests.support import HEADLINES, TICKETS, examples_in, run, swap_labels, write_rows


def test_it_gives_evaluates_difference_and_the_rows_that_changed(desk, variant):
    worse = swap_labels(variant("desk", "worse"))
    found = json.loads(run("models", "compare", desk, worse, TICKETS, "--json").stdout)
    a, b = (gistline.evaluate(model, TICKETS) for model in (desk, worse))
    for name in ("accuracy", "macro_f1"):
        low, high = found["intervals"][name]
        assert low <= found["difference"][name] == round(b[name] - a[name], 2) <= high < 0
    assert (found["worse"], found["better"]) == (["accuracy", "macro_f1"], [])
    assert gistline.compare(worse, desk, TICKETS)["better"] == found["worse"]
    assert found == gistline.compare(desk, worse, TICKETS)

    lines, swapped = TICKETS.read_text().splitlines(), gistline.load(desk).labels[:2]
    assert len(found["changed"]) == sum(label in swapped for _, label in examples_in(TICKETS))
    for row in found["changed"]:
        assert row["text"] in lines[row["line"] - 1]
        assert sorted([row["a"], row["b"]]) == swapped
    assert "B is significantly worse" in run("models", "compare", desk, worse, TICKETS).stdout


def test_the_interval_is_paired(desk, variant, tmp_path):
    """Half the rows are wrong for both models, which would blur an unpaired interval."""
    swapped = gistline.load(desk).labels[:2]
    changing = [row for row in examples_in(TICKETS) if row.target in swapped][:6]
    others = [row for row in examples_in(TICKETS) if row.target not in swapped] * 8
    rows = [*changing, *others, *((text, swapped[0]) for text, _ in others)]
    file = write_rows(tmp_path / "rows.jsonl", [{"text": t, "label": label} for t, label in rows])
    worse = swap_labels(variant("desk", "worse"))
    assert "accuracy" in gistline.compare(desk, worse, file)["worse"]
    low, high = gistline.evaluate(desk, file)["intervals"]["accuracy"]
    assert low < gistline.evaluate(worse, file)["accuracy"] < high


def test_a_model_does_not_differ_from_itself_and_tasks_do_not_mix(news, desk):
    same = gistline.compare(news, news, HEADLINES)
    assert same["intervals"] == {name: [0, 0] for name in ("rouge1", "rouge2", "rougeL")}
    assert (same["changed"], same["worse"], same["better"]) == ([], [], [])
    assert gistline.compare(news, "starter-summarizer", HEADLINES)["changed"]
    with pytest.raises(gistline.GistlineError, match="is a classifier, not a summarizer"):
        gistline.compare(news, desk, HEADLINES)


@pytest.mark.parametrize(("file", "column"), [(TICKETS, "label"), (HEADLINES, "summary")])
def test_a_resample_scores_as_a_file_of_those_rows_does(desk, variant, tmp_path, file, column):
    model = swap_labels(variant("desk", "v1")) if file == TICKETS else "starter-summarizer"
    rows = examples_in(file)
    counts = np.random.default_rng(0).integers(3, size=len(rows))
    drawn = [
        {"text": rows[i].text, column: rows[i].target} for i in np.arange(len(rows)).repeat(counts)
    ]
    expected = gistline.evaluate(model, write_rows(tmp_path / "drawn.jsonl", drawn))
    found = score_file(model, file, Reading(), Limits(), None).resampled(counts)
    assert found == pytest.approx({name: expected[name] for name in found}, abs=0.006)
