"""Labelled or summarized texts, and the rows held out from them."""

import hashlib
import json
import random
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple, TypeVar

from gistline_models.config import Task
from gistline_models.words import clean

FEWEST_TO_SPLIT = 20


class Example(NamedTuple):
    text: str
    target: str  # its summary or its label


class Case(NamedTuple):
    """A row of a file."""

    text: str
    references: list[str]  # its summaries, or its labels


class LabelGoal(NamedTuple):
    """What is asked of a classifier."""

    multi_label: bool = False
    precision: float | None = None
    separator: str | None = None  # of the labels in a cell


Row = TypeVar("Row", Example, Case)


def thinned(rows: Sequence[Row], characters: int) -> Sequence[Row]:
    """Evenly spaced rows, with about so many characters at most."""
    return rows[:: 1 + sum(len(row.text) for row in rows) // characters]


def as_cases(examples: Sequence[Example]) -> list[Case]:
    return [Case(text, [target]) for text, target in examples]


def as_examples(cases: Sequence[Case]) -> list[Example]:
    return [Example(text, target) for text, [target] in cases]


def text_key(text: str) -> str:
    """Texts with one key are copies."""
    return " ".join(clean(text).lower().split())


def label_key(label: str) -> str:
    """Labels that differ only in case or spacing are one label."""
    return text_key(label)


def fingerprint(cases: Sequence[Case]) -> str:
    digest = hashlib.sha256()
    for text, references in cases:
        digest.update(json.dumps([text, *references]).encode())
    return digest.hexdigest()


def count_labels(cases: Sequence[Case]) -> Counter[str]:
    return Counter(label for case in cases for label in case.references)


def split_off_dev(cases: Sequence[Case], task: Task, seed: int) -> tuple[list[Case], list[Case]]:
    """Holds out a tenth of a small file and a twentieth of a large one, up to 1,000 rows.

    Copies of a text stay on one side, and a label keeps at least half its rows for training.
    """
    if len(cases) < FEWEST_TO_SPLIT:
        return list(cases), []
    wanted = min(max(len(cases) // 20, min(len(cases) // 10, 200)), 1000)
    copies = defaultdict(list)
    for case in cases:
        copies[text_key(case.text)].append(case)
    groups = list(copies.values())
    random.Random(seed).shuffle(groups)

    spare = {label: rows // 2 for label, rows in count_labels(cases).items()}
    train: list[Case] = []
    dev: list[Case] = []
    for group in groups:
        taken = count_labels(group if task == "classifier" else [])
        if len(dev) + len(group) <= wanted and all(spare[key] >= n for key, n in taken.items()):
            dev += group
            spare |= {label: spare[label] - rows for label, rows in taken.items()}
        else:
            train += group
    return train, dev
