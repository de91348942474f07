import json
import os
import shlex
from pathlib import Path

import pytest

import gistline
from tests.support import HEADLINES, ROOT, run

PUBLISHED = Path(os.getenv("GISTLINE_TEST_DATA", ROOT.parent / "shared" / "data")) / "files"
SMS = {"rows": 5572, "used": 5572, "labels": {"ham": 4825, "spam": 747}, "spilled": 50}


def test_it_accounts_for_every_row_and_gives_a_command_that_runs(tmp_path, tiny_config):
    lines = ["Ticket export", "", "Id;What;Queue", "1;late parcel;post", "2;Late  parcel;bill"]
    lines += ["3;;post", "4;no label;", "Id;What;Queue", ";;", "5;a wrong charge on it;Bill "]
    (tmp_path / "My tickets.csv").write_text("\r\n".join(lines), encoding="utf-16")
    flags = ["My tickets.csv", "--text-column", "what"]
    found = json.loads(run("check", *flags, "--json", cwd=tmp_path).stdout)
    assert found == {
        "file": "My tickets.csv",
        "format": "utf-16, semicolons, header on line 3",
        "task": "classifier",
        "columns": ["Id", "What", "Queue"],
        "read": {"text": ["What"], "label": ["Queue"]},
        "rows": 6,
        "used": 3,
        "dropped": 3,
        "dropped_by_reason": {"blank text": 1, "blank label": 1, "repeated header": 1},
        "spilled": 0,
        "duplicates": 1,
        "conflicts": 1,
        "text_words": {"least": 2, "median": 2, "p95": 5, "most": 5},
        "labels": {"bill": 2, "post": 1},
        "multi_label": False,
        "next": "gistline train classifier 'My tickets.csv' --name my-tickets --text-column=what",
    }
    assert "6 = 3 used + 3 dropped" in run("check", *flags, cwd=tmp_path).stdout
    done = run(*shlex.split(found["next"])[1:], "--config", tiny_config, cwd=tmp_path)
    assert gistline.show_model(done.stdout.strip())["data"]["train_rows"] == found["used"]


def test_the_task_follows_from_the_columns(tmp_path):
    assert gistline.check(HEADLINES)["summary_words"]["median"] > 2
    for content, flags, task in (
        ("text,summary,category\na,b,c\n", {}, "summarizer"),
        ("text,summary,label\na,b,c\n", {}, "classifier"),
        ("id,title\n1,a\n", {"text_column": "title"}, None),
        ("id,text\n1,a\n", {}, None),
    ):
        (file := tmp_path / "t.csv").write_text(content)
        found = gistline.check(file, **flags)
        assert (found["task"], " batch " in found["next"]) == (task, task is None)


@pytest.mark.skipif(not PUBLISHED.is_dir(), reason="GISTLINE_TEST_DATA names no folder of data")
@pytest.mark.parametrize(
    ("name", "text", "label", "expected"),
    [
        ("kaggle_sms_spam.csv", "v2", "v1", SMS),
        ("kaggle_sms_spam.csv", 2, 1, SMS),
        ("spam.xlsx", "v2", "v1", SMS),
        ("sms.tsv", 2, 1, {"rows": 5574, "labels": {"ham": 4827, "spam": 747}}),
        ("ag_news_test_first300.csv", [2, 3], 1, {"labels": {"1": 75, "2": 86, "3": 51, "4": 88}}),
        ("banking77_test.csv", None, None, {"rows": 3080, "used": 3080}),
        ("cooking_first2000.txt", None, None, {"used": 2000, "multi_label": True}),
        ("angry_tweets_train.parquet", None, None, {"used": 2411}),
        ("nlupp_banking_fold0.json", None, None, {"rows": 104, "dropped": 8, "multi_label": True}),
    ],
)
def test_files_as_their_publishers_saved_them(name, text, label, expected):
    found = gistline.check(PUBLISHED / name, text_column=text, label_column=label)
    assert {field: found[field] for field in expected} == expected
