"""Label columns as people save them, and what `train` makes of hard files."""

import json
import logging
import random
from statistics import fmean

import pytest
import yaml

import gistline
from gistline.example_files import read_rows
from gistline.label_checks import check_labels
from gistline.tables.table import Reading
from tests.support import TICKETS, folder_of, run, write_rows

WORDS = {
    "zeta": ["invoice", "charged", "refund", "payment"],
    "10": ["parcel", "courier", "tracking", "arrived"],
    "2": ["password", "locked", "account", "code"],
}
FILLER = ["the", "my", "is", "to", "and", "for", "i", "a", "not", "it"]


@pytest.fixture
def read(tmp_path):
    def save_and_read(name, content, **columns):
        (tmp_path / name).write_text(content, encoding="utf-8")
        return read_rows(tmp_path / name, "classifier", Reading(**columns))

    return save_and_read


@pytest.mark.parametrize(
    ("name", "content", "separator"),
    [
        ("a.jsonl", '{"text":"x","labels":["b","a"]}\n{"text":"y","labels":["a"]}', None),
        ("a.jsonl", '{"text":"x","label":["a","b","A "]}\n{"text":"y","label":"a"}', None),
        ("a.csv", "text,label\nx,a | b|\ny,a\n", "|"),
        ("a.csv", 'text,Labels\nx,"a, b"\ny,a\n', ","),
        ("pandas.csv", "text,label\nx,\"['a', 'b']\"\ny,['a']\n", None),
        ("json.csv", 'text,label\nx,"[""a"",""b""]"\ny,"[""a""]"\n', None),
    ],
)
def test_several_labels_read_alike_however_they_are_saved(read, name, content, separator):
    rows = read(name, content, label_separator=separator)
    assert (rows.cases, rows.multi_label) == ([("x", ["a", "b"]), ("y", ["a"])], True)


def test_brackets_in_a_plain_label_do_not_make_a_list(read):
    rows = read("a.csv", "text,label\nx,[urgent]\ny,[1]\n")
    assert (rows.cases, rows.multi_label) == ([("x", ["[urgent]"]), ("y", ["[1]"])], False)


def test_an_empty_list_is_a_row_with_no_label_and_a_blank_is_left_out(read, caplog):
    lines = [json.dumps({"text": "x", "labels": cell}) for cell in (["a"], [], None, [" "])]
    assert read("a.jsonl", "\n".join(lines)).cases == [("x", ["a"]), ("x", [])]
    assert "2 of 4 rows for a blank label (line 3, 4)" in caplog.text


def test_conflicts_and_joined_labels_are_reported(read, caplog):
    check_labels(
        read("a.csv", "text,label\nHi,a\nhi ,b\nhi,b\nok,a\nok,a\nboth,a;b\n"), "a.csv", None
    )
    assert "different labels: 1, in 3 rows" in caplog.text
    assert '"hi": a (line 2), b (line 3)' in caplog.text
    assert "--label-separator ';'" in caplog.text


def ticket(rng, *labels, filler=4):
    words = [word for label in labels for word in rng.sample(WORDS[label], 2)]
    return " ".join(rng.choices(FILLER, k=filler) + words)


def tickets(seed, count):
    rng = random.Random(seed)
    return [{"text": ticket(rng, n), "label": n} for n in rng.choices(list(WORDS), k=count)]


@pytest.fixture
def train(tiny_config, tmp_path, caplog):
    caplog.set_level(logging.INFO, "gistline")

    def train_on(rows, student=None, encoder=None, **options):
        fields = yaml.safe_load(tiny_config.read_text())
        fields["encoder"] |= encoder or {}
        fields["training"]["min_steps"] = 120
        fields["student"] = student and student | {"transfer_pieces": 20_000, "buckets": 512}
        (tmp_path / "config.yaml").write_text(yaml.safe_dump(fields))
        file = write_rows(tmp_path / "train.jsonl", rows)
        options["config"] = tmp_path / "config.yaml"
        return gistline.train("classifier", file, name="labels", **options)

    return train_on


def test_a_sorted_lopsided_file_trains_a_cascade_that_knows_strangers(train, caplog):
    rng = random.Random(0)
    rows = [row for row in tickets(0, 1700) if row["label"] != "2"]
    rows += [{"text": ticket(rng, "2"), "label": "2"} for _ in range(11)]
    rows += [{"text": "ferry fares rise in april", "label": "NA"}]
    tag = train(sorted(rows, key=lambda row: row["label"]), student={"alone": False})
    assert "only one row are kept, but learn little: NA" in caplog.text
    calibration = gistline.show_model(tag)["calibration"]
    assert (calibration["supported"], calibration["precision"]) == (True, 0.95)
    assert calibration["hand_over"]["dev_share"] < 0.4
    assert gistline.load(tag).cascade.tiers[-1].prototypes

    new = tickets(1, 90)
    texts = [row["text"] for row in new] + [rows[-1]["text"], "qzx vvk", "δέμα άργησε"]
    done = run("classify", "--model", tag, "--json", "--top-k", 4, *texts)
    *results, only, gibberish, greek = map(json.loads, done.stdout.splitlines())
    assert [result["label"] for result in results] == [row["label"] for row in new]
    assert all(max(r["scores"], key=r["scores"].get) == r["label"] for r in results)
    for label in WORDS:
        assert fmean(r["status"] == "ok" for r in results if r["label"] == label) > 0.5, label
    assert (only["label"], gibberish["status"], greek["status"]) == ("NA", "unsure", "unsure")


