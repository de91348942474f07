"""Answers a stream of texts on Ray Data.

The driver reads and writes the files, and sends the model and the texts through Ray's object
store. So nodes share no disk, and what a lost node held can be sent again.
"""

import logging
import os
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import orjson

from gistline_models.classifier import Classifier
from gistline_models.errors import GistlineError
from gistline_models.loading import load_folder
from gistline_models.manifest import files_to_answer
from gistline_models.summarizer import Summarizer
from gistline_service.batch import answers
from gistline_service.batch.answers import Answers
from gistline_service.batch.connection import connected
from gistline_service.registry import Entry

log = logging.getLogger("gistline")

TURNS_A_CHUNK = 20
# The texts that Ray holds at once. Each such round gets its own actors.
ROUND_BYTES = 2**30


class Answerer:
    """A Ray actor. It loads the model once."""

    def __init__(self, files: Any, options: dict[str, Any]) -> None:
        import ray
        import ray.cloudpickle

        os.environ["TOKENIZERS_PARALLELISM"] = "false"  # an actor has one core
        with tempfile.TemporaryDirectory() as folder:
            for name, content in ray.get(ray.cloudpickle.loads(files)).items():
                Path(folder, name).write_bytes(content)
            self._model, self._options = load_folder(Path(folder), threads=1), options

    def __call__(self, block: Any) -> Any:
        import pyarrow

        chunks = map(orjson.loads, block["texts"].to_pylist())
        found = [orjson.dumps(answers.answer(self._model, c, self._options)) for c in chunks]
        return pyarrow.table({"number": block["number"], "answers": found})


def answer(
    address: str,
    entry: Entry,
    model: Summarizer | Classifier,
    texts: Iterable[str],
    options: dict[str, Any],
) -> Iterator[Answers]:
    with connected(address) as ray:
        needed = files_to_answer(entry.folder, entry.manifest)
        files = ray.put({file.name: file.read_bytes() for file in needed})
        chunks = answers.chunks_for(model, texts, options, TURNS_A_CHUNK)
        try:
            while blocks := _put_round(ray, chunks):
                yield from _answer_round(ray, blocks, files, options)
        except ray.exceptions.RayError as error:
            cause = str(error).strip().splitlines()[-1]
            raise GistlineError(
                f"Ray failed: {cause}\nEvery node needs this version of gistline, with the ray "
                "extra. The same command resumes the job."
            ) from None


def _put_round(ray: Any, chunks: Iterator[list[str]]) -> list[Any]:
    import pyarrow

    blocks: list[Any] = []
    size = 0
    while size < ROUND_BYTES and (chunk := next(chunks, None)):
        texts = orjson.dumps(chunk)
        blocks.append(ray.put(pyarrow.table({"number": [len(blocks)], "texts": [texts]})))
        size += len(texts)
    return blocks


def _answer_round(
    ray: Any, blocks: list[Any], files: Any, options: dict[str, Any]
) -> Iterator[Answers]:
    context = ray.data.DataContext.get_current()
    context.enable_progress_bars = False
    logging.getLogger("ray.data").setLevel(logging.ERROR)
    actors = min(max(int(ray.cluster_resources().get("CPU", 1)), 1), len(blocks))
    log.info(f"Ray actors: {actors:,}")
    answered = ray.data.from_arrow_refs(blocks).map_batches(
        Answerer,
        # Pickled, the reference stays valid for as long as actors may restart.
        fn_constructor_args=(ray.cloudpickle.dumps(files), options),
        batch_size=None,
        batch_format="pyarrow",
        compute=ray.data.ActorPoolStrategy(min_size=1, max_size=actors, initial_size=actors),
        num_cpus=1,
    )
    # Chunks come as they finish, so that a slow one holds up no actor.
    early: dict[int, bytes] = {}
    wanted = 0
    for block in answered.iter_batches(batch_size=None, batch_format="pyarrow"):
        early.update(zip(block["number"].to_pylist(), block["answers"].to_pylist(), strict=True))
        while wanted in early:
            yield orjson.loads(early.pop(wanted))
            wanted += 1
    if wanted < len(blocks):
        raise GistlineError("Ray lost some rows. The same command resumes the job.")
