"""Labelled or summarized texts, and the rows held out from them."""

import hashlib
import json
import random
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from gistline_models.config import Task
from gistline_models.words import clean

FEWEST_TO_SPLIT = 20


class Example(NamedTuple):
    text: str
    target: str  # its summary or its label


class Case(NamedTuple):
    """A row to score."""

    text: str
    references: list[str]  # its summaries, or its one label


def label_key(label: str) -> str:
    """Labels that differ only in case or spacing are one label."""
    return " ".join(clean(label).lower().split())


def fingerprint(examples: Sequence[Example]) -> str:
    digest = hashlib.sha256()
    for example in examples:
        digest.update(json.dumps(example).encode())
    return digest.hexdigest()


def split_off_dev(
    examples: Sequence[Example], task: Task, seed: int
) -> tuple[list[Example], list[Example]]:
    """Holds out a tenth of a small file and a twentieth of a large one, up to 1,000 rows.

    Copies of a text stay on one side, and a label keeps at least half its rows for training.
    """
    if len(examples) < FEWEST_TO_SPLIT:
        return list(examples), []
    wanted = min(max(len(examples) // 20, min(len(examples) // 10, 200)), 1000)
    copies = defaultdict(list)
    for example in examples:
        copies[clean(example.text).lower()].append(example)
    groups = list(copies.values())
    random.Random(seed).shuffle(groups)

    spare = {label: rows // 2 for label, rows in Counter(e.target for e in examples).items()}
    train: list[Example] = []
    dev: list[Example] = []
    for group in groups:
        taken = Counter(example.target for example in group if task == "classifier")
        if len(dev) + len(group) <= wanted and all(spare[key] >= n for key, n in taken.items()):
            dev += group
            spare |= {label: spare[label] - rows for label, rows in taken.items()}
        else:
            train += group
    return train, dev
