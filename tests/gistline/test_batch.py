"""What a batch job writes."""

import csv
import datetime
import gzip
import json
from decimal import Decimal

import openpyxl
import pyarrow
import pyarrow.parquet
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

import gistline
from gistline import outputs
from gistline.tables import open_table
from gistline.tables.table import Reading
from gistline_models.classifier import Classifier
from tests.support import NEWS_TEXTS, TICKET_TEXTS, as_json, run, write_rows

ENDINGS = [".jsonl", ".jsonl.gz", ".csv", ".tsv.gz", ".xlsx", ".parquet"]


def records_in(file):
    """By other libraries than gistline's own reader."""
    if file.suffix == ".parquet":
        return pyarrow.parquet.read_table(file).to_pylist(maps_as_pydicts="strict")
    if file.suffix == ".xlsx":
        names, *rows = openpyxl.load_workbook(file).active.values
        return [dict(zip(names, row, strict=True)) for row in rows]
    with (gzip.open if file.suffix == ".gz" else open)(
        file, "rt", encoding="utf-8", newline=""
    ) as f:
        if "json" in file.name:
            return list(map(json.loads, f))
        return list(csv.DictReader(f, delimiter="\t" if "tsv" in file.name else ","))


@pytest.mark.parametrize("ending", ENDINGS)
def test_every_format_keeps_the_input_and_adds_the_models_own_answers(desk, tmp_path, ending):
    texts = [*TICKET_TEXTS, "  ", "word " * 3000]
    with (source := tmp_path / "in.csv").open("w", newline="") as stream:
        rows = ([f"{n:06}", text, "mine"] for n, text in enumerate(texts))
        csv.writer(stream).writerows([["id", "Body", "gistline_status"], *rows])
    done = gistline.batch(desk, source, output := tmp_path / f"out{ending}", top_k=2)
    assert (done["rows"], done["statuses"]["empty"]) == (len(texts), 1)
    expected = gistline.load(desk).classify(texts, top_k=2)
    for n, (record, result) in enumerate(zip(records_in(output), expected, strict=True)):
        assert list(record.values())[:3] == [f"{n:06}", texts[n], "mine"]
        scores = record["gistline_scores"]
        assert (json.loads(scores) if isinstance(scores, str) else scores) == result.scores
        assert float(record["gistline_confidence"] or 0) == (result.confidence or 0)
        assert (record["gistline_label"] or None) == result.label
        assert (record["gistline_status_2"], record["gistline_model"]) == (result.status, desk)
        assert str(record["gistline_truncated"]).lower() == str(result.truncated).lower()
    assert sorted(tmp_path.iterdir()) == [source, output]


def test_the_command_takes_each_tasks_options_and_reports_progress_and_counts(news, desk, tmp_path):
    (source := tmp_path / "in.txt").write_text("\n".join(NEWS_TEXTS[:3]))
    for model, options, flags in (
        (news, {"max_words": 4, "alternatives": 2}, ["--max-words=4", "--alternatives=2"]),
        (desk, {"top_k": 1}, ["--top-k=1"]),
    ):
        output = tmp_path / "out.jsonl"
        done = run("batch", model, source, output, "--explain", "--overwrite", *flags)
        assert "3 of 3 rows" in done.stderr and " left" in done.stderr
        assert done.stdout.startswith(f"3 rows by {model}: ")
        results = as_json(gistline.load(model).answer(NEWS_TEXTS[:3], explain=True, **options))
        for record, result in zip(records_in(output), results, strict=True):
            assert {field: record[f"gistline_{field}"] for field in result} == result
    with pytest.raises(gistline.GistlineError, match="max_words is not an option of a classifier"):
        gistline.batch(desk, source, tmp_path / "other.csv", max_words=3)


