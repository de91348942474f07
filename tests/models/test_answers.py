"""The runtime, on the starter models."""

import json
import random
import re
import shutil

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import gistline
from gistline_models.starters import STARTERS
from gistline_models.words import clean, count_words, split_words
from tests.support import NEWS_TEXTS, varied_texts

LIMITS = st.none() | st.integers(1, 20)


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
    marker, plain = classifier.reader.read(["[SEP] [PAD]", "[ sep ] [ pad ]"])
    assert marker == plain


def test_scores_are_ranked_and_sum_to_one(classifier):
    [result] = classifier.classify(["My card has not arrived yet"], top_k=1000)
    scores = list(result.scores.values())
    assert result.label == next(iter(result.scores)) == "card_arrival"
    assert len(scores) == 77
    assert scores == sorted(scores, reverse=True)
    assert sum(scores) == pytest.approx(1, abs=1e-3)


@pytest.mark.parametrize("text", ["???", "Printer jammed", "Can't log in"])
def test_a_very_short_text_is_its_own_summary(summarizer, text):
    [result] = summarizer.summarize([text], min_words=9)
    assert (result.summary, result.status) == (text, "extract")


@settings(max_examples=40)
@given(st.decimals(-9999, 9999, places=2), st.from_regex(r"0[0-9]{4}", fullmatch=True))
def test_numbers_and_names_come_whole_from_the_source(summarizer, amount, order):
    text = f"The Łódź depot of Zyntrix charged £{amount:,} for order {order}, a change of -3.5%."
    [result] = summarizer.summarize([text])
    first, *rest = (word.text for word in split_words(result.summary))
    specific = {word for word in rest if not word.islower()} | set(re.findall(r".*\d.*", first))
    assert specific - set(".,:?") <= {word.text for word in split_words(text)}


@settings(max_examples=150)
@given(
    st.sampled_from(varied_texts(50)) | st.text(), LIMITS, LIMITS, st.none() | st.integers(1, 90)
)
def test_a_maximum_is_never_exceeded(summarizer, text, min_words, max_words, max_chars):
    [result] = summarizer.summarize(
        [text], min_words=min_words, max_words=max_words, max_chars=max_chars
    )
    assert len(result.summary) <= min(max_chars or 999, len(clean(text)))
    assert len(result.summary.split()) <= (max_words or 999)


@pytest.mark.parametrize("least", [9, 14, 200])
def test_a_minimum_is_met_where_the_text_is_long_enough(summarizer, least):
    results = summarizer.summarize(NEWS_TEXTS, min_words=least)
    for text, result in zip(NEWS_TEXTS, results, strict=True):
        assert count_words(result.summary) >= min(least, count_words(text))


def test_the_model_writes_to_a_limit_without_falling_back(summarizer):
    results = summarizer.summarize(NEWS_TEXTS, max_words=5)
    assert {result.status for result in results} == {"ok"}
    assert not {result.summary.rstrip(".").split()[-1] for result in results} & {"a", "the", "to"}


@pytest.mark.parametrize("limit", [25, 40, 60])
def test_a_limit_never_costs_a_denial(summarizer, limit):
    [result] = summarizer.summarize([NEWS_TEXTS[18]], max_chars=limit)
    assert "denies" in result.summary or "caused" not in result.summary


@pytest.mark.parametrize("limit", [0, -1, 2.5, True])
def test_a_senseless_limit_is_refused(summarizer, limit):
    with pytest.raises(gistline.GistlineError, match="max_words"):
        summarizer.summarize(["text"], max_words=limit)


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
    [({"format_version": 2}, "Upgrade gistline"), ({"labels": None}, "damaged")],
)
def test_a_newer_or_damaged_manifest_is_refused(copy, change, message):
    file = copy / "manifest.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | change))
    with pytest.raises(gistline.GistlineError, match=message):
        gistline.load(copy)


def test_the_starters_are_small_and_tell_nothing_of_the_machine_that_made_them():
    files = [file for folder in STARTERS.values() for file in folder.iterdir()]
    assert sum(file.stat().st_size for file in files) < 80e6
    assert [file.name for file in files].count("CARD.md") == 2
    assert not [
        file for file in files if re.search(rb"site-packages|gistline_models", file.read_bytes())
    ]
