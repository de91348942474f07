"""Scores a model on a user's file."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from gistline.columns import Column, Columns
from gistline.example_files import read_rows
from gistline.notices import some_of
from gistline_models.classifier import Classifier
from gistline_models.errors import GistlineError
from gistline_models.loading import load_folder
from gistline_models.results import Limits, checked
from gistline_service import registry
from gistline_training import evaluation
from gistline_training.examples import count_labels, label_key
from gistline_training.report import render
from gistline_training.scorecard import Scorecard

log = logging.getLogger("gistline")


def evaluate(
    model: str | Path,
    file: str | Path,
    *,
    report: str | Path | None = None,
    min_words: int | None = None,
    max_words: int | None = None,
    max_chars: int | None = None,
    text_column: Column | Sequence[Column] | None = None,
    summary_column: Column | Sequence[Column] | None = None,
    label_column: Column | None = None,
    label_separator: str | None = None,
) -> dict[str, Any]:
    """A model's scores on a file, and a trivial baseline's under "baseline"."""
    columns = Columns(text_column, summary_column, label_column, label_separator)
    limits = checked(Limits, min_words=min_words, max_words=max_words, max_chars=max_chars)
    return score_file(model, file, columns, limits, report).as_dict()


def score_file(
    model: str | Path, file: str | Path, columns: Columns, limits: Limits, report: str | Path | None
) -> Scorecard:
    if report is not None:
        _check_report_path(Path(report))
    entry = registry.find(model, "summarizer" if limits != Limits() else None)
    if columns.label_separator is None:
        columns = replace(columns, label_separator=entry.manifest.data.label_separator)
    cases = read_rows(Path(file), entry.manifest.config.task, columns).cases
    loaded = load_folder(entry.folder)
    if isinstance(loaded, Classifier):
        known = set(map(label_key, loaded.labels))
        if new := dict.fromkeys(n for n in count_labels(cases) if label_key(n) not in known):
            rows = sum(any(label in new for label in case.references) for case in cases)
            log.warning(
                f"{rows:,} rows count as wrong{' in part' * loaded.multi_label}, since "
                f"{loaded.name} does not know their label: {some_of(list(new))}."
            )
    scored = evaluation.evaluate(loaded, cases, limits)
    if report is not None:
        Path(report).write_text(render(scored, loaded, limits), encoding="utf-8")
    return scored


def _check_report_path(report: Path) -> None:
    # A slip such as `--report test.csv` must not replace the user's data.
    if report.suffix.lower() not in (".html", ".htm"):
        raise GistlineError(f"A report's name must end in .html, and {report} does not.")
    if report.is_dir() or not report.parent.is_dir():
        raise GistlineError(f"Cannot write {report}: it must be a file in a folder that exists.")