@pytest.mark.parametrize("ending", [".jsonl", ".csv", ".xlsx", ".parquet"])
def test_a_bad_row_is_an_error_row_and_the_job_goes_on(desk, tmp_path, ending):
    lines = [
        b'{"id": 1, "text": "Caf\xc3\xa9 na\xc3\xafve \xc3\xa9t\xc3\xa9"}',
        b'{"id": 2, "text": "cut',
        b"[3]",
        b'{"id": 4, "text": {"a": 1}}',
        b'{"id": 5, "text": "half \\ud800"}',
        b'{"id": 6, "text": "stray \xff byte"}',
        b'{"id": 7}',
        b'{"id": 8, "text": "a", "deep": ' + b"[" * 400 + b"]" * 400 + b"}",
        b'{"id": 9, "text": null}',
        b'{"id": 10, "text": 645}',
    ]
    (source := tmp_path / "in.jsonl").write_bytes(b"\n".join(lines))
    statuses = gistline.batch(desk, source, output := tmp_path / f"out{ending}")["statuses"]
    assert (statuses["error"], statuses["empty"], sum(statuses.values())) == (7, 1, 10)
    records = records_in(output)
    assert [int(record.get("id") or 0) for record in records] == [1, 0, 0, *range(4, 11)]
    assert records[0]["text"] == "Café naïve été"
    for line, record in enumerate(records[1:8], start=2):
        assert (record["gistline_status"], record["gistline_label"] or None) == ("error", None)
        assert record["gistline_error"].startswith(f"line {line}: ")


def test_a_row_with_too_many_cells_is_an_error_that_keeps_them(desk, tmp_path):
    (source := tmp_path / "in.csv").write_text("text,id\nfine,1\nlate, again,2\nshort\n")
    gistline.batch(desk, source, output := tmp_path / "out.jsonl")
    rows = [(*list(r.values())[:3], r["gistline_status"] == "error") for r in records_in(output)]
    assert rows == [
        ("fine", "1", "", False),
        ("late", " again", "2", True),
        ("short", "", "", False),
    ]


def test_a_text_that_breaks_the_model_fails_alone(desk, tmp_path, monkeypatch):
    records = Classifier.records
    monkeypatch.setattr(
        Classifier, "records", lambda self, texts: 1 / 0 if "bad" in texts else records(self, texts)
    )
    (source := tmp_path / "in.txt").write_text("good\nbad\ngood\n")
    gistline.batch(desk, source, output := tmp_path / "out.jsonl")
    assert [r["gistline_status"] == "error" for r in records_in(output)] == [False, True, False]


def test_huge_cells_are_cut_for_the_model_and_kept_in_the_output(desk, tmp_path, caplog):
    texts = ["word " * 60_000, "x" * 20_000_000, "short"]
    (source := tmp_path / "in.csv").write_text("text\n" + "\n".join(texts))
    gistline.batch(desk, source, output := tmp_path / "out.jsonl")
    found = [(record["text"], record["gistline_truncated"]) for record in records_in(output)]
    assert found == list(zip(texts, [True, True, False], strict=True))
    gistline.batch(desk, source, output := tmp_path / "out.xlsx")
    assert [r["text"].endswith("[cut]") for r in records_in(output)] == [True, True, False]
    assert "2 end in [cut] (row 2, 3)" in caplog.text


def test_a_formula_stays_text_and_a_number_stays_a_number(desk, tmp_path):
    risky = ["=1+1", "+A1", "-2+3", "@SUM(1)", "\t=1", "-", "<r><t>x</t></r>"]
    numbers = ["-5", "+1.5e3", "-3.5%", "-1,249.50", "007"]
    source = write_rows(tmp_path / "in.jsonl", [{"text": t, "=n": -2} for t in risky + numbers])
    gistline.batch(desk, source, output := tmp_path / "out.csv")
    escaped = [f"'{text}" for text in risky[:-1]] + risky[-1:] + numbers
    assert [(r["text"], r["'=n"]) for r in records_in(output)] == [(t, "-2") for t in escaped]
    gistline.batch(desk, source, output := tmp_path / "out.xlsx")
    head, *rows = openpyxl.load_workbook(output).active.iter_rows(max_col=2)
    assert (head[1].value, head[1].data_type) == ("=n", "s")
    found = [(text.value, text.data_type, number.value) for text, number in rows]
    assert found == [(text, "s", -2) for text in risky + numbers]


