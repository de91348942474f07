"""A service's settings. They travel as GISTLINE_* variables, so a Bento takes the same."""

import os
from typing import Self

from pydantic import Field, SecretStr, ValidationError

from gistline_models.batching import usable_cores
from gistline_models.errors import GistlineError, describe
from gistline_models.records import Record


def variable_for(setting: str) -> str:
    return f"GISTLINE_{setting.upper()}"


class Settings(Record, alias_generator=variable_for):
    api_key: SecretStr | None = None
    no_auth: bool = False
    workers: int = Field(default=1, ge=1)
    max_queue: int = Field(default=256, ge=1)

    @classmethod
    def from_environment(cls) -> Self:
        values = {name: os.getenv(name, "").strip() for name in map(variable_for, cls.model_fields)}
        try:
            return cls.model_validate({name: value for name, value in values.items() if value})
        except ValidationError as error:
            raise GistlineError(describe(error)) from None

    @property
    def local_only(self) -> bool:
        return not (self.api_key or self.no_auth)

    @property
    def processes(self) -> int:
        return min(self.workers, usable_cores())

    @property
    def threads(self) -> int:
        """Of each worker."""
        return usable_cores() // self.processes
