"""Trains several presets on one split, and sets their quality against their speed."""

import logging
import time
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import Any

from gistline.example_files import read_rows
from gistline.label_checks import check_labels
from gistline.learning import Lesson, check_run, check_task, hold_out, learn
from gistline.tables.table import Reading
from gistline.targets import check_target
from gistline_models.config import ModelConfig, Task
from gistline_models.errors import GistlineError
from gistline_models.loading import load_folder
from gistline_models.manifest import files_to_answer
from gistline_service import registry
from gistline_service.upkeep import versions
from gistline_training import configs
from gistline_training.contest import standings
from gistline_training.examples import FEWEST_TO_SPLIT, LabelGoal
from gistline_training.sweep_plot import plot as draw

log = logging.getLogger("gistline")


def sweep(
    task: Task,
    file: str | Path,
    *,
    presets: Sequence[str | Path] | None = None,
    name: str | None = None,
    minutes: float | None = None,
    dev: str | Path | None = None,
    test: str | Path | None = None,
    plot: str | Path | None = None,
    seed: int = 0,
    **file_flags: Any,
) -> dict[str, Any]:
    """Stores a model `NAME-PRESET` for each preset or YAML file, by default for all of the task's.

    Each gets `minutes`. One that is already stored, from the same rows and settings, is reused.
    """
    check_run(minutes, seed)
    check_task(task)
    chosen = _configs(task, presets)
    names = {preset: f"{sweep_name(task, name)}-{preset}" for preset in chosen}
    for model_name in names.values():
        versions.check_name(model_name, task)
    if plot is not None:
        check_target(Path(plot), ".svg")
    reading = Reading(**file_flags)
    rows = read_rows(Path(file), task, reading, several=False)
    # Rows that chose a checkpoint or tuned a search would flatter the presets that tune the most.
    rest, tested = hold_out(rows.cases, file, test, task, reading, seed, several=True)
    if not tested:
        raise GistlineError(f"A sweep needs {FEWEST_TO_SPLIT} different rows, or --test.")
    if task == "classifier":
        check_labels(rows, file, None)
    examples, held_out = hold_out(rest, file, dev, task, reading, seed)
    goal = LabelGoal(rows.multi_label, separator=reading.label_separator)

    entries = {}
    for place, (preset, config) in enumerate(chosen.items(), start=1):
        log.info(f"Preset {place} of {len(chosen)}: {preset}")
        lesson = Lesson(examples, held_out, config, goal, seed, minutes)
        entries[preset] = _stored_or_trained(lesson, names[preset])
    log.info(f"Scoring and timing on {len(tested):,} rows")
    found = standings({preset: load_folder(e.folder) for preset, e in entries.items()}, tested)
    for preset, entry in entries.items():
        size = sum(file.stat().st_size for file in files_to_answer(entry.folder, entry.manifest))
        passes = entry.manifest.run.epochs
        found["presets"][preset] |= {"megabytes": round(size / 1e6, 1), "epochs": passes}
    if plot is not None:
        Path(plot).write_text(draw(found), encoding="utf-8")
        log.info(f"The plot is in {plot}")
    return found


def sweep_name(task: Task, name: str | None) -> str:
    return name or f"sweep-{task}"


def _configs(task: Task, presets: Sequence[str | Path] | None) -> dict[str, ModelConfig]:
    given = [presets] if isinstance(presets, str | Path) else presets or configs.presets_for(task)
    chosen = {}
    for preset in (part for one in given for part in str(one).split(",") if part):
        is_file = Path(preset).suffix.lower() in (".yaml", ".yml")
        if (name := Path(preset).stem.lower() if is_file else preset) in chosen:
            raise GistlineError(f'Two of the presets are named "{name}".')
        source = (None, Path(preset)) if is_file else (preset, None)
        chosen[name] = configs.read_config(task, *source)
    if not chosen:
        raise GistlineError("Name at least one preset.")
    return chosen


def _stored_or_trained(lesson: Lesson, name: str) -> registry.Entry:
    digest = lesson.terms.digest
    for entry in registry.entries(name):
        if entry.manifest.run.terms == digest:
            log.info(f"{entry.manifest.tag} has these rows and settings, so it is reused")
            return entry
    import_module("gistline_training.recipe")  # or the first preset's minutes would pay for it
    return registry.find(learn(lesson, name, time.monotonic()))