def test_json_values_stay_as_typed(desk, tmp_path):
    lines = [
        '{"text":"a","id":12345678901234567,"n":1.50,"tags":["x"],"mixed":1,"o":{"k":[1.0,null]}',
        '{"text":"b","id":2,"n":2,"mixed":"one"',
    ]
    (source := tmp_path / "in.jsonl").write_text("".join(line + "}\n" for line in lines))
    gistline.batch(desk, source, output := tmp_path / "out.jsonl")
    assert [line.partition(',"gistline_')[0] for line in output.read_text().splitlines()] == lines
    gistline.batch(desk, source, output := tmp_path / "out.parquet")
    assert [list(record.values())[1:6] for record in records_in(output)] == [
        [12345678901234567, 1.5, ["x"], "1", '{"k":[1.0,null]}'],
        [2, 2.0, None, "one", None],
    ]
    gistline.batch(desk, source, output := tmp_path / "out.xlsx")
    assert [record["id"] for record in records_in(output)] == ["12345678901234567", 2]


def test_parquet_keeps_its_types_and_converts_to_the_others(desk, tmp_path):
    table = pyarrow.table(
        {
            "text": pyarrow.array(["a", "b"]).dictionary_encode(),
            "small": pyarrow.array([1, None], pyarrow.int8()),
            "fine": pyarrow.array(
                [1_700_000_000_123_456_789, None], pyarrow.timestamp("ns", "UTC")
            ),
            "span": pyarrow.array([1_001, None], pyarrow.duration("ns")),
            "day": [datetime.date(2026, 3, 1), None],
            "price": [Decimal("1.50"), None],
            "raw": [b"\xff", None],
            "nested": [{"at": [1, 2]}, None],
            "clock": pyarrow.array([1, None], pyarrow.time64("ns")),
            "never": pyarrow.array([3_000_000, 0], pyarrow.date32()),
            "events": pyarrow.array(
                [[{"at": 5}], None],
                pyarrow.list_(pyarrow.struct([("at", pyarrow.timestamp("ns"))])),
            ),
        }
    )
    pyarrow.parquet.write_table(table, source := tmp_path / "in.parquet")
    gistline.batch(desk, source, output := tmp_path / "out.parquet")
    assert pyarrow.parquet.read_table(output).select(table.column_names).equals(table)
    for ending, day in ((".csv", "2026-03-01"), (".xlsx", datetime.datetime(2026, 3, 1))):
        gistline.batch(desk, source, output := tmp_path / f"out{ending}")
        first, _ = records_in(output)
        assert (first["day"], first["nested"], float(first["price"])) == (day, '{"at":[1,2]}', 1.5)
        assert (first["clock"], first["never"]) == ("00:00:00.000000001", "10183-09-21")
        assert json.loads(first["events"]) == [{"at": "1970-01-01 00:00:00.000000005"}]


@pytest.mark.parametrize("ending", [".csv", ".jsonl", ".xlsx", ".parquet"])
def test_the_unit_of_a_parquet_time_changes_no_output(desk, tmp_path, ending):
    moment, outputs = datetime.datetime(2026, 3, 1, 9, 30, 0, 250_000), []
    for unit in ("us", "ns"):
        columns = {
            "at": (moment, pyarrow.timestamp(unit)),
            "zoned": (moment, pyarrow.timestamp(unit, "Europe/Paris")),
            "clock": (moment.time(), pyarrow.time64(unit)),
            "span": (datetime.timedelta(hours=2), pyarrow.duration(unit)),
            "events": ([moment], pyarrow.list_(pyarrow.timestamp(unit))),
        }
        times = {name: pyarrow.array([cell, None], kind) for name, (cell, kind) in columns.items()}
        table = pyarrow.table({"text": ["a", "b"], **times})
        pyarrow.parquet.write_table(table, source := tmp_path / f"{unit}.parquet")
        gistline.batch(desk, source, output := tmp_path / f"out-{unit}{ending}")
        outputs.append(records_in(output))
    assert outputs[0] == outputs[1]
    if ending == ".parquet":
        assert pyarrow.parquet.read_table(output).select(table.column_names).equals(table)


