"""Answers texts with summaries."""

from collections.abc import Iterable, Sequence
from copy import copy
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from gistline_models.batching import equal_shape_batches, padded_words, word_width
from gistline_models.decoder import GraphDecoder, GraphState
from gistline_models.explaining import explain
from gistline_models.extracts import extract_length
from gistline_models.lengths import Goal, SecondOpinion, goal_for
from gistline_models.manifest import Style
from gistline_models.model import Model, chunks
from gistline_models.pieces import PieceReader
from gistline_models.relay import Relay
from gistline_models.results import Alternative, Summary, SummaryOptions, checked
from gistline_models.rules import SummaryRules
from gistline_models.search import Beam, Scores, search
from gistline_models.source_index import SourceIndex
from gistline_models.vocabulary import END, Source, Vocabulary
from gistline_models.words import join_words, split_parts
from gistline_models.writing import Written, copy_start, write

SOURCE_WORDS_PER_SEARCH = 1536
LONGEST_SHAPED = 1000  # in characters; beside the encoder, a longer text's search costs little
# A search for alternatives goes on for longer, and finds several for each that differs enough.
ALTERNATIVES_MARGIN, CANDIDATES_PER_ALTERNATIVE = 8.0, 8


@dataclass
class _Job:
    text: str
    source: Source
    goal: Goal | None = None
    found: Sequence[Written] = ()  # best first
    result: Summary = field(init=False)


