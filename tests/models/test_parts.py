"""Each part of a from-scratch network against its equation."""

import itertools

import pytest
import torch
from torch import nn

from gistline_models import parts
from gistline_models.networks import attention, contexts
from gistline_models.networks.cells import Cell
from gistline_models.networks.encoder import padding_of
from gistline_models.networks.scores import SCORES
from gistline_models.networks.sequences import sequence_encoder
from gistline_models.networks.tagger import Tagger
from gistline_models.vocabulary import END, RESERVED, UNKNOWN

DIM, LENGTHS = 8, [16, 9, 1]
MASK = torch.arange(16) < torch.tensor(LENGTHS)[:, None]
SMALL = {"dim": DIM, "word_dim": DIM}
DECODER = parts.FeedForwardDecoder(kind="feed-forward", context=3, **SMALL)


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)
    with torch.no_grad():
        yield


def close(found, wanted):
    torch.testing.assert_close(found, wanted, atol=1e-5, rtol=1e-4)


FORMULAS = {
    "dot": lambda _, q, h: q @ h,
    "scaled-dot": lambda _, q, h: q @ h / DIM**0.5,
    "bilinear": lambda s, q, h: q @ s.between.weight @ h,
    "additive": lambda s, q, h: (
        s.weigh.weight[0] @ (s.of_query.weight @ q + s.of_state.weight @ h + s.of_state.bias).tanh()
    ),
}


@pytest.mark.parametrize("name", SCORES)
def test_a_score_is_its_formula(name):
    score, queries, states = SCORES[name](DIM), torch.randn(2, 3, DIM), torch.randn(2, 5, DIM)
    found = score(queries, score.prepare(states))
    for text, beam, place in itertools.product(range(2), range(3), range(5)):
        wanted = FORMULAS[name](score, queries[text, beam], states[text, place])
        close(found[text, beam, place], wanted)


@pytest.mark.parametrize("name", ["rnn", "gru", "lstm"])
def test_a_cell_is_torchs(name):
    ours = Cell(name, 5, DIM)
    theirs = {"rnn": nn.RNNCell, "gru": nn.GRUCell, "lstm": nn.LSTMCell}[name](5, DIM)
    for side, gates in (("ih", ours.input_gates), ("hh", ours.hidden_gates)):
        getattr(theirs, f"weight_{side}").copy_(gates.weight)
        getattr(theirs, f"bias_{side}").copy_(gates.bias)
    inputs, state = torch.randn(4, 5), torch.randn(4, ours.state_dim)
    lstm = name == "lstm"
    wanted = torch.cat(theirs(inputs, state.chunk(2, 1)), 1) if lstm else theirs(inputs, state)
    close(ours(inputs[None], state[None])[0], wanted)


def attended(module, written=0):
    query, keys = torch.randn(3, 4, DIM), torch.randn(3, 16, DIM)
    memory = {"keys": keys, "padding": padding_of(MASK)}
    return module(query, memory, torch.full((3, 4, 1), float(written))), query, query @ keys.mT


@pytest.mark.parametrize("training", [True, False])
@pytest.mark.parametrize(
    "config",
    [parts.WholeAttention(kind=kind) for kind in ("global", "hard")]
    + [parts.LocalAttention(kind=kind, half_width=2) for kind in ("local-m", "local-p")],
    ids=lambda config: config.kind,
)
def test_padding_gets_no_weight(config, training):
    (weights, focus, _), *_ = attended(attention.attention_from(config, DIM).train(training), 12)
    for values in (weights, focus.exp()):
        assert not values.masked_select(~MASK[:, None]).any()
    close(focus.exp().sum(2), torch.ones(3, 4))


@pytest.mark.parametrize("written", [0, 5, 40])
def test_the_monotonic_window_follows_the_words_written(written):
    (weights, *_), _, scores = attended(attention.Monotonic("dot", DIM, 2), written)
    for text, length in enumerate(LENGTHS):
        centre, wanted = min(written, length - 1), torch.zeros(4, 16)
        window = slice(max(centre - 2, 0), min(centre + 3, length))
        wanted[:, window] = scores[text, :, window].softmax(1)
        close(weights[text], wanted)
        assert torch.equal(weights[text] > 0, wanted > 0)


def test_the_predicted_window_is_a_softmax_under_a_bell():
    module = attention.Predictive("dot", DIM, 3)
    module.place[2].weight *= 8
    (weights, *_), query, scores = attended(module)
    for text, beam in itertools.product(range(3), range(4)):
        hidden = (module.place[0].weight @ query[text, beam]).tanh()
        centre = LENGTHS[text] * (module.place[2].weight[0] @ hidden).sigmoid()
        inside = torch.tensor([j for j in range(LENGTHS[text]) if abs(j - centre) <= 3])
        wanted = torch.zeros(16)
        bell = (-((inside - centre) ** 2) / (2 * 1.5**2)).exp()
        wanted[inside] = scores[text, beam, inside].softmax(0) * bell
        close(weights[text, beam], wanted)
        assert torch.equal(weights[text, beam] > 0, wanted > 0)


