import datetime
import gzip
import io
from pathlib import Path

import openpyxl
import pytest

from gistline.example_files import read_examples
from gistline.tables import open_table
from gistline.tables.table import Reading
from gistline_models.errors import GistlineError

WORKBOOKS = Path(__file__).with_name("workbooks")
ROWS = [("Café, closed", "a"), ("two lines", "b")]
CSV = 'text,label\n"Café, closed",a\n"two\nlines",b\n'
JSONL = '{"text": "Café, closed", "label": "a"}\n{"label": "b", "text": "two\u2028lines"}\n'


@pytest.fixture
def read(tmp_path):
    def save_and_read(name, content, **columns):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_examples(tmp_path / name, "classifier", Reading(**columns))

    return save_and_read


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("clean.csv", CSV),
        *(
            pytest.param(name, (WORKBOOKS / name).read_bytes(), id=name)
            for name in ("tickets.xls", "tickets.ods")
        ),
        ("crlf.CSV", CSV.replace("\n", "\r\n")),
        ("packed.csv.gz", gzip.compress(CSV.encode())),
        ("excel.csv", "\ufeffText;Label;;\nCafé, closed;a;;\n;;;\ntwo lines;b;;"),
        ("tabs.csv", "\n\ntext\tlabel\nCafé, closed\ta\n\ntwo lines\tb\n"),
        ("spaced.csv", 'label, text\na, "Café, closed"\nb , two lines\n'),
        ("mac.csv", CSV.replace("\n", "\r")),
        ("title.csv", "Tickets, March\n\n" + CSV),
        ("notes.csv", "Exported by,desk\nTitle,Tickets\n\n" + CSV),
        ("groups.csv", "Ticket,\n" + CSV),
        ("told.csv", "sep=|\ntext|label\nCafé, closed|a\ntwo lines|b\n"),
        ("pandas.csv", ',text,label\n0,"Café, closed",a\n1,two lines,b\n'),
        ("obvious.csv", CSV.replace("text,label", " Message ,CATEGORY")),
        ("unicode.txt", "text\tlabel\nCafé, closed\ta\ntwo lines\tb\n".encode("utf-16")),
        ("commas.txt", CSV),
        ("fast.train", "__label__a Café, closed\n\ntwo lines __label__b\n"),
        ("array.json", "[" + JSONL.replace("}\n{", "},\n{") + "]"),
        ("array.jsonl.gz", gzip.compress(f"[{JSONL.replace('}', '},', 1)}]".encode())),
        ("lines.json", JSONL),
        ("clean.jsonl", JSONL),
        ("windows.jsonl", "\ufeff" + JSONL.replace("\n", "\r\n\r\n")),
        ("packed.jsonl.gz", gzip.compress(JSONL.encode())),
    ],
    ids=lambda value: value if isinstance(value, str) and "\n" not in value else "",
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(read, name, content):
    assert read(name, content) == ROWS


@pytest.mark.parametrize(
    ("content", "encoding"),
    [
        ("Café closed, and charged £5 twice for the crêpes", "cp1252"),
        ("Поезд отменён, и деньги не вернули", "cp1251"),
        ("列车停运了, 我的包裹还没有到", "gbk"),
        ("電車が遅れています, 荷物が届きません", "shift_jis"),
        ("Café 🙂", "utf-16"),
        ("Café 🙂", "utf-16-le"),
    ],
)
def test_another_encoding_reads_like_utf_8_wherever_it_first_shows(read, content, encoding):
    for plain_rows in (0, 20_000):
        saved = "text,label\n" + "plain row,a\n" * plain_rows + f'"{content}",b\n'
        assert read("e.csv", saved.encode(encoding))[plain_rows:] == [(content, "b")]


def test_the_flags_settle_what_the_file_leaves_open(read):
    positions = {"text_column": 1, "label_column": 2}
    assert read("f.csv", b"text,label\n\x8e,a\n", encoding="mac_roman") == [("é", "a")]
    assert read("f.csv", 'text,label\n"A" grade,a\n', quotes=False) == [('"A" grade', "a")]
    assert read("f.txt", "x:y,a\n", separator=":", header_row=0, **positions) == [("x", "y,a")]
    assert read("f.csv", "hi,one\nho,two\n", header_row=1, **positions) == [("ho", "two")]
    with pytest.raises(GistlineError, match="--header-row 1 or --no-header"):
        read("f.csv", "hi,one\nho,two\n", **positions)


@pytest.mark.parametrize(
    ("first", "is_data"),
    [
        ("v1,v2", False),
        ("0,1", False),
        ("Customer wrote,Team", False),
        ("hello,a", True),
        ("question,a", True),
        ("my parcel has not come at all,rare", True),
    ],
)
def test_a_first_row_without_known_names_is_judged_by_the_rows_below(read, first, is_data):
    below = "".join(f"this is ticket number {n},{'ab'[n % 2]}\n" for n in range(20))
    assert len(read("h.csv", f"{first}\n{below}", text_column=1, label_column=2)) == 20 + is_data


def test_cells_that_look_like_column_names_do_not_hide_the_rows_above(read):
    rows = "1,hello,billing,web\n\n2,hi,question,review\n3,hey,billing,web\n"
    assert len(read("n.csv", "id,text,type,source\n" + rows, label_column=3)) == 3
    assert len(read("n.csv", rows, text_column=2, label_column=3)) == 3


