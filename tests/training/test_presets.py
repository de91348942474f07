"""Every from-scratch preset trains, reloads, and answers as the default's code has it."""

import json
import subprocess
import sys
from functools import cache

import numpy as np
import pytest
import yaml

import gistline
from gistline_models.facts import unsupported
from gistline_training.configs import presets, read_config
from gistline_training.restore import load_in_torch
from tests.support import (
    HEADLINES,
    NEWS_TEXTS,
    TICKETS,
    examples_in,
    folder_of,
    run,
    varied_texts,
    write_rows,
)

TASKS = {name: facts["task"] for name, facts in presets().items()}
SCRATCH = [name for name, task in TASKS.items() if read_config(task, name).encoder.kind != "bert"]
PRIVATE = "Refunds go to Zebrowski after the audit ends in spring", "Refunds go to Zebrowski"
LETTER = "Dear team. I was charged twice for my order! Please refund Dr. Ames 3.50 today. Bye"


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    """Each headline stands under two texts, or its words would be too rare to be known."""
    folder, pairs = tmp_path_factory.mktemp("presets"), examples_in(HEADLINES)[:12]
    pairs += [(f"Update: {text}", summary) for text, summary in pairs] + [PRIVATE]
    files = {"summarizer": write_rows(folder / "pairs.jsonl", pairs), "classifier": TICKETS}
    training = {"min_steps": 90, "encoder_rate": 8e-3, "head_rate": 8e-3}

    @cache
    def train(preset, changes="{}"):
        fields = {"extends": preset, "training": training} | yaml.safe_load(changes)
        (config := folder / "short.yaml").write_text(yaml.safe_dump(fields))
        file = files[TASKS[preset]]
        return gistline.train(TASKS[preset], file, name=preset, config=config, dev=file)

    return train


@pytest.mark.parametrize(
    "recipe",
    [*([name] for name in SCRATCH), ["bilstm", "{encoder: {cell: rnn, layers: 2}, pooling: last}"]],
    ids=" ".join,
)
def test_a_preset_learns_and_answers_alike_alone_in_a_batch_and_in_torch(trained, recipe):
    tag, task = trained(*recipe), TASKS[recipe[0]]
    model, texts = gistline.load(tag), [*varied_texts(40), "", "???", "列车停运", LETTER * 40]
    options = {"explain": True} | ({"alternatives": 2} if task == "summarizer" else {})
    assert model.records(texts, **options) == [model.records([t], **options)[0] for t in texts]
    in_torch = load_in_torch(folder_of(tag))
    for text in texts[:5]:
        np.testing.assert_allclose(model.chances(text), in_torch.chances(text), atol=0.08)
    scores = gistline.show_model(tag)["scores"]
    assert scores["rouge1" if task == "summarizer" else "accuracy"] > 65


@pytest.mark.parametrize("preset", ["abs", "seq2seq", "luong", "tagger"])
def test_the_guards_and_limits_hold(trained, preset):
    model = gistline.load(trained(preset))
    texts = [text.replace("Monday", "Orvalle") for text in varied_texts(60)]
    results = model.summarize(texts, max_words=5)
    assert sum(result.status == "ok" for result in results) > 30
    for text, result in zip(texts, results, strict=True):
        assert len(result.summary.split()) <= 5
        assert not unsupported(result.summary, text, english=True)


def test_a_name_in_the_vocabulary_is_written_only_where_the_text_has_it(tmp_path):
    """An ordinary word, which only the file's own capitals show to be a name."""
    rows = [
        {"text": f"{text} Talks with Apple went on.", "summary": "Apple talks go on"}
        for text in NEWS_TEXTS
    ]
    file = write_rows(tmp_path / "apple.jsonl", rows)
    (config := tmp_path / "short.yaml").write_text("{extends: abs-bow, training: {min_steps: 60}}")
    model = gistline.load(gistline.train("summarizer", file, name="apple", config=config))
    texts = [rows[0]["text"], rows[0]["text"].replace("Apple", "Orvalle")]
    own, other = (result.summary.lower() for result in model.summarize(texts))
    assert own == "apple talks go on"
    assert "apple" not in other
    assert "apple" in model.unguarded().summarize(texts)[1].summary.lower()


def test_the_extractive_mode_adds_no_word(trained):
    model, texts = gistline.load(trained("abs")).unguarded(), varied_texts(60)

    def added():
        results = model.summarize(texts, explain=True)
        return sum(word.span is None for result in results for word in result.explanation.words)

    assert added()
    model.style = model.style.model_copy(update={"extractive": True})
    assert not added()


def test_a_tagger_keeps_the_order_of_its_text(trained):
    for result in gistline.load(trained("tagger")).summarize(NEWS_TEXTS, explain=True):
        starts = [word.span[0] for word in result.explanation.words]
        assert starts == sorted(set(starts))


def test_each_sentence_gets_a_weight(trained, tmp_path):
    tag = trained("hierarchical")
    letter, blank, huge = gistline.load(tag).classify([LETTER, "", "a-" * 99], explain=True)
    assert [sentence.text for sentence in letter.sentences] == [
        "Dear team.",
        "I was charged twice for my order!",
        "Please refund Dr. Ames 3.50 today.",
        "Bye",
    ]
    for result in (letter, huge):
        assert sum(sentence.weight for sentence in result.sentences) == pytest.approx(1, abs=0.01)
    assert blank.sentences == []
    assert run("classify", "--model", tag, "--explain", LETTER).stdout.count("\tsentence\n") == 4
    gistline.batch(tag, TICKETS, output := tmp_path / "out.jsonl", explain=True)
    assert json.loads(output.read_text().splitlines()[0])["gistline_sentences"]


def test_a_report_needs_no_attention(trained, tmp_path):
    gistline.evaluate(trained("seq2seq"), HEADLINES, report=tmp_path / "report.html")
    assert "Worst rows" in (tmp_path / "report.html").read_text()


def test_they_answer_without_torch(trained):
    program = "import sys, gistline; [gistline.load(m).answer(['a b c']) for m in sys.argv[1:]]; "
    command = [sys.executable, "-c", program + "print('torch' in sys.modules)"]
    assert subprocess.check_output([*command, trained("hard"), trained("bilstm")]) == b"False\n"


def test_a_model_keeps_no_word_of_a_single_row(trained):
    contents = b"".join(file.read_bytes().lower() for file in folder_of(trained("abs")).iterdir())
    assert b"warehouse" in contents
    assert b"zebrowski" not in contents


def test_training_goes_on_from_one_only_with_its_parts(trained, tmp_path):
    parent, options = trained("bilstm"), {"name": "again", "dev": TICKETS}
    (config := tmp_path / "c.yaml").write_text(
        "{extends: bilstm, training: {epochs: 1, min_steps: 1}}"
    )
    child = gistline.train("classifier", TICKETS, from_model=parent, config=config, **options)
    assert gistline.show_model(child)["scores"]["accuracy"] > 70
    child = gistline.train("classifier", TICKETS, from_model=parent, **options)
    assert gistline.show_model(child)["config"] == gistline.show_model(parent)["config"]

    config.write_text("{extends: bilstm, encoder: {dim: 16}}")
    for recipe, message in (
        ({"config": config}, "other parts or sizes"),
        ({"preset": "cascade"}, "has a recurrent encoder"),
        ({"embeddings": "vectors.txt"}, "not both"),
    ):
        with pytest.raises(gistline.GistlineError, match=message):
            gistline.train("classifier", TICKETS, from_model=parent, **recipe, **options)
