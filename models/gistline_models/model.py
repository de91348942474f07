"""What summarizers and classifiers share: a name, and one way through a list of texts."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from itertools import islice

from gistline_models.batching import usable_cores
from gistline_models.errors import GistlineError
from gistline_models.passages import Floats
from gistline_models.pieces import PieceReader

# Enough to find batch mates of equal width, and few enough to keep memory flat.
TEXTS_AT_ONCE = 2048


class Model(ABC):
    def __init__(self, name: str, reader: PieceReader, threads: int | None) -> None:
        self.name = name
        self.reader = reader
        self.threads = threads or usable_cores()

    @abstractmethod
    def chances(self, text: str) -> Floats:
        """The network's probabilities: of each label in each tier, or of each first word."""

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.name}>"


def chunks(texts: Iterable[str]) -> Iterator[list[str]]:
    if isinstance(texts, str):
        raise GistlineError("Give a list of texts, not one string: [text].")
    remaining = iter(texts)
    while chunk := list(islice(remaining, TEXTS_AT_ONCE)):
        for text in chunk:
            if not isinstance(text, str):
                raise GistlineError(f"Each text must be a string, not {type(text).__name__}.")
        yield chunk
