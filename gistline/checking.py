"""Tells what training would see in a file."""

import re
import shlex
from pathlib import Path
from typing import Any

import numpy as np

from gistline.columns import obvious_columns, title_of
from gistline.example_files import take_rows
from gistline.label_checks import check_labels, find_conflicts
from gistline.tables import open_table
from gistline.tables.names import OWN_NAMES, Role, key_of
from gistline.tables.table import Reading, Table, as_list
from gistline_models.config import Task
from gistline_models.words import count_words
from gistline_training.examples import count_labels, text_key

TARGETS: dict[Task, Role] = {"classifier": "label", "summarizer": "summary"}


def check(file: str | Path, **reading: Any) -> dict[str, Any]:
    """A file's columns, rows, labels, lengths, duplicates and conflicts, and what to run next.

    `reading` takes the file flags, such as `text_column` and `encoding`.
    """
    flags = Reading(**reading)
    table = open_table(Path(file), flags)
    task = _task_of(table, flags)
    rows = take_rows(table, task, flags, several=False)
    texts = [case.text for case in rows.cases]
    found = {
        "file": str(file),
        "format": table.form,
        "task": task,
        "columns": [title_of(table, index) for index in range(len(table.columns))],
        "read": {role: [title_of(table, i) for i in at] for role, at in rows.columns.items()},
        "rows": table.length,
        "used": len(rows.cases),
        "dropped": sum(map(len, rows.dropped.values())),
        "dropped_by_reason": {reason: len(lines) for reason, lines in rows.dropped.items()},
        "spilled": len(table.spilled),
        "duplicates": len(texts) - len(set(map(text_key, texts))),
        "conflicts": len(find_conflicts(rows)),
        "text_words": _lengths(texts),
    }
    if task == "classifier":
        check_labels(rows, file, earlier=None, strict=False)
        labels = dict(count_labels(rows.cases).most_common())
        found |= {"labels": labels, "multi_label": rows.multi_label}
    elif task == "summarizer":
        found["summary_words"] = _lengths([case.references[0] for case in rows.cases])
    return found | {"next": _next_command(table.file, task, flags)}


def _task_of(table: Table, flags: Reading) -> Task | None:
    if flags.label_column is not None or flags.label_separator is not None:
        return "classifier"
    if flags.summary_column is not None:
        return "summarizer"
    keys = set(map(key_of, table.columns))
    own = [task for task, role in TARGETS.items() if keys.intersection(OWN_NAMES[role])]
    texts = {key_of(str(column)) for column in as_list(flags.text_column)}
    others = [
        task
        for task, role in TARGETS.items()
        for index in obvious_columns(table, role)
        if len(keys) > 1 and not texts & {key_of(table.columns[index]), str(index + 1)}
    ]
    return next(iter(own + others), None)


def _lengths(texts: list[str]) -> dict[str, int]:
    marks = np.quantile(list(map(count_words, texts)), [0, 0.5, 0.95, 1], method="nearest")
    return dict(zip(("least", "median", "p95", "most"), marks.tolist(), strict=True))


def _next_command(file: Path, task: Task | None, flags: Reading) -> str:
    name = "-".join(re.findall("[a-z0-9]+", file.name.lower().split(".")[0])[:4])[:40] or "model"
    path = f"./{file}" if str(file).startswith("-") else str(file)
    if task:
        words = ["train", task, path, "--name", name.strip("-")]
    else:
        words = ["batch", "starter-summarizer", path, f"{name}-answers.csv"]
    for field, value in vars(flags).items():
        if isinstance(value, bool):
            words.append(f"--{field}" if value else f"--no-{field}")
        elif value is not None and (task, field) != ("classifier", "summary_column"):
            words += [f"--{field.replace('_', '-')}={one}" for one in as_list(value)]
    return shlex.join(["gistline", *words])
