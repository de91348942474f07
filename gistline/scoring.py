"""Scores a model on a user's file."""

import logging
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from gistline.example_files import Column, Columns, read_cases, some_of
from gistline_models.classifier import Classifier
from gistline_models.errors import GistlineError
from gistline_models.loading import load_folder
from gistline_models.results import Limits, checked
from gistline_service import registry
from gistline_training import evaluation
from gistline_training.examples import label_key
from gistline_training.report import render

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
) -> dict[str, Any]:
    """A model's scores on a file, and a trivial baseline's under "baseline"."""
    columns = Columns(text_column, summary_column, label_column)
    limits = checked(Limits, min_words=min_words, max_words=max_words, max_chars=max_chars)
    return score_file(model, file, columns, limits, report).as_dict()


def score_file(
    model: str | Path, file: str | Path, columns: Columns, limits: Limits, report: str | Path | None
) -> evaluation.Evaluation:
    if report is not None:
        _check_report_path(Path(report))
    entry = registry.find(model, "summarizer" if limits != Limits() else None)
    cases = read_cases(Path(file), entry.manifest.config.task, columns)
    loaded = load_folder(entry.folder)
    if isinstance(loaded, Classifier):
        known = set(map(label_key, loaded.labels))
        new = Counter(label for _, [label] in cases if label_key(label) not in known)
        if new:
            log.warning(
                f"{new.total():,} rows count as wrong, since {loaded.name} does not know their "
                f"label: {some_of(list(new))}."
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