def test_parquet_from_spark_or_impala_keeps_its_texts_and_far_dates(desk, tmp_path):
    until = [datetime.datetime(9999, 12, 31), datetime.datetime(1, 1, 1)]
    table = pyarrow.table({"text": ["Café".encode(), b"b"], "key": [b"a", b"\xff"], "until": until})
    source = tmp_path / "in.parquet"
    pyarrow.parquet.write_table(
        table, source, use_deprecated_int96_timestamps=True, store_schema=False
    )
    gistline.batch(desk, source, output := tmp_path / "out.parquet")
    assert pyarrow.parquet.read_table(output).select(table.column_names).equals(table)
    gistline.batch(desk, source, output := tmp_path / "out.jsonl")
    assert [list(record.values())[:3] for record in records_in(output)] == [
        ["Café", "YQ==", "9999-12-31T00:00:00"],
        ["b", "/w==", "0001-01-01T00:00:00"],
    ]


def test_a_folders_files_are_read_in_order_under_all_their_columns(desk, tmp_path):
    (folder := tmp_path / "in").mkdir()
    (folder / "1.csv").write_text("id,text\n1,a\n")
    (folder / "2.jsonl").write_text('{"text": "b", "new": 5}\n')
    for other in ("_SUCCESS", ".hidden.csv", "notes.pdf"):
        (folder / other).write_text("text\nnever\n")
    gistline.batch(desk, folder, output := tmp_path / "out.csv")
    assert [list(record.values())[:4] for record in records_in(output)] == [
        ["1", "a", "", "1.csv"],
        ["", "b", "5", "2.jsonl"],
    ]


def test_nothing_is_replaced_unasked_and_the_input_never(desk, tmp_path):
    (source := tmp_path / "in.csv").write_text("text\na\n")
    (other := tmp_path / "other.csv").write_text("precious")
    (tmp_path / "soft.csv").symlink_to(source)
    (tmp_path / "hard.csv").hardlink_to(source)
    for name in ("in.csv", "soft.csv", "hard.csv"):
        with pytest.raises(gistline.GistlineError, match="is the input"):
            gistline.batch(desk, source, tmp_path / name, overwrite=True)
    for arguments, cause in {
        (source, other): "--overwrite",
        (tmp_path, tmp_path / "new.csv"): "inside it",
        (source, tmp_path / "no" / "out.csv"): "folder that exists",
        (source, tmp_path / "out.pdf"): "End its name in",
        (tmp_path / "missing.csv", tmp_path / "out.csv"): "no such file",
    }.items():
        with pytest.raises(gistline.GistlineError, match=cause):
            gistline.batch(desk, *arguments)
    assert (source.read_text(), other.read_text()) == ("text\na\n", "precious")
    assert len(list(tmp_path.iterdir())) == 4
    other.chmod(0o600)
    gistline.batch(desk, source, other, overwrite=True)
    assert (records_in(other)[0]["text"], other.stat().st_mode & 0o777) == ("a", 0o600)


CELLS = st.text() | st.text('",;\t|\r\n =-<r>/_x0D')


@pytest.mark.parametrize("ending", ENDINGS)
@settings(max_examples=60)
@given(rows=st.lists(st.tuples(CELLS.filter(str.strip), CELLS, CELLS), min_size=1, max_size=6))
@example(rows=[("<r>&</r>", "_x000D_", "\r\n"), ('"a\tb\tc\nd\te\tf', " lead", "\ufeff")])
def test_any_table_reads_back_unchanged_but_for_the_escape(tmp_path_factory, ending, rows):
    file, names = tmp_path_factory.mktemp("tables") / f"t{ending}", ["text", "label", "é n"]
    plan = outputs.Plan(ending, names, len(rows), lambda: [str] * 3)
    outputs.write(file, plan, [list(zip(*rows, strict=True))])
    table = open_table(file, Reading())
    assert (table.columns, table.length) == (names, len(rows))
    for (_, cells, fault), row in zip(table.rows(), rows, strict=True):
        assert fault is None
        for cell, written in zip(cells, row, strict=True):
            may_be_escaped = "sv" in ending and written.startswith(tuple("=+-@\t\r"))
            assert cell == written or (may_be_escaped and cell == f"'{written}")
