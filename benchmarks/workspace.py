"""The data, and the trained models that a benchmark keeps between runs."""

import json
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from gistline.example_files import read_examples
from gistline.tables.table import Reading
from gistline_models.config import Task
from gistline_service.registry import Entry, entries
from gistline_training.examples import Example

GISTLINE = [sys.executable, "-m", "gistline"]


@dataclass(frozen=True)
class DataSet:
    root: Path
    task: Task
    name: str

    def file(self, split: str) -> Path:
        kind = "summarize" if self.task == "summarizer" else "classify"
        return self.root / kind / self.name / f"{split}.jsonl.gz"

    def examples(self, split: str) -> list[Example]:
        return read_examples(self.file(split), self.task, Reading())

    def texts(self, split: str) -> list[str]:
        return [example.text for example in self.examples(split)]


def trained(task: Task, name: str, file: Path, *options: str | Path) -> Entry:
    """Trains through the command line, unless an earlier run did."""
    if not entries(name):
        subprocess.run([*GISTLINE, "train", task, file, "--name", name, *options], check=True)
    return entries(name)[-1]


def save_pairs(examples: list[Example], file: Path, column: str = "summary") -> Path:
    rows = (json.dumps({"text": text, column: target}) + "\n" for text, target in examples)
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text("".join(rows))
    return file
