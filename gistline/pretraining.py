"""Learns from a user's texts that have no labels."""

import logging
import shutil
import tempfile
import time
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field

from gistline.example_files import take_rows
from gistline.learning import check_run
from gistline.tables import open_table
from gistline.tables.table import Reading
from gistline_models.errors import GistlineError
from gistline_models.parts import HierarchicalEncoder, Width
from gistline_models.records import Record, Share
from gistline_models.results import Count, checked
from gistline_training.configs import read_config
from gistline_training.examples import Case, split_off_dev

log = logging.getLogger("gistline")

OUTPUTS = {"embeddings": "embeddings.txt", "autoencoder": "autoencoder"}


class _Options(Record):
    dim: Width
    window: Annotated[int, Field(ge=1, le=30)]
    corruption: Share
    epochs: Count | None


def pretrain(
    kind: Literal["embeddings", "autoencoder"],
    file: str | Path,
    *,
    output: str | Path | None = None,
    attention: bool = True,
    dim: int = 128,
    window: int = 5,
    corruption: float = 0.25,
    epochs: int | None = None,
    minutes: float | None = None,
    seed: int = 0,
    **file_flags: Any,
) -> dict[str, Any]:
    """Writes word vectors to a file, or a hierarchical encoder to a folder, and describes them.

    `window` counts an embedding's neighbours on each side. `corruption` is the share of an
    autoencoder's input words that are replaced.
    """
    deadline = time.monotonic() + 60 * minutes if minutes else None
    check_run(minutes, seed)
    if kind not in OUTPUTS:
        raise GistlineError(f'Pretrain "embeddings" or an "autoencoder", not "{kind}".')
    checked(_Options, dim=dim, window=window, corruption=corruption, epochs=epochs)
    # Word vectors pass through no recurrent layer, so their size may be odd.
    own = {"word_dim": dim, "dropout": 0.1}
    if kind == "autoencoder":
        own |= {"dim": dim, "word_dropout": 0}  # `corruption` is its noise
    usual = read_config("classifier", "hierarchical").encoder.model_dump()
    config = checked(HierarchicalEncoder, **usual | own)
    target = Path(output or OUTPUTS[kind])
    _check_free(target)
    reading = Reading(**file_flags)
    cases = take_rows(open_table(Path(file), reading), None, reading, several=False).cases
    held_out: list[Case] = []
    if kind == "autoencoder":
        cases, held_out = split_off_dev(cases, "summarizer", seed)
    log.info(f"Pretraining on {len(cases):,} texts")

    with tempfile.TemporaryDirectory(dir=target.parent, prefix=".gistline-") as aside:
        from gistline_training.pretraining import Pretraining

        (made := Path(aside) / "encoder").mkdir()
        texts = [case.text for case in cases]
        run = Pretraining(texts, made, attention, seed, epochs, deadline, log.info)
        if kind == "embeddings":
            facts = run.embeddings(config, window, made := Path(aside) / "vectors")
        else:
            facts = run.autoencoder(config, corruption, [case.text for case in held_out])
        _check_free(target)
        shutil.move(made, target)
    return {"output": str(target), "texts": len(cases)} | facts


def _check_free(target: Path) -> None:
    if target.exists():
        raise GistlineError(f"{target} exists. Move it away, or name another place with --output.")
    if not target.parent.is_dir():
        raise GistlineError(f"Cannot write {target}: there is no folder {target.parent}.")
