"""Compares stored models, moves their aliases, and moves them between stores."""

import logging
from functools import partial
from pathlib import Path
from typing import Any

from gistline.scoring import compare_on
from gistline.tables.table import Reading
from gistline_models.errors import GistlineError
from gistline_service import registry
from gistline_service.upkeep import archives, promotion, versions

log = logging.getLogger("gistline")


def promote(
    model: str | Path,
    alias: str,
    *,
    gate: str | Path | None = None,
    **file_flags: Any,
) -> str:
    """Points `name@alias` to this version, and gives its `name:version`.

    With `gate`, a file of examples, it refuses a version that is significantly worse there than
    the one that it would replace.
    """
    entry = registry.find(model)
    reading = Reading(**file_flags)
    check = None if gate is None else partial(_pass_gate, entry.pinned, gate, reading)
    promotion.promote(entry, alias, check)
    return entry.manifest.tag


def _pass_gate(candidate: str, file: str | Path, reading: Reading, current: str | None) -> None:
    comparison = compare_on(current or candidate, candidate, file, reading)
    if current is None:
        log.info(
            f"The alias is new, so there is nothing to beat.\n{comparison.b.as_text(candidate)}"
        )
        return
    log.info(comparison.summary())
    if comparison.worse:
        raise GistlineError(
            f"Not promoted: on {file}, {candidate} is significantly worse than {current}."
        )


def rollback(name: str, alias: str) -> str:
    """Points `name@alias` to the version that it had before, and gives its `name:version`."""
    return promotion.rollback(name, alias)


def unalias(name: str, alias: str) -> None:
    """Removes an alias. Its history and its version stay."""
    promotion.unalias(name, alias)


def alias_history(name: str) -> list[dict[str, Any]]:
    """Every change to the aliases of a name, oldest first."""
    return [change.model_dump(mode="json") for change in promotion.history(name).changes]


def export_model(model: str | Path, target: str | Path, *, overwrite: bool = False) -> str:
    """Writes a model's archive to a file, a folder or `s3://BUCKET/KEY`, and says where."""
    return archives.export_to(registry.find(model), str(target), overwrite)


def import_model(source: str | Path) -> str:
    """Stores the model of an archive, a folder or `s3://BUCKET/KEY`, and gives its tag."""
    return archives.import_from(str(source))


def delete_model(model: str) -> None:
    """Deletes one `name:version`, unless an alias points to it."""
    versions.delete(model)
