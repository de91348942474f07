"""Wording that notices share."""

from collections.abc import Sequence

MOST_SHOWN = 10


def some_of(items: Sequence[object]) -> str:
    return ", ".join(map(str, items[:MOST_SHOWN])) + ", ..." * (len(items) > MOST_SHOWN)
