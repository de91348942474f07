"""The two models that come with the package."""

from pathlib import Path
from typing import get_args

from gistline_models.config import Task

TASKS: tuple[Task, ...] = get_args(Task)


def starter_for(task: Task) -> str:
    return f"starter-{task}"


STARTERS = {starter_for(task): Path(__file__).parent / "starter" / task for task in TASKS}
