import csv
import gzip
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gistline.columns import Columns
from gistline.example_files import read_examples
from gistline.tables import read_table
from gistline_models.errors import GistlineError

ROWS = [("Café, closed", "a"), ("two lines", "b")]
CSV = 'text,label\n"Café, closed",a\n"two\nlines",b\n'
JSONL = '{"text": "Café, closed", "label": "a"}\n{"label": "b", "text": "two\u2028lines"}\n'


@pytest.fixture
def read(tmp_path):
    def save_and_read(name, content, **columns):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_examples(tmp_path / name, "classifier", Columns(**columns))

    return save_and_read


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("clean.csv", CSV),
        ("crlf.CSV", CSV.replace("\n", "\r\n")),
        ("packed.csv.gz", gzip.compress(CSV.encode())),
        ("excel.csv", "\ufeffText;Label;;\nCafé, closed;a;;\n;;;\ntwo lines;b;;"),
        ("tabs.csv", "\n\ntext\tlabel\nCafé, closed\ta\n\ntwo lines\tb\n"),
        ("spaced.csv", 'label, text\na, "Café, closed"\nb , two lines\n'),
        ("clean.jsonl", JSONL),
        ("windows.jsonl", "\ufeff" + JSONL.replace("\n", "\r\n\r\n")),
        ("packed.jsonl.gz", gzip.compress(JSONL.encode())),
    ],
    ids=lambda value: value if isinstance(value, str) and "\n" not in value else "",
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(read, name, content):
    assert read(name, content) == ROWS


@given(st.lists(st.tuples(st.text(), st.text(min_size=1).filter(str.strip)), min_size=1))
def test_any_table_reads_back_unchanged(tmp_path_factory, rows):
    folder = tmp_path_factory.mktemp("tables")
    with (folder / "t.csv").open("w", encoding="utf-8", newline="") as stream:
        csv.writer(stream, quoting=csv.QUOTE_ALL).writerows([("a", "b"), *rows])
    lines = [json.dumps({"a": a, "b": b}, ensure_ascii=False) + "\n" for a, b in rows]
    (folder / "t.jsonl").write_text("".join(lines), encoding="utf-8")
    for name in ("t.csv", "t.jsonl"):
        assert list(map(tuple, read_table(folder / name).rows.values())) == rows


def test_labels_stay_as_typed(read):
    labels = ["NA", "None", "007", "7", "1.0", "1", "0", "true", "false"]
    examples = read("l.csv", "text,label\n" + "".join(f"x,{label}\n" for label in labels))
    assert [label for _, label in examples] == labels
    examples = read("l.jsonl", "".join(f'{{"text": "x", "label": {n}}}\n' for n in labels[3:]))
    assert [label for _, label in examples] == labels[3:]


def test_spellings_of_one_label_are_merged_and_reported(read, caplog):
    examples = read("l.csv", "text,label\nx,late\u00a0fee \ny,Late fee\nz,Late fee\n")
    assert {label for _, label in examples} == {"Late fee"}
    assert 'fee as "Late fee"' in caplog.text


def test_blank_cells_are_counted_by_reason(read, caplog):
    assert read("b.csv", "text,label\nx,a\n ,a\ny,\nz\n") == [("x", "a")]
    assert "1 of 4 rows for a blank text (line 3)" in caplog.text
    assert "2 of 4 rows for a blank label (line 4, 5)" in caplog.text


def test_columns_by_name_or_position_and_joined(read):
    content = "id,subject,body,queue\n1,Late,Where is it?,post\n2,,Hello,other\n"
    examples = read("t.csv", content, text=["Subject", "3"], label=4)
    assert examples == [("Late Where is it?", "post"), ("Hello", "other")]


def test_a_huge_cell_is_one_row(read):
    assert len(read("h.csv", f"text,label\n{'x' * 300_000},a\ny,b\n")) == 2


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("empty.csv", "", "is empty"),
        ("header.csv", "text,label\n", "is empty"),
        ("empty.jsonl", "\n", "is empty"),
        ("blank.csv", "text,label\nx,\n", "no row with both"),
        ("column.csv", "id,body,label\n1,x,a\n", 'no column "text". Its columns: id, body, label'),
        ("twice.csv", "text,text,label\nx,y,a\n", '2 columns named "text"'),
        ("quote.csv", 'text,label\nx,a\n"y,b\nz,c\n', "line 3: a quote is not closed"),
        ("quotes.csv", 'text,label\n"x,a\ny,b\n"z, z",c\n', "line 2: a quote is not closed"),
        ("comma.csv", "text,label\nx, y,a\n", "line 2: 3 cells"),
        ("broken.jsonl", JSONL + '{"text": ', "line 3: not valid JSON"),
        ("array.jsonl", "[1]", "line 1: each line must hold one JSON object"),
        ("list.jsonl", '{"text": "x", "label": [["a"]]}', 'line 1: "label" holds a list'),
        ("lone.jsonl", '{"text": "\\ud800", "label": "a"}', "line 1: .* not valid Unicode"),
        ("cut.csv.gz", gzip.compress(CSV.encode())[:-9], "not a whole gzip file"),
        ("book.xlsx", b"PK", "Cannot tell the format"),
    ],
    ids=lambda value: value if isinstance(value, str) and "\n" not in value else "",
)
def test_a_bad_file_gets_a_message_that_names_the_cause(read, name, content, message):
    with pytest.raises(GistlineError, match=message) as raised:
        read(name, content)
    assert name in str(raised.value)
