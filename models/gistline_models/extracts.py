"""The answer where no summary passes: a text's first words, cut where that breaks no tie."""

from bisect import bisect_left

from gistline_models.lexicon import STOPS
from gistline_models.manifest import Style
from gistline_models.results import Limits
from gistline_models.ties import END_LEFT, find_ties
from gistline_models.vocabulary import Source
from gistline_models.words import join_words


def extract_length(source: Source, style: Style, limits: Limits) -> int:
    """How many words to take. A prefix keeps each negation before all that it governs."""
    words = source.words
    counts = range(1, len(words) + 1)
    most = bisect_left(counts, True, key=lambda n: limits.too_long(join_words(words[:n])))
    least = 1 + bisect_left(counts, True, key=lambda n: not limits.too_short(join_words(words[:n])))
    right = find_ties(source, style.english).right
    whole = len(words) if not source.truncated else None
    cuts = [n for n in range(1, most + 1) if n == whole or not right[n - 1] & END_LEFT]

    wanted = max(style.usual, least)
    before_stops = [
        n
        for n in cuts
        if max(least, min(most, wanted) // 2) <= n <= max(style.longest, wanted)
        if n == whole or (n < len(words) and source.keys[n] in STOPS and n + 1 != whole)
    ]
    if before_stops:
        return min(before_stops, key=lambda n: abs(n - wanted))
    return next((n for n in cuts if n >= wanted), max(cuts, default=0))
