import json
import os
import signal
import socket
import subprocess
import sys
from pathlib import Path

import pytest

import gistline
from tests.support import GISTLINE, HEADLINES, NEWS_TEXTS, TICKET_TEXTS, TICKETS, as_json, run

TRAIN = ("train", "classifier")


def test_summarize_prints_a_line_for_each_line_of_input(summarizer):
    texts = [NEWS_TEXTS[0], "", "Łódź depot\u2028closes", NEWS_TEXTS[1]]
    done = run("summarize", "--max-words", 6, stdin="\r\n".join(texts))
    expected = [result.summary for result in summarizer.summarize(texts, max_words=6)]
    assert (done.stdout.split("\n"), done.stderr) == ([*expected, ""], "")


def test_alternatives_and_explanations_stand_under_the_summary(summarizer):
    done = run("summarize", "--alternatives", 2, "--explain", NEWS_TEXTS[0])
    [result] = summarizer.summarize(NEWS_TEXTS[:1], alternatives=2, explain=True)
    summary, _, second, first_word, *_ = done.stdout.splitlines()
    assert summary == result.summary
    assert second.endswith(f"  {result.alternatives[1].summary}")
    word = result.explanation.words[0]
    assert first_word.startswith("  {}\t{}-{}\t".format(word.word, *word.span))


def test_classify_prints_the_python_apis_fields(desk):
    done = run("classify", "--model", "desk", "--json", *TICKET_TEXTS[:2])
    expected = gistline.load(desk).classify(TICKET_TEXTS[:2])
    assert list(map(json.loads, done.stdout.splitlines())) == as_json(expected)


def test_classify_marks_an_unsure_line_and_explains_under_it():
    done = run("classify", "--explain", "qzx vvk", "", "I want to change my\tPIN")
    strange, *_ = lines = done.stdout.splitlines()
    assert strange.endswith("\tunsure")
    answer, evidence, *_ = lines[lines.index("") + 1 :]
    assert answer.split("\t")[::2] == ["change_pin"]
    assert evidence.startswith(("  PIN\t20-23\t", "  change\t10-16\t"))


def test_a_cut_text_is_mentioned():
    done = run("classify", "My card has not arrived yet. " * 1000)
    assert done.stdout.startswith("card_arrival\t")
    assert "read only in part: 1" in done.stderr


def test_a_line_is_answered_as_it_arrives_and_a_closed_pipe_ends_quietly():
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen([*GISTLINE, "classify"], bufsize=0, **pipes) as process:
        process.stdin.write(b"My card has not arrived yet\n")
        assert process.stdout.readline().startswith(b"card_arrival\t")
        process.stdout.close()
        process.stdin.write(b"another\n")
        assert process.stderr.read() == b""


def test_evaluate_gives_a_baseline_beside_the_model(news, desk, tmp_path):
    assert "first 6 words" in run("evaluate", news, HEADLINES).stdout
    file = tmp_path / "test.csv"
    file.write_text(f"text,label\n{TICKET_TEXTS[0]},Billing\n" + "hello,sales\n" * 3)
    done = run("evaluate", desk, file, "--json")
    scores = json.loads(done.stdout)
    assert (scores["rows"], scores["accuracy"], scores["baseline"]["accuracy"]) == (4, 25, 75)
    assert "3 rows count as wrong" in done.stderr


