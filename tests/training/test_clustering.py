"""Prototypes, on states whose groups are known."""

from types import SimpleNamespace

import numpy as np
import pytest

import gistline
from gistline_models.prototypes import placed
from gistline_models.tiers import Embedding
from gistline_training.clustering import learn_prototypes
from gistline_training.configs import read_config
from gistline_training.origins import choose_origin
from tests.support import ROOT, TICKETS, examples_in, labelled


def prototypes_of(states, labels, count):
    truth = np.eye(count, dtype=np.float32)[labels]
    data = SimpleNamespace(
        balanced_sample=lambda _, least: np.arange(len(states)),
        passages=SimpleNamespace(take=lambda rows: rows),
        truth=lambda rows: truth[rows],
    )
    tier = SimpleNamespace(embed=lambda rows, _: Embedding(4 * truth[rows], states[rows, None]))
    return learn_prototypes(tier, data, pieces=0)


def scattered(rng, groups):
    centres = np.random.default_rng(0).normal(size=(6, 32))
    centres[3:] = -centres[:3]
    return (centres[groups] + rng.normal(0, 0.3, (len(groups), 32))).astype(np.float32)


def test_labels_that_no_line_can_part_are_told_apart_however_rare():
    rng = np.random.default_rng(1)
    groups = rng.permutation(np.repeat(np.arange(6), [300, 60, 20, 300, 60, 20]))
    found = prototypes_of(scattered(rng, groups), groups % 3, count=3)
    new = rng.integers(6, size=200)
    undecided = np.zeros((200, 3), dtype=np.float32)
    assert (found.joined(undecided, scattered(rng, new)).argmax(axis=1) == new % 3).all()


def test_no_prototype_is_a_single_rows_state():
    states = np.random.default_rng(1).normal(size=(200, 32)).astype(np.float32)
    found = prototypes_of(states, np.arange(200) % 2, count=2)
    assert (found.directions @ placed(states, found.mean, found.axes).T).max() < 0.99


def test_the_least_sample_still_has_two_rows_of_each_label(tiny_config):
    config = read_config("classifier", file=tiny_config)
    data = labelled(config, choose_origin(config, [], None, print), examples_in(TICKETS))
    counts = []

    def embed(passages, _):
        counts.append(len(passages))
        states = np.random.default_rng(1).normal(size=(len(passages), 1, 32))
        return Embedding(states[:, 0], states)

    learn_prototypes(SimpleNamespace(embed=embed), data, pieces=1)
    assert counts == [2 * len(data.labels)]


@pytest.mark.parametrize("labels", [[0, 1], [0, 0, 0, 0, 0, 2]], ids=["one row each", "one none"])
def test_too_few_rows_still_give_numbers(labels):
    states = scattered(np.random.default_rng(1), labels)
    found = prototypes_of(states, labels, count=3)
    assert found.nearness(states).argmax(axis=1).tolist() == labels
    assert np.isfinite(found.joined(np.zeros((len(labels), 3)), states)).all()


def test_a_small_file_gives_none(desk):
    assert gistline.load(desk).cascade.tiers[-1].prototypes is None


def test_a_stored_classifier_answers_with_them():
    model = gistline.load(ROOT / "tests" / "format5" / "classifier")
    encoder, passages = model.cascade.tiers[-1], model.reader.read(["My parcel is late"])
    logits, states = encoder.embed(passages, 1)
    joined = encoder.prototypes.joined(logits, states[:, -1])
    assert np.array_equal(encoder.consult(passages, 1).logits, joined)
    assert not np.allclose(joined, logits)
