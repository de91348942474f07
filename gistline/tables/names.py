"""The names by which a column's role is obvious."""

import unicodedata
from typing import Literal

Role = Literal["text", "summary", "label"]

# A role's own names come first. Of the others, a file must have just one.
OWN_NAMES: dict[Role, list[str]] = {
    "text": ["text"],
    "summary": ["summary"],
    "label": ["label", "labels"],
}
OTHER_NAMES: dict[Role, list[str]] = {
    "text": [
        "article",
        "body",
        "comment",
        "content",
        "description",
        "document",
        "message",
        "query",
        "question",
        "review",
        "sentence",
        "tweet",
        "utterance",
    ],
    "summary": ["headline", "highlights", "title"],
    "label": [
        "category",
        "categories",
        "class",
        "intent",
        "intents",
        "queue",
        "sentiment",
        "tag",
        "tags",
        "topic",
    ],
}
KNOWN = {name for names in (*OWN_NAMES.values(), *OTHER_NAMES.values()) for name in names}


def is_numbering(names: list[str]) -> bool:
    """As pandas heads columns that have no names: from 0."""
    return names == list(map(str, range(len(names))))


def key_of(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name[:500]).casefold().split())
