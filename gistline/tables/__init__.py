"""The one reader of users' files: any format, as named columns and a stream of rows."""

from pathlib import Path

from gistline.tables import delimited, lines, records
from gistline.tables.table import Reading, Table
from gistline.tables.text import TextFile
from gistline_models.errors import GistlineError

ENDINGS = {
    "delimited": (".csv", ".tsv"),
    "records": (".jsonl", ".ndjson", ".json"),
    "workbook": (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"),
    "parquet": (".parquet",),
    "lines": (".txt",),
}
# These tell more than a name does.
OPENINGS = {b"PK\x03\x04": "workbook", b"\xd0\xcf\x11\xe0": "workbook", b"PAR1": "parquet"}


def kind_by_name(file: Path) -> str | None:
    ending = Path(file.name.lower().removesuffix(".gz")).suffix
    return next((kind for kind, endings in ENDINGS.items() if ending in endings), None)


def open_table(file: Path, reading: Reading) -> Table:
    """Goes through the file once, so that what would spoil its reading is found at the start."""
    try:
        if file.exists() and not file.is_file():
            raise GistlineError(f"Cannot read {file}: it is a folder or a stream, not a file.")
        with file.open("rb") as stream:
            opening = stream.read(4)
    except OSError as error:
        raise GistlineError(f"Cannot read {file}: {error.strerror}.") from None
    table = opening and _open(file, OPENINGS.get(opening) or kind_by_name(file), reading)
    if not (table and table.columns):
        raise GistlineError(f"{file} is empty: it has no rows of data.")
    return table


def _open(file: Path, kind: str | None, reading: Reading) -> Table:
    if kind == "workbook":
        from gistline.tables import workbook

        return workbook.read(file, reading)
    if kind == "parquet":
        from gistline.tables import parquet  # Arrow is slow to import

        return parquet.read(file)
    text = TextFile.of(file, reading.encoding)
    if kind == "records" or (kind is None and records.looks_like_json(text)):
        return records.read(text)
    if kind == "delimited":
        return delimited.read(text, reading)
    if lines.has_labels(text):
        return lines.read_labelled(text)
    if delimited.looks_like_a_table(text, reading):
        return delimited.read(text, reading)
    return lines.read_plain(text)
