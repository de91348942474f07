"""What summarizers and classifiers share: a name, and one way through a list of texts."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from typing import Any

from gistline_models.batching import usable_cores
from gistline_models.errors import GistlineError
from gistline_models.passages import Floats
from gistline_models.pieces import PieceReader

# Enough to find batch mates of equal width, and few enough to keep memory flat.
TEXTS_AT_ONCE, CHARACTERS_AT_ONCE = 4096, 2_000_000


class Model(ABC):
    def __init__(self, name: str, reader: PieceReader, threads: int | None) -> None:
        self.name = name
        self.reader = reader
        self.threads = threads or usable_cores()

    @abstractmethod
    def chances(self, text: str) -> Floats:
        """The network's probabilities: of each label in each tier, or of each first word."""

    @abstractmethod
    def answer(self, texts: Iterable[str], **options: Any) -> list[Any]:
        """`summarize` or `classify`, for a caller that takes either kind of model."""

    def records(self, texts: Iterable[str], **options: Any) -> list[dict[str, Any]]:
        """The answers as JSON values."""
        return [result.model_dump(mode="json") for result in self.answer(texts, **options)]

    @abstractmethod
    def characters_per_turn(self, **options: Any) -> int:
        """How much English one core answers in about a tenth of a second."""

    @property
    def is_light(self) -> bool:
        """Whether dozens of texts take it about a millisecond, most of that in Python."""
        return False

    def shape_of(self, text: str) -> int:
        """Texts of one shape gain the most from sharing a batch."""
        return 0

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.name}>"


def chunks(texts: Iterable[str], most_characters: int = CHARACTERS_AT_ONCE) -> Iterator[list[str]]:
    if isinstance(texts, str):
        raise GistlineError("Give a list of texts, not one string: [text].")
    chunk: list[str] = []
    characters, most_characters = 0, min(most_characters, CHARACTERS_AT_ONCE)
    for text in texts:
        if not isinstance(text, str):
            raise GistlineError(f"Each text must be a string, not {type(text).__name__}.")
        chunk.append(text)
        characters += len(text)
        if len(chunk) == TEXTS_AT_ONCE or characters > most_characters:
            yield chunk
            chunk, characters = [], 0
    if chunk:
        yield chunk
