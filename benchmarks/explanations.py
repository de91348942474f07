"""Whether the spans of `--explain` drive the answer, and whether people marked the same ones."""

import gzip
import json
import random
import re
from pathlib import Path
from statistics import fmean

from benchmarks.classifier_runs import Run
from benchmarks.pages import table
from gistline_models.results import Span

TOP_SPANS = 5


def without(text: str, spans: list[Span]) -> str:
    deleted = characters(spans)
    return "".join(character for place, character in enumerate(text) if place not in deleted)


def characters(spans: list[Span]) -> set[int]:
    return {place for start, end in spans for place in range(start, end)}


def at_random(text: str, like: list[Span], rng: random.Random) -> list[Span]:
    """As many spans, of as many words each."""
    words = [match.span() for match in re.finditer(r"\S+", text)]
    firsts = rng.sample(range(len(words)), min(len(like), len(words)))
    runs = (words[n : n + len(text[slice(*s)].split())] for n, s in zip(firsts, like, strict=False))
    return [(run[0][0], run[-1][1]) for run in runs]


def measure(root: Path, work: Path) -> str:
    run = Run.on(root, work, "yelp_hat_rationales")
    model, rng = run.model(), random.Random(0)
    with gzip.open(run.file("test"), "rt", encoding="utf-8") as lines:
        records = list(map(json.loads, lines))
    texts = [record["text"] for record in records]
    marked = [characters(record["rationale_spans"]) for record in records]
    results = model.classify(texts, explain=True)
    top = [[evidence.span for evidence in result.explanation[:TOP_SPANS]] for result in results]
    chance = [at_random(text, spans, rng) for text, spans in zip(texts, top, strict=True)]
    rows = []
    for name, chosen in ((f"The top {TOP_SPANS} spans", top), ("As many at random", chance)):
        after = model.classify(map(without, texts, chosen), top_k=len(model.labels))
        pairs = zip(results, after, strict=True)
        drop = fmean(old.confidence - new.scores.get(old.label, 0) for old, new in pairs)
        sets = list(map(characters, chosen))
        shared = sum(len(a & b) for a, b in zip(sets, marked, strict=True))
        shares = (f"{shared / sum(map(len, whole)):.0%}" for whole in (sets, marked))
        rows.append([name, f"{drop:.3f}", *shares])
    head = ["Deleted", "Fall in confidence", "Share that was marked", "Share of all marked"]
    return table(head, rows)
