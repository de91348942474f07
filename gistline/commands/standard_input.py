"""Reads lines as they arrive, also while the last ones are being answered."""

import os
import sys
from collections.abc import Iterator
from queue import Queue
from threading import Thread

from gistline_models.errors import GistlineError

BLOCK_BYTES, BLOCKS_AHEAD = 2**16, 128


def waiting_lines() -> Iterator[list[str]]:
    """Each batch has all the whole lines that have arrived."""
    lines_read = 0
    for block in _whole_lines():
        try:
            lines = block.decode().removesuffix("\n").split("\n")
        except UnicodeDecodeError as error:
            line = lines_read + block.count(b"\n", 0, error.start) + 1
            raise GistlineError(f"Line {line} of standard input is not UTF-8 text.") from None
        lines_read += len(lines)
        yield lines


def _whole_lines() -> Iterator[bytes]:
    blocks: Queue[bytes | OSError] = Queue(BLOCKS_AHEAD)
    # A pipe holds only a few hundred sentences, which is too few for full batches.
    Thread(target=_read_ahead, args=(sys.stdin.fileno(), blocks), daemon=True).start()
    begun: list[bytes] = []
    ended = False
    while not ended:
        whole = []
        for block in [blocks.get() for _ in range(max(blocks.qsize(), 1))]:
            if isinstance(block, OSError):
                raise block
            ended, cut = not block, block.rfind(b"\n") + 1
            if cut or ended:
                whole += [*begun, block[:cut]]
                begun = []
            begun.append(block[cut:])
        if lines := b"".join(whole):
            yield lines


def _read_ahead(descriptor: int, blocks: Queue[bytes | OSError]) -> None:
    try:
        while block := os.read(descriptor, BLOCK_BYTES):
            blocks.put(block)
        blocks.put(b"")
    except OSError as error:
        blocks.put(error)
