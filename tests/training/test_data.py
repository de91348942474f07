"""Splits, vocabularies, configs and scores: the parts of training that need no network."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rouge_score.rouge_scorer import RougeScorer

from gistline.learning import hold_out
from gistline.tables.table import Reading
from gistline_models.errors import GistlineError
from gistline_models.words import split_words
from gistline_training.configs import read_config
from gistline_training.examples import Case, Example, as_cases, as_examples, split_off_dev
from gistline_training.language import is_english
from gistline_training.metrics import ROUGES, duc_recall, interval, rouge
from gistline_training.origins import choose_origin
from gistline_training.word_choice import free_words
from tests.support import NEWS_TEXTS, TICKET_TEXTS, varied_texts, write_rows

ENGLISH = st.sampled_from(varied_texts(30)) | st.text(st.characters(codec="ascii"))


@given(st.integers(0, 1000))
def test_a_split_keeps_copies_together_and_every_label_in_training(seed):
    examples = [Example(f"text {n}", f"label {n // 50}") for n in range(200)]
    examples += [Example("Disk full", "alert"), Example("disk  full", "alert")] * 150
    examples += [Example("the only one", "rare")]
    train, dev = map(as_examples, split_off_dev(as_cases(examples), "classifier", seed))
    assert sorted(train + dev) == sorted(examples)
    assert len(dev) == 50
    assert len({label for _, label in dev}) > 1
    assert not {"rare", "alert"} & {label for _, label in dev}


def chosen(pairs, english=True, inherited=()):
    return set(free_words([tuple(map(split_words, p)) for p in pairs * 2], english, inherited))


@pytest.mark.parametrize("case", [str, str.lower, str.upper])
def test_names_numbers_and_markers_never_enter_the_vocabulary(case):
    summary = "Floods shut two schools, 3rd in Leeds north Turkey <unk> UNK on Monday"
    pairs = [(case("Rain closed schools."), case(summary))]
    assert chosen(pairs) == {" floods", " shut", ",", " in", " on"}


def test_an_ordinary_word_that_the_texts_capitalize_is_a_name():
    pairs = [("Rain fell on Reading.", "Rain"), ("It rained.", "Floods hit Reading")]
    assert chosen(pairs, inherited=[" reading", " china", " to"]) == {" floods", " hit", " to"}


def test_another_language_adds_only_words_shown_to_be_no_names():
    pairs = [("Der er regn i Odense nu", "Regn"), ("Det regner meget", "Regn i Odense")]
    assert chosen(pairs, english=False) == {" regn", " i"}
    assert chosen([(a.lower(), b.lower()) for a, b in pairs], english=False) == set()
    assert chosen([("列车停运", "三列车的研究")], english=False) == {"的", "研", "究"}


@pytest.mark.parametrize(
    ("texts", "english"),
    [
        (NEWS_TEXTS, True),
        ([text.upper() for text in TICKET_TEXTS], True),
        (["Zyntrix ERR_X9 at https://zx.example/qq fails", "12345"], True),
        (["Toget til Odense er aflyst, fordi der er faldet sne i nat"], False),
        (["Der Zug nach Bonn fällt heute wegen Schnee leider aus"], False),
        (["Le train pour Lyon est annulé ce matin à cause de la neige"], False),
        (["列车因大雪停运"], False),
        (NEWS_TEXTS[:2] + ["Поезд сегодня отменён из-за сильного снега"] * 2, False),
    ],
)
def test_the_language_is_told_from_the_texts(texts, english):
    assert is_english(texts) == english


@given(ENGLISH, ENGLISH)
def test_rouge_equals_stock_rouge_score_on_english(summary, reference):
    stock = RougeScorer(ROUGES, use_stemmer=True).score(reference, summary)
    expected = {name: 100 * score.fmeasure for name, score in stock.items()}
    assert rouge([summary], [reference]) == pytest.approx(expected)


@pytest.mark.parametrize("text", ["Поезд отменён", "列车停运", "รถไฟหยุด"])
def test_rouge_reads_other_scripts(text):
    assert rouge([text], [text]) == dict.fromkeys(ROUGES, 100)
    assert rouge([text], ["train cancelled"]) == dict.fromkeys(ROUGES, 0)


def test_a_script_without_spaces_is_scored_by_the_character():
    assert rouge(["列车停运"], ["列车晚点"])["rouge1"] == 50
    assert rouge(["รถไฟ"], ["รถบน"])["rouge1"] == 50


def test_duc_recall_cuts_at_75_bytes_and_averages_references():
    summary = "é" * 35 + " ship sinks"  # "ship" ends on byte 75
    assert duc_recall([summary], [["ship sinks", "ship"]])["rouge1"] == 75


def test_an_interval_is_seeded_and_as_wide_as_theory_says():
    values = np.random.default_rng(1).normal(50, 20, 400)
    low, high = interval(values)
    assert (low, high) == interval(values)
    assert low < values.mean() < high
    assert high - low == pytest.approx(2 * 1.96 * values.std() / 20, rel=0.1)


def test_a_config_file_is_laid_over_the_preset(tmp_path):
    (tmp_path / "c.yaml").write_text("search: {beam: 1}\ntraining: {head_rate: 1e-3}")
    config = read_config("summarizer", file=tmp_path / "c.yaml")
    assert (config.search.beam, config.training.head_rate) == (1, 0.001)
    assert config.encoder == read_config("summarizer", preset="default").encoder


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("training: {head_rate: 100}", "training.head_rate"),
        ("training: {epoch: 3}", "training.epoch: Extra"),
        ("task: classifier", "describes a classifier"),
        ("[1, 2]", "mapping"),
        ("a: [", "not valid YAML"),
        ("encoder: {pretrained: ./no-such-folder}", "has no config.json"),
    ],
)
def test_a_bad_config_is_refused(tmp_path, text, message):
    (tmp_path / "c.yaml").write_text(text)
    with pytest.raises(GistlineError, match=message):
        choose_origin(read_config("summarizer", file=tmp_path / "c.yaml"), [], None, print)


def test_held_out_texts_leave_training_where_it_can_spare_them(tmp_path, caplog):
    cases = [Case(f"text {n}", ["rare" if n == 9 else "usual"]) for n in range(10)]

    def kept(*numbers):
        rows = [{"text": f"TEXT {n}", "label": "usual"} for n in numbers]
        dev = write_rows(tmp_path / "dev.jsonl", rows)
        return hold_out(cases, "train.csv", dev, "classifier", Reading(), seed=0)[0]

    assert kept(0, 1, 77) == cases[2:]
    assert "2 rows of train.csv" in caplog.text
    assert kept(9) == kept(*range(6)) == cases
    assert caplog.text.count("the scores flatter the model") == 2
