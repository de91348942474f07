"""Batch jobs that are killed, starved of disk or run twice."""

import json
import os
import random
import resource
import shutil
import signal
from pathlib import Path

import pytest

import gistline
from gistline_service.batch import local
from gistline_service.batch.journal import Journal
from gistline_service.upkeep.versions import save
from tests.gistline.test_batch import records_in
from tests.support import (
    ROOT,
    journal_size,
    run,
    started,
    swap_labels,
    varied_texts,
    wait_for,
    write_rows,
)


@pytest.fixture
def source(tmp_path):
    rows = [{"id": number, "text": text} for number, text in enumerate(varied_texts(300))]
    return write_rows(tmp_path / "in.jsonl", [*rows[:5], {"id": "no text"}, *rows[5:]])


@pytest.fixture
def interrupt(monkeypatch):
    """Runs a job in small chunks, and stops it after the first two."""

    def stop(*arguments, **options):
        append, left = Journal.append, iter([True, True])

        def append_twice(journal, answers):
            if not next(left, False):
                raise KeyboardInterrupt
            append(journal, answers)

        with monkeypatch.context() as patched, pytest.raises(KeyboardInterrupt):
            patched.setattr(local, "MOST_TURNS", 0.2)
            patched.setattr(Journal, "append", append_twice)
            gistline.batch(*arguments, **options)
        assert not Path(arguments[2]).exists()

    return stop


def test_kills_leave_no_output_until_it_is_an_unbroken_runs(news, tmp_path):
    source = write_rows(tmp_path / "in.jsonl", [{"text": text} for text in varied_texts(2500)])
    gistline.batch(news, source, whole := tmp_path / "whole.csv", alternatives=1)
    arguments, kept = ("batch", news, source, output := tmp_path / "out.csv", "--alternatives=1"), 0
    for stop in (signal.SIGKILL, signal.SIGTERM, signal.SIGKILL):
        with started(*arguments) as job:
            wait_for(lambda kept=kept: journal_size(output) > kept)
            job.send_signal(signal.SIGSTOP)
            assert "Another job is writing" in run(*arguments).stderr
            job.send_signal(stop)
            job.send_signal(signal.SIGCONT)
            assert "Traceback" not in job.stderr.read()
        assert job.returncode and not output.exists()
        kept = journal_size(output)
    assert "Resuming after" in run(*arguments).stderr
    assert output.read_bytes() == whole.read_bytes()
    assert sorted(tmp_path.iterdir()) == [source, output, whole]


@pytest.mark.parametrize("ending", [".jsonl", ".csv.gz", ".xlsx", ".parquet"])
def test_a_journal_cut_anywhere_resumes_to_the_same_rows(desk, source, interrupt, ending):
    whole, output = (source.with_name(name + ending) for name in ("whole", "out"))
    counts, rng = gistline.batch(desk, source, whole), random.Random(0)
    for _ in range(3):
        interrupt(desk, source, output)
        os.truncate(f"{output}.unfinished/answers.jsonl", rng.randrange(journal_size(output)))
        assert gistline.batch(desk, source, output) == counts
        assert records_in(output) == records_in(whole)
        assert ending in (".xlsx", ".parquet") or output.read_bytes() == whole.read_bytes()
        output.unlink()


def test_a_job_ends_on_the_version_that_it_began_with(variant, source, interrupt, tmp_path):
    save(variant("night", "old"))
    gistline.promote("night", "live")
    for model, name in (("night@live", "alias.csv"), ("night", "bare.csv")):
        interrupt(model, source, tmp_path / name)
    save(swap_labels(variant("night", "new", days_later=1)))
    gistline.promote("night", "live")
    gistline.batch("night:old", source, whole := tmp_path / "whole.csv")
    assert gistline.batch("night@live", source, tmp_path / "alias.csv")["model"] == "night:old"
    assert (tmp_path / "alias.csv").read_bytes() == whole.read_bytes()

    gistline.delete_model("night:old")
    with pytest.raises(gistline.GistlineError, match=r"(?s)began with night:old.*--restart"):
        gistline.batch("night", source, tmp_path / "bare.csv")
    assert (
        gistline.batch("night", source, tmp_path / "bare.csv", restart=True)["model"] == "night:new"
    )


def test_changed_input_or_options_are_refused_and_lose_nothing(desk, source, interrupt):
    interrupt(desk, source, output := source.with_name("out.csv"))
    kept, original = journal_size(output), source.read_bytes()
    for model, options, cause in (
        (desk, {"top_k": 1}, "other options"),
        (desk, {"text_column": "id"}, "other file options"),
        ("starter-classifier", {}, "another model"),
        (desk, {}, "input has changed"),
    ):
        source.write_bytes(original.replace(b"0", b"9", 1) if "input" in cause else original)
        with pytest.raises(gistline.GistlineError, match=f"(?s){cause}.*--restart"):
            gistline.batch(model, source, output, **options)
        assert journal_size(output) == kept
    assert gistline.batch(desk, source, output, restart=True)["rows"] == 301


def test_input_that_changes_under_a_job_gives_no_output(desk, source, monkeypatch):
    append = Journal.append
    monkeypatch.setattr(Journal, "append", lambda *both: (append(*both), os.utime(source, (1, 1))))
    with pytest.raises(gistline.GistlineError, match="changed while it was read"):
        gistline.batch(desk, source, output := source.with_name("out.csv"))
    assert not output.exists()


def test_a_job_that_was_killed_as_it_published_can_finish(desk, source, monkeypatch):
    output = source.with_name("out.csv")
    with monkeypatch.context() as patched:
        patched.setattr(Journal, "__exit__", lambda journal, *_: journal._lock.release())
        counts = gistline.batch(desk, source, output)
    assert gistline.batch(desk, source, output) == counts
    assert sorted(source.parent.iterdir()) == [source, output]


@pytest.mark.parametrize("ending", [".csv", ".xlsx", ".parquet"])
def test_a_full_disk_fails_cleanly_and_the_job_resumes(desk, tmp_path, ending):
    rng = random.Random(0)
    rows = [{"text": text, "more": rng.randbytes(500).hex()} for text in varied_texts(300)]
    arguments = ("batch", desk, write_rows(tmp_path / "in.jsonl", rows), tmp_path / f"out{ending}")
    # Writes fail past this size as they do on a full disk.
    full = run(
        *arguments, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (10**5,) * 2)
    )
    assert (full.returncode, "Traceback" in full.stderr) == (1, False)
    assert "the same command resumes" in full.stderr
    assert not arguments[-1].exists()
    assert "Resuming after 300 rows" in run(*arguments).stderr
    assert len(records_in(arguments[-1])) == 300


def test_a_format_1_job_resumes_and_a_newer_one_is_refused(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(ROOT / "tests" / "format1" / "job", tmp_path / "job"))
    shutil.copytree(ROOT / "tests" / "format2" / "classifier", "model")
    terms = Path("out.jsonl.unfinished/job.json")
    original = terms.read_text()
    terms.write_text(json.dumps(json.loads(original) | {"format_version": 2}))
    with pytest.raises(gistline.GistlineError, match="newer gistline"):
        gistline.batch("./model", "in.csv", "out.jsonl", top_k=2)
    terms.write_text(original)
    stored = json.loads(Path("out.jsonl.unfinished/answers.jsonl").read_bytes())
    assert gistline.batch("./model", "in.csv", "out.jsonl", top_k=2)["rows"] == 4
    assert [r["gistline_scores"] for r in records_in(Path("out.jsonl"))[:2]] == stored["scores"]
