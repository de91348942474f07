"""Each model learns a few rows by heart, is stored, reloads, and answers as it did in torch."""

import random

import numpy as np
import pytest
import torch

import gistline
from gistline_models.decoder import GraphDecoder
from gistline_models.networks.encoder import Dropout
from gistline_training.configs import read_config
from gistline_training.origins import ENGLISH_ENCODER, choose_origin
from gistline_training.pointer_learner import PointerLearner
from gistline_training.pretrained import load_pretrained
from gistline_training.restore import load_in_torch
from tests.support import HEADLINES, NEWS_TEXTS, TICKET_TEXTS, TICKETS, examples_in, folder_of


def test_the_summarizer_overfits_and_answers_as_in_torch(news):
    stored = gistline.load(news).summarize(NEWS_TEXTS)
    assert stored == load_in_torch(folder_of(news)).summarize(NEWS_TEXTS)
    assert stored[15].summary == "Ferry fares to rise by 6% in April"
    # "destroys" is in one summary only, so the source's own form stands in for it.
    assert stored[2].summary == "Fire destroyed furniture warehouse"
    assert gistline.evaluate(news, HEADLINES)["rouge1"] > 90


def test_the_classifier_overfits_and_answers_as_in_torch(desk):
    stored = gistline.load(desk).classify(TICKET_TEXTS)
    assert [result.label for result in stored] == [label for _, label in examples_in(TICKETS)]
    in_torch = load_in_torch(folder_of(desk)).classify(TICKET_TEXTS)
    for ours, theirs in zip(stored, in_torch, strict=True):
        assert ours.scores == pytest.approx(theirs.scores, abs=0.01)


def test_a_stored_score_is_the_exported_models(news):
    scores = gistline.show_model(news)["scores"]
    assert set(scores) == {"rouge1", "rouge2", "rougeL"}
    assert scores.items() <= gistline.evaluate(news, HEADLINES).items()


def test_a_model_holds_no_row_of_its_data(news):
    contents = b"".join(file.read_bytes().lower() for file in folder_of(news).iterdir())
    assert b"north pier" not in contents


def test_step_by_step_decoding_equals_the_training_pass(tiny_config):
    config = read_config("summarizer", file=tiny_config)
    learner = PointerLearner(config, choose_origin(config, [], None, print), examples_in(HEADLINES))
    learner.eval()
    batch = learner.collate([0], random.Random(1))
    assert batch["rooms"].any()
    tensors = {name: torch.from_numpy(array) for name, array in batch.items()}
    inputs = [tensors[name] for name in ("pieces", "piece_mask", "first_pieces", "word_ids")]
    network = learner.network
    with torch.no_grad():
        whole = network.follow(*network.encode(*inputs), tensors["targets"], tensors["rooms"])

    decoder = GraphDecoder(*(stage.run for stage in learner.stages().values()))
    state = decoder.encode(learner.sources[:1])
    for step, previous in enumerate([0, *batch["targets"][0, :-1]]):
        room = batch["rooms"][:, step, None]
        log_probs, state = decoder.step(state, np.array([[previous]]), room)
        assert np.exp(log_probs).sum() == pytest.approx(1, abs=1e-5)
        np.testing.assert_allclose(np.exp(log_probs[0, 0]), whole[0, step], atol=1e-5)


def test_the_default_encoder_computes_what_transformers_does():
    from transformers import AutoModel, AutoTokenizer

    inputs = AutoTokenizer.from_pretrained(ENGLISH_ENCODER)(
        TICKET_TEXTS[:4], padding=True, return_tensors="pt"
    )
    mask = inputs.attention_mask.bool()
    theirs = AutoModel.from_pretrained(ENGLISH_ENCODER)(**inputs).last_hidden_state
    ours = load_pretrained(ENGLISH_ENCODER, dropout=0)[0].eval()(inputs.input_ids, mask)
    torch.testing.assert_close(ours[mask], theirs[mask], atol=1e-4, rtol=1e-4)


def test_dropout_drops_its_share_and_keeps_the_mean():
    torch.manual_seed(0)
    dropped = Dropout(0.25)(torch.ones(50_000, 8))
    # By column, since each random number gives eight neighbours their bytes.
    assert (dropped == 0).float().mean(dim=0).tolist() == pytest.approx([0.25] * 8, abs=0.01)
    assert dropped.mean().item() == pytest.approx(1, abs=0.01)
