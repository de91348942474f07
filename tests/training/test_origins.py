"""What training starts from, and what it makes of hard files."""

import logging
import os
import shutil
import socket

import numpy as np
import pytest
import torch
from tokenizers import Tokenizer, models, pre_tokenizers, processors

import gistline
from gistline_models.manifest import STEP_GRAPH, WEIGHTS, read_manifest
from gistline_models.pieces import PieceReader
from gistline_models.starters import STARTERS
from gistline_training.classifier_learner import ClassifierLearner
from gistline_training.configs import read_config
from gistline_training.examples import Example
from gistline_training.origins import MULTILINGUAL_ENCODER, choose_origin
from gistline_training.pointer_learner import PointerLearner
from gistline_training.quantize import PRODUCT_LIMIT, _to_int8, read_weights
from gistline_training.restore import stored_weights
from tests.support import (
    HEADLINES,
    NEWS_TEXTS,
    TICKET_TEXTS,
    TICKETS,
    examples_in,
    folder_of,
    labelled,
    run,
    write_rows,
    write_tiny_encoder,
)


def test_weights_are_rebuilt_from_the_graphs(news, tmp_path):
    folder = shutil.copytree(folder_of(news), tmp_path / "copy")
    exact = stored_weights(folder, read_manifest(folder))
    (folder / WEIGHTS).unlink()
    rebuilt = stored_weights(folder, read_manifest(folder))
    assert rebuilt.keys() == exact.keys()
    for name, weight in exact.items():
        torch.testing.assert_close(rebuilt[name], weight, rtol=0, atol=weight.abs().max() / 60)


def test_a_small_change_to_rebuilt_weights_survives_the_next_export():
    weights = read_weights(STARTERS["starter-summarizer"] / STEP_GRAPH)["network.combine.weight"]
    before, steps = _to_int8(weights, PRODUCT_LIMIT)
    change = np.random.default_rng(0).choice([-0.1, 0.1], weights.shape)
    after, _ = _to_int8(weights + change * steps, PRODUCT_LIMIT)
    assert ((after - before) / change).mean() == pytest.approx(1, abs=0.1)


def test_an_english_summarizer_starts_as_the_starter(summarizer):
    config, notices = read_config("summarizer"), []
    origin = choose_origin(config, NEWS_TEXTS, None, notices.append)
    assert notices == [f"Starting from {summarizer.name}"]
    untrained = PointerLearner(config, origin, examples_in(HEADLINES)).eval().in_torch()
    untrained.style = summarizer.style
    pairs = zip(untrained.summarize(NEWS_TEXTS), summarizer.summarize(NEWS_TEXTS), strict=True)
    assert sum(ours == theirs for ours, theirs in pairs) >= 0.75 * len(NEWS_TEXTS)


def test_a_classifier_keeps_what_it_knew_of_each_label(desk):
    config = read_config("classifier")
    origin = choose_origin(config, TICKET_TEXTS, folder_of(desk), print)
    examples = [*examples_in(TICKETS), Example("Sell me more", "a new first label")]
    data = labelled(config, origin, examples)
    head = ClassifierLearner(config, origin, data).network.output.weight.detach()
    assert data.labels == ["a new first label", *origin.outputs]
    before = origin.weights["output.weight"]
    assert (head[1:] - before).norm() < 0.25 * before.norm()


def test_train_goes_on_from_a_stored_model(news, tmp_path):
    config = tmp_path / "short.yaml"
    config.write_text("training: {epochs: 1, min_steps: 2, head_rate: 1.0e-5}")
    file = write_rows(tmp_path / "few.jsonl", examples_in(HEADLINES)[:3])
    tag = gistline.train("summarizer", file, name="more", from_model=news, config=config)
    assert gistline.show_model(tag)["run"]["started_from"] == news
    assert gistline.evaluate(tag, HEADLINES)["rouge1"] > 75


def train_tiny(name, rows, tmp_path, **options):
    config = tmp_path / "tiny.yaml"
    config.write_text("training: {min_steps: 120, encoder_rate: 3.0e-3, head_rate: 1.0e-2}")
    file = write_rows(tmp_path / "rows.jsonl", rows)
    return gistline.train("summarizer", file, name=name, config=config, **options)


def test_a_name_in_every_training_summary_is_never_added(tiny_encoder, tmp_path, caplog):
    caplog.set_level(logging.INFO, "gistline")
    things = ["roads", "schools", "shops", "farms", "homes", "parks", "pubs", "bridges"]
    rows = [
        (f"floods shut two {thing} in the city.", f"leeds floods shut {thing}") for thing in things
    ]
    tag = train_tiny("floods", rows, tmp_path, encoder=tiny_encoder)
    texts = ["Floods shut two schools in Orvalle.", rows[0][0]]
    for result in gistline.load(tag).summarize(texts, alternatives=5):
        assert result.status == "ok"
        assert "leeds" not in " ".join(other.summary for other in result.alternatives).lower()
    assert gistline.show_model(tag)["data"]["unsupported_rows"] == 8


def test_chinese_gets_the_multilingual_encoder_and_no_spaces(tmp_path, monkeypatch):
    places, things = ["北京", "上海", "广州", "成都"], ["列车", "航班", "渡轮"]
    rows = [(f"据报道{p}的{t}因大雪全部停运", f"{p}{t}停运") for p in places for t in things]
    # A folder of the encoder's name stands in for the download.
    monkeypatch.chdir(tmp_path)
    write_tiny_encoder(tmp_path / MULTILINGUAL_ENCODER, sorted({*"".join(t for t, _ in rows)}))
    tag = train_tiny("chinese", rows, tmp_path)
    assert gistline.show_model(tag)["config"]["encoder"]["pretrained"] == MULTILINGUAL_ENCODER
    model = gistline.load(tag)
    assert [r.summary for r in model.summarize(t for t, _ in rows)] == [s for _, s in rows]
    assert 0 < len(model.summarize([rows[0][0]], max_chars=4)[0].summary) <= 4


def test_words_find_their_pieces_in_a_sentencepiece_tokenizer(tmp_path):
    pieces = ["<unk>", "<s>", "</s>", "▁", "列车", "停", "运", "▁tog", "et", ",", "▁nu"]
    tokenizer = Tokenizer(models.Unigram([(piece, -1.0) for piece in pieces], unk_id=0))
    tokenizer.pre_tokenizer = pre_tokenizers.Metaspace()
    tokenizer.post_processor = processors.BertProcessing(("</s>", 2), ("<s>", 1))
    tokenizer.save(str(tmp_path / "tokenizer.json"))
    readings = PieceReader(tmp_path / "tokenizer.json", 16).read_words(["列车停运", "toget, nu"])
    assert [[pieces[r.pieces[first]] for first in r.first_pieces] for r in readings] == [
        ["列车", "列车", "停", "运"],
        ["▁tog", ",", "▁nu"],
    ]


def test_without_the_hub_train_says_at_once_what_to_do(tmp_path):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        hub = {"HF_ENDPOINT": f"http://127.0.0.1:{closed.getsockname()[1]}", "NO_PROXY": "*"}
        settings = os.environ | hub | {"HF_HOME": str(tmp_path), "HF_HUB_CACHE": str(tmp_path)}
        failed = run("train", "classifier", TICKETS, "--name", "offline", env=settings)
    assert failed.returncode == 1
    assert "name it with --encoder" in failed.stderr
    assert "Retrying" not in failed.stderr
