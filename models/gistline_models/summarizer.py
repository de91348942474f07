"""Answers texts with summaries."""

import sys
from bisect import bisect_left
from collections.abc import Iterable
from functools import partial
from typing import Any

from gistline_models.batching import equal_width_batches, run_batches, word_width
from gistline_models.manifest import Style
from gistline_models.model import Model, chunks
from gistline_models.pieces import PieceReader
from gistline_models.results import Summary, SummaryOptions, checked
from gistline_models.rules import Goal, LengthRules, TieRules
from gistline_models.search import Decoder, Rules, search
from gistline_models.ties import find_ties
from gistline_models.vocabulary import Source, Vocabulary
from gistline_models.words import count_words, join_words
from gistline_models.writing import write

SOURCE_WORDS_PER_SEARCH = 1024


class Summarizer(Model):
    def __init__(
        self,
        name: str,
        reader: PieceReader,
        vocabulary: Vocabulary,
        decoder: Decoder[Any],
        style: Style,
        beam: int,
        threads: int | None = None,
    ) -> None:
        super().__init__(name, reader, threads)
        self.vocabulary = vocabulary
        self.decoder = decoder
        self.style = style
        self.beam = beam

    def summarize(
        self,
        texts: Iterable[str],
        *,
        min_words: int | None = None,
        max_words: int | None = None,
        max_chars: int | None = None,
    ) -> list[Summary]:
        """One result for each text, in order."""
        limits = checked(
            SummaryOptions, min_words=min_words, max_words=max_words, max_chars=max_chars
        )
        results = []
        for chunk in chunks(texts):
            sources = list(map(self.vocabulary.source, self.reader.read_words(chunk)))
            batches = equal_width_batches(
                list(map(word_width, sources)),
                SOURCE_WORDS_PER_SEARCH,
                lengths=[len(source.pieces) for source in sources],
            )
            results += run_batches(partial(self._answer, limits), sources, batches, self.threads)
        return results

    def _answer(self, limits: SummaryOptions, sources: list[Source]) -> list[Summary]:
        summaries = self._draft(sources)
        misfits = {
            index: _goal(draft, sources[index], limits)
            for index, draft in enumerate(summaries)
            if draft and (limits.too_long(draft) or limits.too_short(draft))
        }
        if misfits:
            again, goals = [sources[index] for index in misfits], list(misfits.values())
            longest = max(self.style.longest, 2 * (limits.min_words or 0))
            rewritten = self._write(again, LengthRules(again, self.vocabulary, goals), longest)
            for index, summary in zip(misfits, rewritten, strict=True):
                summaries[index] = summary
        return [
            self._result(summary, source, limits)
            for summary, source in zip(summaries, sources, strict=True)
        ]

    def _draft(self, sources: list[Source]) -> list[str]:
        """Summaries of the model's own length. A text already as short as one gets none."""
        needed = [len(source.words) > self.style.shortest for source in sources]
        wanted = [source for source, need in zip(sources, needed, strict=True) if need]
        if not wanted:
            return [""] * len(sources)
        drafts = iter(self._write(wanted, TieRules(wanted, self.vocabulary), self.style.longest))
        return [next(drafts) if need else "" for need in needed]

    def _write(self, sources: list[Source], rules: Rules, longest: int) -> list[str]:
        steps = range(min(longest, self.reader.window))
        bonuses = [self.style.word_bonus * (step < self.style.usual) for step in steps]
        found = search(self.decoder, sources, rules, self.beam, bonuses)
        return [
            write(ids or [], source, self.vocabulary)
            for ids, source in zip(found, sources, strict=True)
        ]

    def _result(self, summary: str, source: Source, limits: SummaryOptions) -> Summary:
        if not source.words:
            return Summary(summary="", status="empty", truncated=source.truncated)
        if 0 < len(summary) <= len(join_words(source.words)) and not limits.too_long(summary):
            return Summary(summary=summary, status="ok", truncated=source.truncated)
        extract = self._first_words(source, limits)
        return Summary(summary=extract, status="extract", truncated=source.truncated)

    def _first_words(self, source: Source, limits: SummaryOptions) -> str:
        def enough(count: int) -> bool:
            if limits.too_long(join_words(source.words[: count + 1])):
                return True
            return count >= self.style.usual and not limits.too_short(
                join_words(source.words[:count])
            )

        count = bisect_left(range(len(source.words)), True, key=enough)
        danglers = find_ties(source, self.vocabulary).danglers
        while 0 < count < len(source.words) and source.word_ids[count - 1] in danglers:
            count -= 1
        return join_words(source.words[:count])


def _goal(draft: str, source: Source, limits: SummaryOptions) -> Goal:
    """Aims at whichever limit the draft broke."""
    most_words, most_characters = limits.max_words or sys.maxsize, limits.max_chars or sys.maxsize
    least_words = min(limits.min_words or 0, most_words, count_words(join_words(source.words)))
    characters_per_word = (len(draft) + 1) / count_words(draft)
    words = min(max(count_words(draft), least_words), most_words)
    if words * characters_per_word - 1 > most_characters:
        return Goal(0, (most_words, most_characters), announced=(0, most_characters))
    return Goal(least_words, (most_words, most_characters), announced=(words, 0))