class Summarizer(Model):
    def __init__(
        self,
        name: str,
        reader: PieceReader,
        vocabulary: Vocabulary,
        decoder: GraphDecoder,
        style: Style,
        beam: int,
        threads: int | None = None,
    ) -> None:
        super().__init__(name, reader, threads)
        self.vocabulary = vocabulary
        self.decoder = decoder
        self.style = style
        self.beam = beam
        self._guarded = True

    def summarize(
        self,
        texts: Iterable[str],
        *,
        min_words: int | None = None,
        max_words: int | None = None,
        max_chars: int | None = None,
        alternatives: int | None = None,
        explain: bool = False,
    ) -> list[Summary]:
        """One result for each text, in order."""
        options = checked(
            SummaryOptions,
            min_words=min_words,
            max_words=max_words,
            max_chars=max_chars,
            alternatives=alternatives,
            explain=explain,
        )
        results: list[Summary] = []
        for chunk in chunks(texts):
            sources = self.read(chunk)
            jobs = list(map(_Job, chunk, sources))
            batches = [[jobs[row] for row in rows] for rows in search_batches(sources)]
            Relay(self._encode, partial(self._answer, options)).run(batches, self.threads)
            results += [job.result for job in jobs]
        return results

    def answer(self, texts: Iterable[str], **options: Any) -> list[Summary]:
        return self.summarize(texts, **options)

    def unguarded(self) -> "Summarizer":
        """A copy that may invent names and numbers, to measure what the guards cost."""
        twin = copy(self)
        twin._guarded = False
        return twin

    def characters_per_turn(self, **options: Any) -> int:
        return 1_500 if options.get("alternatives") or options.get("explain") else 6_000

    def shape_of(self, text: str) -> int:
        return padded_words(len(split_parts(text[:LONGEST_SHAPED])) // 2)

    def read(self, texts: Sequence[str]) -> list[Source]:
        return list(map(self.vocabulary.source, self.reader.read_words(texts)))

    def chances(self, text: str) -> Scores:
        state = self.decoder.encode(self.read([text]))
        log_probs, _ = self.decoder.step(state, np.array([[END]]), np.zeros((1, 1, 2), np.int64))
        return np.exp(log_probs[0, 0])

    def _encode(self, jobs: list[_Job]) -> tuple[list[_Job], GraphState | None]:
        blank = not jobs[0].source.words  # such texts have a width, and so a batch, of their own
        return jobs, None if blank else self.decoder.encode([job.source for job in jobs])

    def _answer(self, options: SummaryOptions, batch: tuple[list[_Job], GraphState | None]) -> None:
        jobs, state = batch
        if state:
            self._find(jobs, state, options)
        for row, job in enumerate(jobs):
            own = self._part(state, [row]) if state and options.explain else None
            job.result = self._result(job, options, own)

    def _find(self, jobs: list[_Job], state: GraphState, options: SummaryOptions) -> None:
        beam = Beam(self.beam, self.style.longest, 0, recombined=self.style.recombined)

        # A text already as short as a summary gets none.
        rows = [row for row, job in enumerate(jobs) if len(job.source.words) > self.style.shortest]
        self._search(jobs, rows, state, beam, options)
        for job in jobs:
            if job.found and not options.allow(draft := job.found[0].text):
                job.goal, job.found = goal_for(draft, job.source, options), ()
        misfits = [row for row in rows if jobs[row].goal]
        self._search(jobs, misfits, state, beam, options)

        if options.alternatives:
            width = max(self.beam, 2 * options.alternatives)
            wanted = CANDIDATES_PER_ALTERNATIVE * options.alternatives
            wide = Beam(width, beam.longest, ALTERNATIVES_MARGIN, wanted)
            for group in ([row for row in rows if row not in misfits], misfits):
                self._search(jobs, [row for row in group if jobs[row].found], state, wide, options)

    def _part(self, state: GraphState, rows: list[int]) -> GraphState:
        return self.decoder.reorder(state, np.array(rows), np.zeros((len(rows), 1), dtype=np.int64))

    def _search(
        self,
        jobs: list[_Job],
        rows: list[int],
        state: GraphState,
        beam: Beam,
        options: SummaryOptions,
    ) -> None:
        """Adds to what those rows have found. Either all of them have a goal, or none has."""
        if not rows:
            return
        jobs, state = [jobs[row] for row in rows], self._part(state, rows)
        index = SourceIndex([job.source for job in jobs], self.vocabulary)
        goals = [job.goal for job in jobs if job.goal]
        rules = SummaryRules(index, self.style, state.salience, goals, self._guarded)
        if goals:
            longest = min(max(beam.longest, 2 * (options.min_words or 0)), index.length)
            wanted = max(beam.wanted, beam.width)
            beam = Beam(2 * beam.width, longest, beam.margin, wanted)
            found = search(SecondOpinion(self.decoder), (state, state), rules, beam)
        else:
            found = search(self.decoder, state, rules, beam)
        for job, candidates in zip(jobs, found, strict=True):
            written = [write(c, job.source, self.vocabulary, self.style) for c in candidates]
            if goals:  # spacing and "an" are settled only in writing, and can add a character
                written = [summary for summary in written if not options.too_long(summary.text)]
            job.found = [*job.found, *written]

    def _result(self, job: _Job, options: SummaryOptions, state: GraphState | None) -> Summary:
        source = job.source
        result = Summary(summary="", status="empty", truncated=source.truncated)
        usable = bool(job.found) and _is_usable(job.found[0].text, job, options)
        if source.words:
            best = job.found[0] if usable else self._extract(source, options)
            result.summary, result.status = best.text, "ok" if usable else "extract"
            if state:
                result.explanation = explain(job.text, source, best, self.decoder, state)
        if options.alternatives:
            result.alternatives = _alternatives(job, options) if usable else []
        return result

    def _extract(self, source: Source, options: SummaryOptions) -> Written:
        return copy_start(source, extract_length(source, self.style, options))


def search_batches(sources: Sequence[Source]) -> list[list[int]]:
    lengths = [len(source.pieces) for source in sources]
    widths = list(map(word_width, sources))
    return [b.tolist() for b in equal_shape_batches([widths], SOURCE_WORDS_PER_SEARCH, lengths)]


def _is_usable(summary: str, job: _Job, options: SummaryOptions) -> bool:
    if len(summary) > len(join_words(job.source.words)) or options.too_long(summary):
        return False
    # A minimum gives way only to a maximum. Otherwise an extract can meet it.
    return not options.too_short(summary) or options.cramped


def _alternatives(job: _Job, options: SummaryOptions) -> list[Alternative]:
    """The summary, then the runners-up that differ in more than punctuation or an article."""
    best, *others = job.found
    distinct = {best.gist: best}
    for other in sorted(others, key=lambda written: -written.score):
        if other.score <= best.score and _is_usable(other.text, job, options):
            distinct.setdefault(other.gist, other)
    chosen = list(distinct.values())[: options.alternatives]
    return [Alternative(summary=written.text, score=round(written.score, 3)) for written in chosen]
