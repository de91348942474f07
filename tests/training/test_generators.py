"""The from-scratch decoders in training: one pass, teacher forcing and REINFORCE."""

import itertools
import random

import numpy as np
import pytest
import torch
import yaml

from benchmarks import reversal
from gistline_models.decoder import GraphDecoder
from gistline_models.networks import attention
from gistline_models.parts import Forcing
from gistline_models.vocabulary import END
from gistline_training.configs import read_config
from gistline_training.reinforce import reinforce_loss
from gistline_training.scratch_learners import GeneratorLearner, forcing_at
from gistline_training.scratch_origins import scratch_origin
from gistline_training.summarizer_learner import SOURCE_INPUTS
from tests.support import HEADLINES, NEWS_TEXTS, examples_in

CONTEXTS = zip(
    ["last", "transform", "mean", "max"],
    ["first-state", "input", "beside-word", "input"],
    strict=True,
)
VARIANTS = [
    *({"extends": name} for name in ("abs", "abs-bow", "abs-conv", "tag-cnn", "in-cnn")),
    *({"extends": name} for name in ("bahdanau", "luong", "luong-local", "hard")),
    {"extends": "abs", "encoder": {"kind": "none"}},
    {"extends": "abs", "decoder": {"copying": True}},
    {"extends": "luong", "encoder": {"kind": "self-attention", "dim": 32}},
    {"extends": "bahdanau", "decoder": {"copying": False, "layers": 2, "cell": "rnn"}},
    {"extends": "luong", "decoder": {"input_feeding": False, "attention": {"kind": "local-m"}}},
    *(
        {"extends": "seq2seq", "decoder": {"attention": {"context": context, "enters": enters}}}
        for context, enters in CONTEXTS
    ),
]


def learner_of(fields, folder):
    torch.manual_seed(0)
    (file := folder / "config.yaml").write_text(yaml.safe_dump(fields))
    config = read_config("summarizer", file=file)
    origin = scratch_origin(config.encoder, NEWS_TEXTS, None, folder / "tokenizer.json", print)
    return GeneratorLearner(config, origin, examples_in(HEADLINES)).eval()


def batch_of(learner, rows):
    return {
        name: torch.from_numpy(a) for name, a in learner.collate(rows, random.Random(0)).items()
    }


@pytest.mark.parametrize("fields", VARIANTS, ids=str)
@torch.no_grad()
def test_step_by_step_decoding_equals_the_training_pass(fields, tmp_path):
    learner = learner_of(fields, tmp_path)
    network, batch = learner.network, batch_of(learner, [1, 0, 2])
    memory, state = network.encode(*(batch[name] for name in SOURCE_INPUTS))
    thought = network.follow(memory, state, batch["targets"], forcing=1)
    trained = network.log_likelihood(memory, thought, batch["targets"])[0].exp()

    decoder = GraphDecoder(*(stage.run for stage in learner.stages().values()))
    state, targets = (
        decoder.encode(learner.sources[1:2]),
        batch["targets"][0][batch["target_mask"][0]],
    )
    known = len(learner.vocabulary)
    assert 0 < (targets >= known).sum() < len(targets) - 1
    for step, (previous, word) in enumerate(itertools.pairwise([END, *targets.tolist()])):
        log_probs, state = decoder.step(state, np.array([[previous]]), np.zeros((1, 1, 2), int))
        chances = np.exp(log_probs[0, 0])
        assert chances.sum() == pytest.approx(1, abs=1e-5)
        # Without copying, training sees one word for all the rare ones.
        rare = network.gate is None and network.known(torch.tensor(word)) == 1
        found = chances[1] + chances[known:].sum() if rare else chances[word]
        assert found == pytest.approx(trained[step].item(), abs=1e-6)


@pytest.mark.parametrize("fields", VARIANTS, ids=str)
def test_every_trained_weight_gets_a_gradient(fields, tmp_path):
    """Several processes would wait for one that gets none."""
    learner = learner_of(fields, tmp_path).train()
    learner.loss(batch_of(learner, [0, 1, 2])).backward()
    trained = [named for named in learner.named_parameters() if named[1].requires_grad]
    assert not [name for name, weight in trained if weight.grad is None or not weight.grad.any()]


@pytest.mark.parametrize("preset", ["abs", "luong"])
@torch.no_grad()
def test_unforced_a_decoder_reads_its_own_words(preset, tmp_path):
    learner = learner_of({"extends": preset}, tmp_path)
    network, batch = learner.network, batch_of(learner, [0, 1])
    start = network.encode(*(batch[name] for name in SOURCE_INPUTS))
    free = network.follow(*start, batch["targets"], forcing=0)
    own = network.chances(start[0], free).argmax(2)
    torch.testing.assert_close(network.follow(*start, own, forcing=1).features, free.features)
    assert not torch.allclose(network.follow(*start, batch["targets"], 1).features, free.features)


def test_forcing_falls_from_one_to_its_ratio():
    def course(schedule):
        return [forcing_at(Forcing(ratio=0.6, schedule=schedule), p) for p in (0, 0.25, 0.5, 1)]

    assert course("constant") == pytest.approx([0.6] * 4)
    assert course("linear") == pytest.approx([1, 0.9, 0.8, 0.6])
    assert course("sigmoid") == pytest.approx([1, 0.98, 0.8, 0.6], abs=0.005)


def test_the_mean_reinforce_gradient_is_the_exact_one(monkeypatch):
    """Two steps over three words. The first choice feeds the second's query, as in a decoder."""
    monkeypatch.setattr(attention, "SAMPLED_SHARE", 1)
    torch.manual_seed(0)
    hard, states, worth = attention.Hard("bilinear", 4), torch.randn(3, 4), torch.randn(2, 4)
    query, weight, count = torch.randn(4), hard.score.between.weight, 200_000

    keys = hard.score.prepare(states)
    expected = sum(
        (keys @ query).softmax(0)[first]
        * (keys @ states[first]).softmax(0)[second]
        * (states[first] @ worth[0] + (states[first] + states[second]) @ worth[1] - 10)
        for first, second in itertools.product(range(3), repeat=2)
    )
    [exact] = torch.autograd.grad(-expected, weight)

    memory = {"keys": hard.score.prepare(states)[None], "padding": torch.zeros(1, 1, 3)}
    first = hard(query.expand(count, 1, 4), memory, None)
    second = hard(read := first.weights @ states, memory, None)
    rewards = torch.cat([read @ worth[0], (read + second.weights @ states) @ worth[1]], 1) - 5
    drawn = torch.cat([first.drawn, second.drawn], 1)[:, :, 0]
    loss = reinforce_loss(rewards, drawn, torch.ones(count, 2, dtype=torch.bool)) / count
    [estimate] = torch.autograd.grad(loss, weight)
    assert (estimate - exact).norm() < 0.03 * exact.norm()


def test_attention_learns_to_reverse_and_beats_none(tmp_path):
    lengths = range(10, 15)
    (right, aligned, _), (without, *_) = (
        reversal.judge(reversal.train(f"reversal-{kind}", kind, lengths, 400, tmp_path), lengths)
        for kind in ("global", "none")
    )
    assert right > 0.9
    assert aligned > 0.8
    assert without < right - 0.3
