"""Reads a preset, or a user's YAML file laid over one."""

from pathlib import Path
from typing import Any

import yaml
from pydantic import TypeAdapter, ValidationError

from gistline_models.config import ModelConfig, Task
from gistline_models.errors import GistlineError, describe

PRESETS = Path(__file__).parent / "presets"
DEFAULT_PRESETS: dict[Task, str] = {"summarizer": "default", "classifier": "cascade"}

Fields = dict[str, Any]


def presets() -> dict[str, Fields]:
    """Each one's `task`, and `about`: the comment that opens its file."""
    return {
        name: {
            "task": _preset(name)["task"],
            "about": (PRESETS / f"{name}.yaml").read_text("utf-8").split("\n")[0].lstrip("# "),
        }
        for name in _preset_names()
    }


def presets_for(task: Task) -> list[str]:
    return [name for name, facts in presets().items() if facts["task"] == task]


def read_config(task: Task, preset: str | None = None, file: Path | None = None) -> ModelConfig:
    if preset and file:
        raise GistlineError("Give a preset or a config file, not both.")
    own = _read_yaml(file) if file else {"extends": preset}
    if own.get("task", task) != task:
        raise GistlineError(f"{file} describes a {own['task']}, not a {task}.")
    base = own.get("extends") or DEFAULT_PRESETS[task]
    if base not in _preset_names() or _preset(base)["task"] != task:
        fitting = ", ".join(presets_for(task))
        raise GistlineError(f'No {task} preset "{base}". The presets: {fitting}.')
    return _validated(_extended(base, own), f"{file} is not a valid config")


def with_start(config: ModelConfig, encoder: str | None, embeddings: str | None) -> ModelConfig:
    """Lays `--encoder` and `--embeddings` over a config."""
    own = config.encoder.model_dump()
    if encoder and "pretrained" not in own:
        raise GistlineError(
            "This preset has no pretrained encoder. Give it word vectors with --embeddings."
        )
    if embeddings and "embeddings" not in own:
        raise GistlineError("--embeddings is for a preset that trains from scratch.")
    own |= {
        key: path for key, path in (("pretrained", encoder), ("embeddings", embeddings)) if path
    }
    return _validated(config.model_dump() | {"encoder": own}, "These settings do not fit")


def _validated(fields: Fields, complaint: str) -> ModelConfig:
    try:
        return TypeAdapter(ModelConfig).validate_python(fields)
    except ValidationError as error:
        raise GistlineError(f"{complaint}: {describe(error)}") from None


def _preset_names() -> list[str]:
    return sorted(file.stem for file in PRESETS.glob("*.yaml"))


def _preset(name: str) -> Fields:
    own = _read_yaml(PRESETS / f"{name}.yaml")
    return _extended(own["extends"], own) if "extends" in own else own


def _extended(base: str, own: Fields) -> Fields:
    return _laid_over(_preset(base), {key: own[key] for key in own if key != "extends"})


def _laid_over(fields: Any, changes: Any) -> Any:
    """A part of another `kind` has other keys, so it starts from its own defaults."""
    if not (isinstance(fields, dict) and isinstance(changes, dict)):
        return changes
    if changes.get("kind", fields.get("kind")) != fields.get("kind"):
        return changes
    return fields | {key: _laid_over(fields.get(key), value) for key, value in changes.items()}


def _read_yaml(file: Path) -> Fields:
    try:
        fields = yaml.safe_load(file.read_bytes())
    except OSError as error:
        raise GistlineError(f"Cannot read {file}: {error.strerror}.") from None
    except yaml.YAMLError as error:
        raise GistlineError(f"{file} is not valid YAML: {error}") from None
    if not isinstance(fields, dict):
        raise GistlineError(f"{file} must hold a YAML mapping, such as `training: {{epochs: 3}}`.")
    return fields
