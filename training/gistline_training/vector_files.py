"""Word vectors in word2vec's text format: a count and a width, then a word and its numbers."""

import gzip
from collections.abc import Container, Iterator, Sequence
from pathlib import Path

import numpy as np

from gistline_models.errors import GistlineError
from gistline_models.files import replacing
from gistline_models.passages import Floats
from gistline_training.word_tokenizer import words_in

NARROWEST, WIDEST = 4, 4096


def write_vectors(words: Sequence[str], vectors: Floats, file: Path) -> None:
    with replacing(file) as draft, draft.open("w", encoding="utf-8", newline="\n") as stream:
        print(*vectors.shape, file=stream)
        for word, vector in zip(words, vectors.tolist(), strict=True):
            print(word, *(f"{value:.5f}" for value in vector), file=stream)


def read_vectors(file: Path, wanted: Container[str], others: int) -> dict[str, Floats]:
    """Those of the `wanted` words, and of the file's first `others`, as the tokenizer spells them.

    Of several spellings, the first counts. GloVe's files, which have no first line, read too.
    """
    vectors: dict[str, Floats] = {}
    width = promised = entries = 0
    for line, text in _lines(file):
        word, *cells = text.split(" ")
        if not (width or promised) and len(cells) == 1 and (word + cells[0]).isdecimal():
            promised, width = int(word), int(cells[0])
            continue
        width, entries = width or len(cells), entries + 1
        if not NARROWEST <= width <= WIDEST or len(cells) < width:
            raise _malformed(file, line)
        spelled = words_in(" ".join([word, *cells[:-width]]))
        if len(spelled) == 1 and (spelled[0] in wanted or entries <= others):
            try:
                vector = np.array(cells[-width:], dtype=np.float32)
            except ValueError:
                raise _malformed(file, line) from None
            if not np.isfinite(vector).all():
                raise _malformed(file, line)
            vectors.setdefault(spelled[0], vector)
    if entries < promised:
        raise GistlineError(f"{file} is cut short: it has {entries:,} of {promised:,} words.")
    if not any(word in wanted for word in vectors):
        raise GistlineError(f"{file} has a vector for no word of these texts.")
    return vectors


def _lines(file: Path) -> Iterator[tuple[int, str]]:
    try:
        with (gzip.open if file.suffix == ".gz" else open)(
            file, "rt", encoding="utf-8-sig"
        ) as lines:
            stripped = enumerate((line.rstrip(" \n") for line in lines), start=1)
            yield from ((number, line) for number, line in stripped if line)
    except UnicodeDecodeError:
        raise GistlineError(f"{file} is not UTF-8. Save it in word2vec's text format.") from None
    except (OSError, EOFError) as error:
        raise GistlineError(f"Cannot read {file}: {error}.") from None


def _malformed(file: Path, line: int) -> GistlineError:
    return GistlineError(
        f"{file}, line {line}: each line must be a word and the same count of numbers, "
        f"from {NARROWEST} to {WIDEST:,}, parted by spaces."
    )
