import gzip
import json
import random

import numpy as np
import pytest
import torch
from safetensors.torch import load_file

import gistline
from gistline import GistlineError
from gistline_training.cbow import AttentionCbow
from gistline_training.vector_files import read_vectors
from tests.support import TICKETS, folder_of, run

TOPICS = [["cat", "dog", "horse", "goat"], ["bus", "train", "tram", "ferry"]]


@pytest.fixture
def barely(tmp_path):
    """A config that leaves the first weights as they are."""

    def write(preset):
        training = "{epochs: 1, min_steps: 1, encoder_rate: 1.0e-9}"
        (file := tmp_path / "barely.yaml").write_text(
            f"{{extends: {preset}, training: {training}}}"
        )
        return file

    return write


@pytest.mark.parametrize("attention", [False, True])
@torch.no_grad()
def test_a_context_is_the_weighted_mean_of_the_neighbours(attention):
    """With zero weights, that is plain CBOW's mean."""
    torch.manual_seed(0)
    network, pieces = AttentionCbow(20, 6, 2, attention=True), torch.randint(20, (1, 9))
    if attention:
        network.by_word.weight.normal_()
        network.by_offset.normal_()
    found = network.contexts(pieces, torch.arange(9)[None] < 7)[0]
    for centre in range(7):
        offsets = torch.tensor([i for i in (-2, -1, 1, 2) if 0 <= centre + i < 7])
        words = pieces[0, centre + offsets]
        weights = (
            network.by_word.weight[words, offsets + 2] + network.by_offset[offsets + 2]
        ).exp()
        vectors = network.vectors(words)
        wanted = weights @ vectors / weights.sum() if attention else vectors.mean(0)
        torch.testing.assert_close(found[centre], wanted)


def test_embeddings_group_a_topics_words_and_start_a_preset(tmp_path, barely):
    rng = random.Random(0)
    lines = [" ".join(rng.choices(rng.choice(TOPICS), k=6)) + " my" for _ in range(300)]
    (tmp_path / "texts.txt").write_text("\n".join(lines))
    done = run("pretrain", "embeddings", "texts.txt", "--dim", 12, cwd=tmp_path)
    assert done.stdout == "embeddings.txt\n"
    head, *rows = (line.split() for line in (tmp_path / "embeddings.txt").read_text().splitlines())
    assert head == ["9", "12"]
    vectors = {word: np.array(cells, float) for word, *cells in rows}
    for topic in TOPICS:
        nearest = sorted(vectors, key=lambda w: np.linalg.norm(vectors[w] - vectors[topic[0]]))
        assert set(nearest[:4]) == set(topic)
    with pytest.raises(GistlineError, match="exists"):
        gistline.pretrain("embeddings", TICKETS, output=tmp_path / "embeddings.txt")

    options = {"config": barely("bilstm"), "embeddings": tmp_path / "embeddings.txt"}
    tag = gistline.train("classifier", TICKETS, name="embedded", **options)
    table = load_file(folder_of(tag) / "weights.safetensors")["encoder.pieces.weight"]
    cat, bus = table[gistline.load(tag).reader.pieces_among(["cat", "bus"])]
    assert np.corrcoef(cat - bus, vectors["cat"] - vectors["bus"])[0, 1] > 0.999


CLEAN = b"3 4\nThe 1 2 3 4\nthe 0 0 0 0\n2019 5 6 7 8\n"


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("v.txt", CLEAN),
        ("glove.txt", CLEAN[4:] + b". . . 1 1 1 1"),
        ("windows.vec", b"\xef\xbb\xbf" + CLEAN.replace(b"\n", b" \r\n") + b"\r\n"),
        ("v.txt.gz", gzip.compress(CLEAN)),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_vectors_are_read_as_people_save_them(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    found = read_vectors(tmp_path / name, {"the"}, others=9)
    assert {word: list(v) for word, v in found.items()} == {
        "the": [1, 2, 3, 4],
        "0000": [5, 6, 7, 8],
    }


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN[:-5], "line 4"),
        (CLEAN.replace(b"3 4", b"9 4", 1), "cut short"),
        (CLEAN.replace(b"7", b"nan"), "line 4"),
        (CLEAN.replace(b"7", b"x"), "line 4"),
        (b"1 4\nthe \x00\x00\x80\xbf", "text format"),
        (b"other 1 2 3 4", "no word of these texts"),
    ],
)
def test_bad_vectors_are_refused(tmp_path, content, message):
    (tmp_path / "v.txt").write_bytes(content)
    with pytest.raises(GistlineError, match=message):
        read_vectors(tmp_path / "v.txt", {"the"}, others=9)


def test_an_autoencoder_copies_clean_input_and_starts_a_classifier(tmp_path, barely):
    """Each sentence is one word three times, so a swapped word can be told from its fellows."""
    rng, words = random.Random(0), TOPICS[0] + TOPICS[1]
    lines = [" ".join(f"{w} {w} {w}." for w in rng.choices(words, k=4)) for _ in range(600)]
    (file := tmp_path / "texts.txt").write_text("\n".join(lines))
    made = gistline.pretrain("autoencoder", file, output=tmp_path / "made", dim=32, epochs=12)
    assert made["rebuilt"] > 90
    assert made["restored"] > 2 * made["copied"]

    options = {"name": "started", "config": barely("hierarchical"), "encoder": tmp_path / "made"}
    stored = load_file(
        folder_of(gistline.train("classifier", TICKETS, **options)) / "weights.safetensors"
    )
    for name, weight in load_file(tmp_path / "made" / "weights.safetensors").items():
        torch.testing.assert_close(stored[name], weight)

    (tmp_path / "made" / "encoder.json").write_text(json.dumps({"format_version": 2}))
    with pytest.raises(GistlineError, match="Upgrade gistline"):
        gistline.train("classifier", TICKETS, **options)


def test_texts_that_share_no_word_leave_nothing_behind(tmp_path):
    (file := tmp_path / "texts.txt").write_text("one two\nthree four\n")
    with pytest.raises(GistlineError, match="too little to learn from"):
        gistline.pretrain("embeddings", file, output=tmp_path / "out.txt")
    assert list(tmp_path.iterdir()) == [file]
