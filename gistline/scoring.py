"""Scores a model, or compares two, on a user's file."""

import logging
from dataclasses import replace
from pathlib import Path
from typing import Any

from gistline.example_files import Rows, read_rows
from gistline.notices import some_of
from gistline.tables.table import Reading
from gistline.targets import check_target
from gistline_models.classifier import Classifier
from gistline_models.loading import load_folder
from gistline_models.manifest import Manifest
from gistline_models.results import Limits, checked
from gistline_models.summarizer import Summarizer
from gistline_service import registry
from gistline_training import evaluation
from gistline_training.comparison import Comparison
from gistline_training.examples import Case, count_labels, fingerprint, label_key, split_off_dev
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
    **file_flags: Any,
) -> dict[str, Any]:
    """A model's scores on a file, and a trivial baseline's under "baseline"."""
    reading = Reading(**file_flags)
    limits = checked(Limits, min_words=min_words, max_words=max_words, max_chars=max_chars)
    return score_file(model, file, reading, limits, report).as_dict()


def compare(
    a: str | Path,
    b: str | Path,
    file: str | Path,
    **file_flags: Any,
) -> dict[str, Any]:
    """How B's scores on a file differ from A's, with paired intervals and the changed rows."""
    reading = Reading(**file_flags)
    return compare_on(a, b, file, reading).as_dict()


def score_file(
    model: str | Path, file: str | Path, reading: Reading, limits: Limits, report: str | Path | None
) -> Scorecard:
    if report is not None:
        check_target(Path(report), ".html", ".htm")
    entry = registry.find(model, "summarizer" if limits != Limits() else None)
    cases = _read(file, reading, [entry]).cases
    loaded = load_folder(entry.folder)
    scored = _score(loaded, cases, limits)
    if report is not None:
        Path(report).write_text(render(scored, loaded, limits), encoding="utf-8")
    return scored


def compare_on(a: str | Path, b: str | Path, file: str | Path, reading: Reading) -> Comparison:
    first = registry.find(a)
    second = registry.find(b, first.task)
    rows = _read(file, reading, [second, first])
    folders = dict.fromkeys([first.folder, second.folder])
    cards = [_score(load_folder(folder), rows.cases, Limits()) for folder in folders]
    return Comparison(cards[0], cards[-1], rows.lines)


def _read(file: str | Path, reading: Reading, models: list[registry.Entry]) -> Rows:
    for entry in models:
        if reading.label_separator is None:
            reading = replace(reading, label_separator=entry.manifest.data.label_separator)
    rows = read_rows(Path(file), models[0].task, reading)
    for manifest in {entry.manifest.tag: entry.manifest for entry in models}.values():
        if _trained_on(manifest, rows.cases):
            log.warning(f"{manifest.tag} was trained on {file}, so these scores flatter it.")
    return rows


def _trained_on(manifest: Manifest, cases: list[Case]) -> bool:
    data = manifest.data
    if len(cases) == data.train_rows + data.dev_rows:
        cases, _ = split_off_dev(cases, manifest.config.task, manifest.run.seed)
    return len(cases) == data.train_rows and fingerprint(cases) == data.fingerprint


def _score(model: Summarizer | Classifier, cases: list[Case], limits: Limits) -> Scorecard:
    if isinstance(model, Classifier):
        known = set(map(label_key, model.labels))
        if new := dict.fromkeys(n for n in count_labels(cases) if label_key(n) not in known):
            rows = sum(any(label in new for label in case.references) for case in cases)
            log.warning(
                f"{rows:,} rows count as wrong{' in part' * model.multi_label}, since "
                f"{model.name} does not know their label: {some_of(list(new))}."
            )
    return evaluation.evaluate(model, cases, limits)