def test_hard_attention_answers_with_the_likeliest_word():
    (weights, *_), _, scores = attended(attention.Hard("dot", DIM).eval())
    best = (scores + padding_of(MASK)).argmax(2)
    assert torch.equal(weights, nn.functional.one_hot(best, 16).float())


def test_a_bidirectional_encoder_is_torchs_on_packed_texts():
    encoder = sequence_encoder(parts.RecurrentEncoder(kind="recurrent", layers=2, **SMALL), 30)
    theirs = nn.LSTM(DIM, DIM // 2, 2, batch_first=True, bidirectional=True)
    for ending, scans in (("", encoder.recur.forwards), ("_reverse", encoder.recur.backwards)):
        for layer, scan in enumerate(scans):
            for name, weight in scan.loop.named_parameters():
                getattr(theirs, f"{name[:-1]}{layer}{ending}").copy_(weight)
    pieces = torch.randint(30, (3, 16))
    packed, (last, _) = theirs(
        nn.utils.rnn.pack_padded_sequence(encoder.pieces(pieces), LENGTHS, True)
    )
    states = encoder.eval()(pieces, MASK)
    close(states[MASK], nn.utils.rnn.pad_packed_sequence(packed, True)[0][MASK])
    close(encoder.last(states, MASK)[:, 0], torch.cat([last[2], last[3]], 1))


def encoded(encoder, words, mask, context):
    memory = encoder.eval().remember(words, mask)
    memory |= {"padding": padding_of(mask), "word_ids": torch.where(mask, words, UNKNOWN)[:, None]}
    return encoder(memory, context, context[:, :, -1:])[0]


@pytest.mark.parametrize(
    "config",
    [
        parts.BagEncoder(kind="bag", **SMALL),
        parts.ConvolutionEncoder(kind="convolution", **SMALL),
        parts.AttentionEncoder(kind="attention", **SMALL),
        *(parts.GatedEncoder(kind=kind, **SMALL) for kind in ("tag-cnn", "in-cnn")),
    ],
    ids=lambda config: config.kind,
)
def test_an_encoder_reads_the_words_and_not_the_padding(config):
    encoder, context = (
        contexts.context_encoder(config, 9, DECODER, 9),
        torch.randint(2, 9, (3, 2, 3)),
    )
    words = torch.randint(2, 9, (3, 16))
    found = encoded(encoder, words, MASK, context)
    wider = torch.cat([torch.where(MASK, words, 3), words], 1), nn.functional.pad(MASK, (0, 16))
    close(encoded(encoder, *wider, context), found)
    assert not torch.allclose(encoded(encoder, words.roll(1, 0), MASK, context), found)
    guided = not torch.allclose(encoded(encoder, words, MASK, context.flip(1)), found)
    assert guided == (config.kind not in ("bag", "convolution"))


def test_abs_matches_plain_words_and_reads_their_neighbours():
    encoder = contexts.Attention(parts.AttentionEncoder(kind="attention", **SMALL), 30, DECODER, 9)
    words, context = torch.randint(30, (3, 16)), torch.randint(9, (3, 1, 3))
    vectors, (table, _, project) = encoder.pieces.weight[words[1, :9]], encoder.query
    weights = (vectors @ project(table.weight[context[1, 0]].flatten())).softmax(0)
    smoothed = torch.stack([vectors[max(j - 2, 0) : j + 3].sum(0) for j in range(9)])
    close(encoded(encoder, words, MASK, context)[1, 0], encoder.project(weights @ smoothed))


def test_a_taggers_steps_multiply_to_the_chance_of_its_tags():
    encoder = sequence_encoder(parts.RecurrentEncoder(kind="recurrent", **SMALL), 30)
    tagger, places = Tagger(encoder, 0).eval(), torch.arange(16)[None]
    ids = torch.where(places < 5, RESERVED + places, UNKNOWN)
    memory, first = tagger.encode(places, None, places, ids)
    keep = memory["keep"][0, 0, :5].sigmoid()
    for tags in map(torch.tensor, itertools.product([False, True], repeat=5)):
        state, total = {"focus": first["focus"][:, None]}, 1
        for previous, word in itertools.pairwise([END, *ids[0, :5][tags].tolist(), END]):
            chances, state = tagger.step(memory, state, torch.tensor([[previous]]), None)
            total *= chances[0, 0, word]
        close(total, torch.where(tags, keep, 1 - keep).prod())
