"""Splits, vocabularies, configs and scores: the parts of training that need no network."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from rouge_score.rouge_scorer import RougeScorer

from gistline_models.errors import GistlineError
from gistline_models.words import split_words
from gistline_training.configs import read_config
from gistline_training.examples import Example, split_off_dev
from gistline_training.metrics import ROUGES, label_scores, rouge
from gistline_training.pretrained import load_pretrained
from gistline_training.word_choice import choose_words
from tests.support import varied_texts

ENGLISH = st.sampled_from(varied_texts(30)) | st.text(st.characters(codec="ascii"))


@given(st.integers(0, 1000))
def test_a_split_keeps_copies_together_and_every_label_in_training(seed):
    examples = [Example(f"text {n}", f"label {n // 50}") for n in range(200)]
    examples += [Example("Disk full", "alert"), Example("disk  full", "alert")] * 5
    examples += [Example("the only one", "rare")]
    train, dev = split_off_dev(examples, "classifier", seed)
    assert sorted(train + dev) == sorted(examples)
    assert len(dev) == 21
    assert len({label for _, label in dev}) > 1
    assert not {"rare", "alert"} & {label for _, label in dev}


def test_names_numbers_and_markers_never_enter_the_vocabulary():
    pairs = [
        ("Rain closed schools.", "Floods shut two schools, 3rd in Leeds <unk> UNK on monday"),
        ("More floods came to Leeds.", "Rain returns"),
    ]
    chosen = choose_words([tuple(map(split_words, pair)) for pair in pairs * 2], most=100)
    assert set(chosen) == {" floods", " shut", ",", " in", " on", " returns"}


@given(ENGLISH, ENGLISH)
def test_rouge_equals_stock_rouge_score_on_english(summary, reference):
    stock = RougeScorer(ROUGES, use_stemmer=True).score(reference, summary)
    expected = {name: 100 * score.fmeasure for name, score in stock.items()}
    assert rouge([summary], [reference]) == pytest.approx(expected)


@pytest.mark.parametrize("text", ["Поезд отменён", "列车停运"])
def test_rouge_reads_other_scripts(text):
    assert rouge([text], [text]) == dict.fromkeys(ROUGES, 100)
    assert rouge([text], ["train cancelled"]) == dict.fromkeys(ROUGES, 0)


def test_accuracy_and_macro_f1():
    scores = label_scores(["a", "a", "b", "a"], ["a", "a", "b", "new"])
    assert scores == pytest.approx({"accuracy": 75, "macro_f1": 100 * (0.8 + 1 + 0) / 3})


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
        load_pretrained(read_config("summarizer", file=tmp_path / "c.yaml").encoder)
