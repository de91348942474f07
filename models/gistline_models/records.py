"""The base of everything that is stored as JSON or given as options."""

import json
from pathlib import Path
from typing import Annotated, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from gistline_models.errors import GistlineError, describe

Share = Annotated[float, Field(ge=0, lt=1)]


class Record(BaseModel):
    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        allow_inf_nan=False,
        hide_input_in_errors=True,
        defer_build=True,  # a command uses few of them, and each takes a millisecond or more
    )


Stored = TypeVar("Stored", bound=Record)


def read_versioned(file: Path, kind: type[Stored], newest: int, remedy: str = "") -> Stored:
    """Looks at `format_version` first, since a newer format need not fit `kind` at all."""
    try:
        fields = json.loads(file.read_bytes())
        if fields["format_version"] > newest:
            raise GistlineError(
                f"{file} has format {fields['format_version']}, from a newer gistline; this one "
                f"reads up to format {newest}. Upgrade gistline."
            )
        return kind.model_validate(fields)
    except (ValueError, KeyError, TypeError) as error:
        cause = f": {describe(error)}" if isinstance(error, ValidationError) else ""
        raise GistlineError(f"{file} is damaged{cause}. {remedy}".strip()) from None