def test_train_prints_the_tag_that_list_and_show_know(tiny_config):
    done = run(*TRAIN, TICKETS, "--name", "cli", "--config", tiny_config)
    [tag] = done.stdout.splitlines()
    assert " left" in done.stderr
    assert tag in run("models", "list").stdout
    assert tag in [model["model"] for model in json.loads(run("models", "list", "--json").stdout)]
    shown = json.loads(run("models", "show", "cli", "--json").stdout)
    assert (shown["model"], shown["labels"]) == (tag, ["billing", "delivery", "login"])
    assert (shown["data"]["train_rows"], shown["data"]["dev_rows"]) == (33, 3)


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGINT])
def test_interrupted_training_fails_and_stores_nothing(tiny_config, tmp_path, stop):
    arguments = [*TRAIN, TICKETS, "--name", "cut", "--config", tiny_config, "--minutes", "5"]
    with subprocess.Popen(
        [*GISTLINE, *arguments],
        stderr=subprocess.PIPE,
        text=True,
        env=os.environ | {"BENTOML_HOME": str(tmp_path)},
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        assert any(" left" in line for line in process.stderr)
        process.send_signal(stop)
        assert "Traceback" not in process.stderr.read()
    assert process.returncode == 128 + stop
    assert [*(tmp_path / "models").iterdir(), *(tmp_path / "tmp").iterdir()] == []


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((*TRAIN, "missing.csv", "--name", "x"), "Cannot read missing.csv"),
        ((*TRAIN, "empty.csv", "--name", "x"), "empty.csv is empty"),
        ((*TRAIN, HEADLINES, "--name", "x"), 'no column "label"'),
        ((*TRAIN, "one.csv", "--name", "x"), "at least two labels"),
        ((*TRAIN, TICKETS, "--name", "x", "--precision", "95"), "below 1, such as 0.95"),
        ((*TRAIN, TICKETS, "--name", "x", "--label-separator", ""), "cannot be empty"),
        (("train", "summarizer", HEADLINES, "--name", "x", "--precision", "0.9"), "a classifier"),
        ((*TRAIN, TICKETS, "--name", "../x"), "cannot name a model"),
        ((*TRAIN, TICKETS, "--name", "starter-classifier"), "name of a starter"),
        ((*TRAIN, TICKETS, "--name", "news"), "not a classifier"),
        ((*TRAIN, TICKETS, "--name", "x", "--preset", "quick"), "The presets: accurate"),
        ((*TRAIN, TICKETS, "--name", "x", "--minutes", "nan"), "above 0"),
        (("summarize", "--model", "nope", "text"), 'no model "nope"'),
        (("summarize", "--model", "starter-classifier", "text"), "not a summarizer"),
        (("summarize", "--max-words", "0", "text"), "max_words"),
        ((*TRAIN, TICKETS, "--name", "x", "--from", "news"), "not a classifier"),
        (("evaluate", "news", HEADLINES, "--report", "one.csv"), "must end in .html"),
        (("evaluate", "nope", TICKETS), 'no model "nope"'),
        (("models", "show", "news:nope"), 'no version "nope"'),
        (("serve", "--classifier", "nope"), 'no model "nope"'),
        (("build", "--classifier", "news"), "not a classifier"),
    ],
)
def test_bad_input_gets_its_cause_and_no_traceback(news, tmp_path, arguments, message):
    (tmp_path / "empty.csv").touch()
    (tmp_path / "one.csv").write_text("text,label\na,same\nb,same\n")
    before = gistline.list_models()
    done = run(*arguments, cwd=tmp_path, timeout=60)
    assert (done.returncode, done.stdout) == (1, "")
    assert message in done.stderr
    assert "Traceback" not in done.stderr
    assert gistline.list_models() == before


def test_a_port_in_use_is_named():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = run("serve", "--port", taken.getsockname()[1], timeout=60)
    assert done.returncode == 1
    assert done.stderr.startswith("Cannot listen on 127.0.0.1")


@pytest.mark.parametrize(
    ("arguments", "absent"),
    [
        (["--help"], {"numpy", "pydantic", "bentoml", "onnxruntime"}),
        (["summarize", "Some text"], {"torch", "pytorch_lightning", "transformers", "bentoml"}),
        (["check", TICKETS], {"torch", "bentoml", "pyarrow"}),
        (["evaluate", "starter-classifier", TICKETS], {"torch", "pytorch_lightning"}),
    ],
)
def test_a_command_imports_only_what_it_needs(arguments, absent):
    script = Path(sys.executable).with_name("gistline")
    done = subprocess.run(
        [sys.executable, "-X", "importtime", script, *arguments], capture_output=True, text=True
    )
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert done.returncode == 0
    assert "gistline.cli" in imported
    assert not imported & absent


@pytest.mark.parametrize("ending", ["", "\n"])
def test_lines_that_wait_share_a_batch_and_none_is_cut(ending):
    lines = [f"{number} caf\xe9 " * (number % 9) for number in range(30_000)] + ["x" * 200_000]
    program = """
import json, time
from gistline.commands.standard_input import waiting_lines
for batch in waiting_lines():
    print(json.dumps(batch))
    time.sleep(0.2)
"""
    given = ("\n".join(lines) + ending).encode()
    printed = subprocess.check_output([sys.executable, "-c", program], input=given)
    batches = list(map(json.loads, printed.splitlines()))
    assert [line for batch in batches for line in batch] == lines
    assert len(batches) < len(given) / 2**16 / 2  # a pipe alone holds 64 KiB
