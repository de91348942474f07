"""What a user should hear about a file's labels before training starts."""

import logging
from collections import defaultdict
from collections.abc import Collection
from pathlib import Path

from gistline.example_files import Rows
from gistline.notices import some_of
from gistline_models.errors import GistlineError
from gistline_training.examples import count_labels, label_key, text_key

log = logging.getLogger("gistline")

SHOWN_CONFLICTS = 3
USUAL_SEPARATORS = "|;,"


def check_labels(
    rows: Rows, file: str | Path, earlier: list[str] | None, strict: bool = True
) -> None:
    """`earlier` are the labels of the model that training goes on from. Only `strict` refuses."""
    counts = count_labels(rows.cases)
    if len(counts) == 1:
        [only] = counts
        problem = f'The only label in {file} is "{only}". A classifier needs at least two labels.'
        if strict:
            raise GistlineError(problem)
        log.warning(problem)
    if rare := [label for label, count in counts.items() if count == 1]:
        log.warning(
            f"{file}: labels with only one row are kept, but learn little: {some_of(rare)}."
        )
    present = set(map(label_key, counts))
    if lost := [label for label in earlier or () if label_key(label) not in present]:
        log.warning(f"{file} lacks these labels, so the new model will too: {some_of(lost)}.")
    _report_conflicts(rows, file)
    if not rows.multi_label:
        _report_joined_labels(counts, present, file)


def find_conflicts(rows: Rows) -> dict[str, dict[str, list[int]]]:
    """For each text that has differing answers, the lines of each answer."""
    lines: dict[str, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    for (text, labels), line in zip(rows.cases, rows.lines, strict=True):
        lines[text_key(text)][" + ".join(labels) or "no label"].append(line)
    return {text: found for text, found in lines.items() if len(found) > 1}


def _report_conflicts(rows: Rows, file: str | Path) -> None:
    if conflicts := find_conflicts(rows):
        count = sum(len(some) for found in conflicts.values() for some in found.values())
        shown = "".join(
            f'\n  "{text[:80]}": '
            + some_of([f"{label} (line {some[0]})" for label, some in found.items()])
            for text, found in list(conflicts.items())[:SHOWN_CONFLICTS]
        )
        log.warning(
            f"{file}: texts that stand under different labels: {len(conflicts):,}, in {count:,} "
            f"rows. They are kept. For example:{shown}"
        )


def _report_joined_labels(labels: Collection[str], keys: set[str], file: str | Path) -> None:
    for separator in USUAL_SEPARATORS:
        for label in labels:
            if separator in label and keys.issuperset(map(label_key, label.split(separator))):
                log.warning(
                    f'{file}: "{label}" is read as one label. If it is several, give '
                    f"--label-separator '{separator}'."
                )
                return