def test_quotes_in_a_tsv_without_quoting_are_text(read):
    texts = ['"Opens here', "a row between", 'and closes here"', '"Quoted" start']
    for count in (3, 4):
        content = "label\ttext\n" + "".join(f"a\t{text}\n" for text in texts[:count])
        assert [text for text, _ in read("q.tsv", content)] == texts[:count]


def test_rows_that_stray_quotes_may_have_joined_are_reported(read, caplog):
    assert read("q.csv", CSV) == ROWS
    assert not caplog.text
    content = 'text,label\n"Opens here,a\nbetween,b\na screen of 15",a\nlast,b\n'
    assert len(read("q.csv", content)) == 2
    assert "look like a whole row (line 2)" in caplog.text
    assert len(read("q.csv", content, quotes=False)) == 4


def test_a_record_stays_one_across_any_buffer(read):
    content = "text,label\n" + '"one\r\ntwo\nthree",a\n' * 20_000
    assert read("b.csv", content) == [("one two three", "a")] * 20_000


def test_one_column_is_not_parted_at_its_commas(tmp_path):
    for name, header in (("t.csv", "Text\n"), ("t.txt", ""), ("t", "")):
        (tmp_path / name).write_text(f"{header}Hello, world\n\n  Late; again \n")
        rows = open_table(tmp_path / name, Reading()).rows()
        assert [cells for _, cells, _ in rows] == [["Hello, world"], ["  Late; again "]]


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(stream := io.BytesIO())
    return stream.getvalue()


def test_a_workbooks_table_is_found_and_its_cells_stay_as_typed(read):
    cells = [645, 1.5, "007", True, datetime.date(2026, 3, 1), "#N/A"]
    table = [["March"], [], [None, "Text", "Label"], *([None, cell, cell] for cell in cells)]
    typed = ["645", "1.5", "007", "true", "2026-03-01", "#N/A"]
    content = workbook(notes=[["Read me"]], data=table)
    assert read("w.xlsx", content) == read("w.csv", content) == [(cell, cell) for cell in typed]
    with pytest.raises(GistlineError, match=r"(?s)several sheets: a, b.*--sheet"):
        read("w.xlsx", both := workbook(a=table, b=table[:4]))
    assert read("w.xlsx", both, sheet="b") == [("645", "645")]


def test_labels_stay_as_typed(read):
    labels = ["NA", "None", "007", "7", "1.0", "1", "0", "true", "false"]
    examples = read("l.csv", "text,label\n" + "".join(f"x,{label}\n" for label in labels))
    assert [label for _, label in examples] == labels
    examples = read("l.jsonl", "".join(f'{{"text": "x", "label": {n}}}\n' for n in labels[3:]))
    assert [label for _, label in examples] == labels[3:]
    labels = [*labels[3:], "1" * 30]
    items = ",".join(f'{{"text": "x", "label": {n}}}' for n in labels)
    assert [label for _, label in read("l.json", f"[{items}]")] == labels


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
    examples = read("t.csv", content, text_column=["Subject", "3"], label_column=4)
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
        ("column.csv", "id,what,label\n1,x,a\n", 'no column "text". Its columns: id, what, label'),
        ("both.csv", "body,message,label\nx,y,a\n", "could be the text: body, message"),
        ("bare.csv", "x,a\ny,a\n", "no header.\n.*--text-column N"),
        ("mixed.csv", "text,label\nété,à\n".encode() + b"\xff,a\n", "line 3: .* not valid Unicode"),
        ("cut.json", '[{"text": "x", "label": "a"}, {"te', "item 2: not valid JSON"),
        ("cut.parquet", b"PAR1 and no more", "not a whole Parquet file"),
        ("photo.csv", b"\x89PNG\r\n\x1a\n" + bytes(range(256)) * 9, "does not look like text"),
        ("twice.csv", "text,text,label\nx,y,a\n", '2 columns named "text"'),
        ("quote.csv", 'text,label\nx,a\n"y,b\nz,c\n', "line 3: a quote is not closed"),
        ("quotes.csv", 'text,label\n"x,a\ny,b\n"z, z",c\n', "line 2: a quote is not closed"),
        ("comma.csv", "text,label\nx, y,a\n", "line 2: 3 cells"),
        ("broken.jsonl", JSONL + '{"text": ', "line 3: not valid JSON"),
        ("array.jsonl", "[1]", "line 1: each line must hold one JSON object"),
        ("list.jsonl", '{"text": "x", "label": [["a"]]}', 'line 1: "label" holds a list'),
        ("lone.jsonl", '{"text": "\\ud800", "label": "a"}', "line 1: .* not valid Unicode"),
        ("cut.csv.gz", gzip.compress(CSV.encode())[:-9], "not a whole gzip file"),
        ("book.xlsx", b"PK", "not a whole workbook"),
    ],
    ids=lambda value: value if isinstance(value, str) and "\n" not in value else "",
)
def test_a_bad_file_gets_a_message_that_names_the_cause(read, name, content, message):
    with pytest.raises(GistlineError, match=message) as raised:
        read(name, content)
    assert name in str(raised.value)
