"""The runtime, on the starter models."""

import json
import random
import re
import shutil

import numpy as np
import pytest

import gistline
from gistline_models.graphs import OnnxGraph
from gistline_models.starters import STARTERS
from tests.support import NEWS_TEXTS, varied_texts


@pytest.fixture(params=["summarize", "classify"])
def answer(request, summarizer, classifier):
    return summarizer.summarize if request.param == "summarize" else classifier.classify


def test_a_text_gets_the_same_answer_alone_and_in_any_batch(answer):
    texts = varied_texts(200)
    alone = {text: answer([text])[0] for text in texts}
    for size in (7, 64, 200):
        random.Random(size).shuffle(texts)
        for start in range(0, len(texts), size):
            batch = texts[start : start + size]
            results = answer(["", *batch, " ".join(NEWS_TEXTS)])[1:-1]
            assert results == [alone[text] for text in batch]


def test_line_ends_and_accent_forms_do_not_matter(answer):
    first, *others = answer(["Café closed", "Café closed\r\n", "Cafe\u0301 closed\n"])
    assert others == [first, first]


def test_a_blank_text_is_empty(answer):
    assert [result.status for result in answer(["", " \n", "\u200b"])] == ["empty"] * 3
    assert answer([]) == []


@pytest.mark.parametrize(
    "text", [" ".join(NEWS_TEXTS * 12), "x" * 20_000_000], ids=["email", "blob"]
)
def test_an_over_long_text_is_cut_and_flagged(answer, text):
    long, short = answer([text, NEWS_TEXTS[0]])
    assert (long.truncated, short.truncated) == (True, False)
    assert long.status != "empty"


@pytest.mark.parametrize(
    ("texts", "message"),
    [("one text", "list of texts"), ([None], "not NoneType"), (["\udc80"], "not valid Unicode")],
)
def test_what_is_not_a_list_of_texts_is_refused(answer, texts, message):
    with pytest.raises(gistline.GistlineError, match=message):
        answer(texts)


def test_marker_like_text_is_plain_text(classifier):
    marker, plain = classifier.reader.read(["[SEP] [PAD]", "[ sep ] [ pad ]"]).rows()
    assert marker.tolist() == plain.tolist()


def test_scores_are_ranked_and_sum_to_one(classifier):
    [result] = classifier.classify(["My card has not arrived yet"], top_k=1000)
    scores = list(result.scores.values())
    assert result.label == next(iter(result.scores)) == "card_arrival"
    assert len(scores) == 77
    assert scores == sorted(scores, reverse=True)
    assert sum(scores) == pytest.approx(1, abs=1e-3)


@pytest.fixture
def copy(tmp_path):
    return shutil.copytree(STARTERS["starter-classifier"], tmp_path / "copy")


def test_a_graph_cut_short_is_refused(copy):
    graph = copy / "classify.onnx"
    graph.write_bytes(graph.read_bytes()[:1000])
    with pytest.raises(gistline.GistlineError, match=r"damaged.*classify\.onnx"):
        gistline.load(copy)


@pytest.mark.parametrize(
    ("change", "message"),
    [({"format_version": 99}, "Upgrade gistline"), ({"labels": None}, "damaged")],
)
def test_a_newer_or_damaged_manifest_is_refused(copy, change, message):
    file = copy / "manifest.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | change))
    with pytest.raises(gistline.GistlineError, match=message):
        gistline.load(copy)


@pytest.mark.parametrize("name", STARTERS)
def test_a_machine_that_computes_otherwise_is_refused_at_load(name, monkeypatch):
    run = OnnxGraph.__call__

    def saturating(graph, arrays):
        outputs = run(graph, arrays)
        return {
            key: np.roll(array, 1, -1) if key in ("logits", "chances") else array
            for key, array in outputs.items()
        }

    gistline.load(name)
    monkeypatch.setattr(OnnxGraph, "__call__", saturating)
    with pytest.raises(gistline.GistlineError, match="answers differently here"):
        gistline.load(name)


def test_the_starters_are_small_and_tell_nothing_of_the_machine_that_made_them():
    files = [file for folder in STARTERS.values() for file in folder.iterdir()]
    assert sum(file.stat().st_size for file in files) < 80e6
    assert [file.name for file in files].count("CARD.md") == 2
    assert not [
        file for file in files if re.search(rb"site-packages|gistline_models", file.read_bytes())
    ]
