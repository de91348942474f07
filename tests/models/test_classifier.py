"""Reading, the cascade, statuses and explanations, on the starter classifier."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from tokenizers import Tokenizer

import gistline
from gistline_models.classifier import passing
from gistline_models.passages import Passages, Windows
from gistline_models.pieces import PieceReader
from gistline_models.starters import STARTERS
from gistline_models.tiers import Tier
from gistline_models.words import clean
from tests.support import NEWS_TEXTS, TICKET_TEXTS, varied_texts

TOKENIZER = Tokenizer.from_file(str(STARTERS["starter-classifier"] / "tokenizer.json"))
TOKENIZER.no_padding()
TOKENIZER.no_truncation()
AWKWARD = st.text("ab.'é\u0301 \u00a0\n\x00\x1b[m\u200b列🙂") | st.text()


@given(texts=st.lists(AWKWARD | st.sampled_from(varied_texts(20)), min_size=1, max_size=5))
def test_reading_word_by_word_gives_the_tokenizers_own_pieces(classifier, texts):
    expected = [TOKENIZER.encode(clean(text), add_special_tokens=False).ids for text in texts]
    assert [row.tolist() for row in classifier.reader.read(texts).rows()] == expected


@pytest.mark.parametrize("change", ["cased", "added piece"])
def test_another_tokenizer_is_followed_too(change, tmp_path):
    tokenizer = Tokenizer.from_str(TOKENIZER.to_str())
    if change == "cased":
        tokenizer.normalizer.lowercase = False
    else:
        tokenizer.add_tokens(["ard"])
    tokenizer.save(str(file := tmp_path / "tokenizer.json"))
    [pieces] = PieceReader(file, 64).read([text := "Card card 12"]).rows()
    assert pieces.tolist() == tokenizer.encode(text, add_special_tokens=False).ids
    assert pieces.tolist() != TOKENIZER.encode(text, add_special_tokens=False).ids


@given(st.lists(st.integers(1, 90), min_size=1, max_size=4), st.integers(4, 20))
def test_windows_hold_each_piece_once_and_in_order(lengths, half_size):
    rows = [np.arange(10, 10 + length) for length in lengths]
    arrays = Windows(2 * half_size, (1, 2)).arrays(Passages.of(rows))
    assert arrays["pieces"].shape[2] <= 2 * half_size
    for row, pieces, mask in zip(rows, arrays["pieces"], arrays["piece_mask"], strict=True):
        windows = [w[m].tolist() for w, m in zip(pieces, mask, strict=True) if m.any()]
        assert {(window[0], window[-1]) for window in windows} == {(1, 2)}
        assert [piece for window in windows for piece in window[1:-1]] == row.tolist()


def test_a_text_is_read_whole_up_to_the_stated_limit(classifier):
    fits, over = classifier.classify(["pin " * 2016, "pin " * 2017])
    assert (fits.truncated, over.truncated) == (False, True)
    filler = "Hello, I hope that you are well today. " * 40
    late = classifier.classify([filler + "I need to change my PIN. " * 8, filler], top_k=77)
    assert late[0].scores["change_pin"] > 5 * late[1].scores["change_pin"]


def test_reading_a_few_windows_a_call_equals_reading_all_at_once(classifier):
    encoder = classifier.cascade.tiers[-1]
    passages = classifier.reader.read([" ".join(NEWS_TEXTS * 2) + " Please change my PIN." * 20])
    at_once = encoder.graph(encoder.windows.arrays(passages))["logits"]
    np.testing.assert_allclose(encoder.embed(passages, threads=1).logits, at_once, atol=0.1)


def test_the_student_keeps_a_plain_text_and_hands_over_a_doubtful_one(classifier):
    passages = classifier.reader.read(["How do I change my PIN?", "It is about the thing"])
    assert classifier.cascade.judge(passages, threads=1).depths.tolist() == [1, 2]


@pytest.mark.parametrize(
    "text", ["qzx vvk", "κάρτα μου δεν έχει φτάσει", "我的卡还没到", "🙂", "???", *NEWS_TEXTS[:5]]
)
def test_a_text_unlike_the_training_texts_is_unsure_but_still_labelled(classifier, text):
    [result] = classifier.classify([text])
    assert result.status == "unsure"
    assert result.scores[result.label] == result.confidence


def test_the_top_label_passes_with_any_other():
    chances = np.array([[0.4, 0.3, 0.0], [0.4, 0.1, 0.0], [0.1, 0.1, 0.9]])
    assert passing(chances, [0.5, 0.2, 0.5]).tolist() == [[1, 1, 0], [0, 0, 0], [0, 0, 1]]


@pytest.mark.parametrize(
    "filler", ["", "Cafe\u0301\u200b owner here,\r\n good morning to you. " * 9]
)
def test_the_top_spans_are_the_words_that_the_answer_rests_on(classifier, filler):
    text = f"  {filler}I would like to change my PIN"
    [result] = classifier.classify([text], explain=True)
    assert result.model_copy(update={"explanation": None}) == classifier.classify([text])[0]
    assert "PIN" in "".join(evidence.text for evidence in result.explanation[:2])
    weights = [evidence.weight for evidence in result.explanation]
    assert weights == sorted(weights, reverse=True)
    assert 0.8 < sum(weights) < 1.01


@given(text=AWKWARD)
def test_any_text_is_explained_by_its_own_characters(classifier, text):
    [result] = classifier.classify([text], explain=True)
    assert all(text[slice(*found.span)] == found.text != "" for found in result.explanation)


def test_remembered_words_are_bounded_and_change_no_answer(monkeypatch):
    texts, model = varied_texts(200), gistline.load("starter-classifier")
    expected = model.classify(texts)
    monkeypatch.setattr("gistline_models.pieces.REMEMBERED_CHARACTERS", 500)
    model.reader.forget()
    with ThreadPoolExecutor(4) as pool:
        assert [one for [one] in pool.map(model.classify, zip(texts))] == expected
    model.classify([f"order A{number}" for number in range(1000)])
    assert sum(map(len, model.reader._remembered)) <= 500


def test_windows_that_are_read_apart_give_the_whole_texts_logits(classifier):
    passages = classifier.reader.read([" ".join(TICKET_TEXTS)])
    for tier in classifier.cascade.tiers:
        windows = np.split(passages.rows()[0], tier.windows.edges(passages.lengths[0]))
        assert len(windows) > 2
        whole = tier.consult(passages, 1).logits
        np.testing.assert_allclose(tier.logits_of([windows], 1), whole, atol=0.05)


def test_explaining_a_long_text_reads_few_windows_again(classifier, monkeypatch):
    text, read = "Thank you for the help. " * 130 + "My card was stolen. ", []
    pooled = Tier._pooled

    def counted(tier, arrays):
        read.append(arrays["piece_mask"].sum())
        return pooled(tier, arrays)

    monkeypatch.setattr(Tier, "_pooled", counted)
    classifier.classify([text])
    answering = sum(read)
    [result] = classifier.classify([text], explain=True)
    assert result.explanation
    assert sum(read) < 15 * answering
