"""A toy task with a known alignment: write a long run of words backwards."""

import random
from pathlib import Path
from statistics import fmean

import numpy as np
import yaml

import gistline
from benchmarks.pages import DOCS, table
from benchmarks.workspace import save_pairs
from gistline_models.results import Explanation
from gistline_service.registry import entries
from gistline_training.examples import Example

WORDS = [first + vowel for first in "bdfklprtvz" for vowel in ("ab", "ek", "il", "op")]
LENGTHS, STEPS, CELL = range(20, 31), 1500, 14


def pairs(count: int, lengths: range, seed: int) -> list[Example]:
    rng = random.Random(seed)
    runs = [rng.sample(WORDS, rng.choice(lengths)) for _ in range(count)]
    return [Example(" ".join(run), " ".join(reversed(run))) for run in runs]


def train(name: str, attention: str, lengths: range, steps: int, work: Path) -> str:
    """One network but for its attention, with no copying to lean on."""
    small = {"dim": 64, "word_dim": 32, "dropout": 0, "layers": 1}
    fields = {
        "extends": "luong",
        "encoder": small | {"word_dropout": 0},
        "decoder": small | {"copying": False, "attention": {"kind": attention}},
        "search": {"beam": 1, "word_bonus": 0},
        "training": {"epochs": 1, "min_steps": steps, "encoder_rate": 0.01, "head_rate": 0.01},
    }
    (config := work / "reversal.yaml").write_text(yaml.safe_dump(fields))
    file = save_pairs(pairs(8 * steps, lengths, seed=0), work / "reversal.jsonl")
    dev = save_pairs(pairs(20, lengths, seed=1), work / "reversal-dev.jsonl")
    return gistline.train("summarizer", file, name=name, config=config, dev=dev)


def judge(name: str, lengths: range) -> tuple[float, float, Explanation]:
    """The share of words in the right place, the share that look there, and one example."""
    tested = pairs(200, lengths[1:], seed=2)  # a text as short as a summary gets none
    # The guards would take these words for names, and keep each beside its neighbours.
    results = gistline.load(name).unguarded().summarize([t for t, _ in tested], explain=True)
    right, aligned = [], []
    for (_, reference), result in zip(tested, results, strict=True):
        written, wanted = result.summary.split(), reference.split()
        right += [written[place : place + 1] == [word] for place, word in enumerate(wanted)]
        for place, word in enumerate(result.explanation.words, start=1):
            aligned.append(
                bool(word.attention) and np.argmax(word.attention) == len(wanted) - place
            )
    return fmean(right), fmean(aligned), results[0].explanation


def measure(root: Path, work: Path) -> str:
    rows = []
    for attention in ("none", "global"):
        if not entries(name := f"reversal-{attention}"):
            train(name, attention, LENGTHS, STEPS, work)
        right, aligned, example = judge(name, LENGTHS)
        rows.append([attention, f"{right:.1%}", f"{aligned:.1%}" if aligned else ""])
    (DOCS / "reversal.svg").write_text(heat_map(example, pairs(1, LENGTHS[1:], seed=2)[0].text))
    return table(["Attention", "Words in the right place", "Strongest weight on that word"], rows)


def heat_map(explanation: Explanation, text: str) -> str:
    shapes = [
        f'<text transform="translate({CELL * place + 10} -4) rotate(-90)">{text[a:b]}</text>'
        for place, (a, b) in enumerate(explanation.source_spans)
    ]
    for row, word in enumerate(explanation.words):
        shapes.append(f'<text x="-4" y="{CELL * row + 11}" text-anchor="end">{word.word}</text>')
        shapes += [
            f'<rect x="{CELL * place}" y="{CELL * row}" width="{CELL}" height="{CELL}" '
            f'fill="#1446a0" opacity="{weight:.2f}"/>'
            for place, weight in enumerate(word.attention)
            if weight >= 0.01
        ]
    side = CELL * max(len(explanation.words), len(explanation.source_spans)) + 50
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="-40 -40 {side} {side}" width="{side}" '
        f'font-family="monospace" font-size="11"><rect x="-40" y="-40" width="{side}" '
        f'height="{side}" fill="#fff"/>\n' + "\n".join(shapes) + "\n</svg>\n"
    )