def test_noisy_labels_cannot_support_a_high_precision_but_can_a_low_one(train, caplog, tmp_path):
    def noisy(seed, count):
        rng = random.Random(seed)
        return [row | {"label": "2"} if rng.random() < 0.3 else row for row in tickets(seed, count)]

    rows = [row | {"label": "10"} if n % 5 == 0 else row for n, row in enumerate(noisy(0, 1500))]
    assert not gistline.show_model(train(rows, precision=0.99))["calibration"]["supported"]
    assert "cannot support a precision of 0.99" in caplog.text
    scores = gistline.evaluate(train(rows, precision=0.5), write_rows(tmp_path / "t.jsonl", rows))
    assert "held-out rows are answered" in caplog.text
    assert scores["coverage"] > 80
    assert scores["ok_precision"] > 50


def test_fast_stores_the_student_alone_and_the_same_seed_the_same_files(train):
    first, second = (train(tickets(0, 300), student={"alone": True}) for _ in range(2))
    assert gistline.show_model(first)["checksums"] == gistline.show_model(second)["checksums"]
    assert not {"classify.onnx", "weights.safetensors"} & {
        f.name for f in folder_of(first).iterdir()
    }
    new = tickets(1, 30)
    results = gistline.load(first).classify([row["text"] for row in new])
    assert [result.label for result in results] == [row["label"] for row in new]
    with pytest.raises(gistline.GistlineError, match="student alone"):
        gistline.train("classifier", TICKETS, name="labels", from_model=first)


def test_a_multi_label_model_gives_all_labels_that_pass(train, tmp_path):
    rng = random.Random(0)
    sets = [rng.sample(list(WORDS), rng.randint(1, 2)) for _ in range(1100)]
    rows = [{"text": ticket(rng, *labels), "label": "|".join(labels)} for labels in sets]
    tag = train(rows, student={"alone": False}, label_separator="|")
    texts = [ticket(rng, "zeta", "2"), ticket(rng, "10"), "qzx vvk", ""]
    two, one, strange, blank = gistline.load(tag).classify(texts, top_k=1)
    assert (sorted(two.labels), two.labels[0], one.labels) == (["2", "zeta"], two.label, ["10"])
    assert [(r.labels, r.status) for r in (strange, blank)] == [([], "unsure"), ([], "empty")]
    assert run("classify", "--model", tag, texts[0]).stdout.split("\t")[::2] == two.labels
    # It remembers the separator.
    scores = gistline.evaluate(tag, tmp_path / "train.jsonl", report=tmp_path / "report.html")
    assert sorted(scores["labels"]) == sorted(WORDS)
    assert min(scores["macro_f1"], scores["micro_f1"]) > 90


def test_a_precision_holds_back_a_label_that_is_often_wrong(train):
    rng = random.Random(5)
    rows = [
        {"text": row["text"], "labels": [row["label"]] + ["urgent"] * (rng.random() < 0.6)}
        for row in tickets(0, 1500)
    ]
    texts = [row["text"] for row in tickets(1, 100)]

    def urgent(**options):
        results = gistline.load(train(rows, **options)).classify(texts)
        assert fmean(result.status == "ok" for result in results) > 0.8
        return fmean("urgent" in result.labels for result in results)

    assert urgent(precision=0.95) < 0.2 < 0.4 < urgent()


def test_evidence_in_the_last_window_of_a_long_text_is_learned(train):
    rng = random.Random(0)
    rows = [{"text": ticket(rng, n, filler=rng.randint(30, 50)), "label": n} for n in [*WORDS] * 70]
    model = gistline.load(train(rows[30:], encoder={"window": 16, "windows": 4}))
    results = model.classify([row["text"] for row in rows[:30]])
    assert [(r.label, r.truncated) for r in results] == [(row["label"], False) for row in rows[:30]]


def test_a_file_of_two_rows_trains(train):
    model = gistline.load(train(tickets(1, 2), student={"alone": False}))
    assert [r.label for r in model.classify(row["text"] for row in tickets(1, 2))] == ["zeta", "2"]
