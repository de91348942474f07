"""Reads a preset, or a user's YAML file laid over one."""

from pathlib import Path
from typing import Any

import yaml
from pydantic import TypeAdapter, ValidationError

from gistline_models.config import ModelConfig, Task
from gistline_models.errors import GistlineError, describe

PRESETS = Path(__file__).parent / "presets"
DEFAULT_PRESETS: dict[Task, str] = {"summarizer": "default", "classifier": "cascade"}


def read_config(
    task: Task, preset: str | None = None, file: Path | None = None, encoder: str | None = None
) -> ModelConfig:
    if preset and file:
        raise GistlineError("Give a preset or a config file, not both.")
    presets = {path.stem: _read_preset(path.stem) for path in sorted(PRESETS.glob("*.yaml"))}
    fitting = [name for name, fields in presets.items() if fields["task"] == task]
    if preset and preset not in fitting:
        raise GistlineError(f'No {task} preset "{preset}". The presets: {", ".join(fitting)}.')
    fields = _laid_over(presets[preset or DEFAULT_PRESETS[task]], _read_yaml(file) if file else {})
    if encoder and isinstance(fields["encoder"], dict):
        fields["encoder"]["pretrained"] = encoder
    if fields["task"] != task:
        raise GistlineError(f"{file} describes a {fields['task']}, not a {task}.")
    try:
        return TypeAdapter(ModelConfig).validate_python(fields)
    except ValidationError as error:
        raise GistlineError(f"{file} is not a valid config: {describe(error)}") from None


def _read_preset(name: str) -> dict[str, Any]:
    fields = _read_yaml(PRESETS / f"{name}.yaml")
    base = fields.pop("extends", None)
    return _laid_over(_read_preset(base), fields) if base else fields


def _laid_over(fields: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    for section, given in changes.items():
        both_maps = isinstance(given, dict) and isinstance(fields.get(section), dict)
        fields[section] = fields[section] | given if both_maps else given
    return fields


def _read_yaml(file: Path) -> dict[str, Any]:
    try:
        fields = yaml.safe_load(file.read_bytes())
    except OSError as error:
        raise GistlineError(f"Cannot read {file}: {error.strerror}.") from None
    except yaml.YAMLError as error:
        raise GistlineError(f"{file} is not valid YAML: {error}") from None
    if not isinstance(fields, dict):
        raise GistlineError(f"{file} must hold a YAML mapping, such as `training: {{epochs: 3}}`.")
    return fields
