"""ROUGE from 0 to 100, and the confidence interval of a mean."""

import unicodedata
from collections.abc import Sequence
from functools import cache, lru_cache
from statistics import fmean
from types import SimpleNamespace
from typing import Any

import numpy as np
import regex
from numpy.typing import NDArray

ROUGES = ("rouge1", "rouge2", "rougeL")
DUC_BYTES = 75
RESAMPLES = 1000
# Scripts that put no space between words are scored by the character.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_LETTER = r"[\p{L}\p{M}\p{N}]"
_TOKEN = regex.compile(rf"(?={_LETTER})[{_UNSPACED}]\p{{M}}*|(?:(?![{_UNSPACED}]){_LETTER})+")


@cache
def _scorer(names: tuple[str, ...]) -> Any:
    from rouge_score import rouge_scorer  # it takes a second, and a classifier has no use for it

    return rouge_scorer.RougeScorer(names, tokenizer=SimpleNamespace(tokenize=rouge_tokens))


@cache
def _stock_tokenizer() -> Any:
    from rouge_score import tokenizers

    return tokenizers.DefaultTokenizer(use_stemmer=True)


@lru_cache(maxsize=100_000)
def _stem(token: str) -> str:
    return str(_stock_tokenizer().tokenize(token)[0]) if token.isascii() else token


def rouge_tokens(text: str) -> list[str]:
    """rouge-score's own tokens on plain English. Its tokenizer alone drops all but a-z and 0-9."""
    return list(map(_stem, _TOKEN.findall(unicodedata.normalize("NFC", text).lower())))


def rouge_rows(
    summaries: Sequence[str], references: Sequence[Sequence[str]], measure: str = "fmeasure"
) -> NDArray[np.float64]:
    """[row, ROUGES], stemmed, and averaged over each row's references."""
    rows = []
    for summary, several in zip(summaries, references, strict=True):
        scores = [_scorer(ROUGES).score(reference, summary) for reference in several]
        rows.append([fmean(getattr(score[name], measure) for score in scores) for name in ROUGES])
    return 100 * np.array(rows)


def rouge(summaries: Sequence[str], references: Sequence[str]) -> dict[str, float]:
    """F1, against one reference a row."""
    return means(rouge_rows(summaries, [[reference] for reference in references]))


def duc_recall(summaries: Sequence[str], references: Sequence[Sequence[str]]) -> dict[str, float]:
    cut = [summary.encode()[:DUC_BYTES].decode(errors="ignore") for summary in summaries]
    return means(rouge_rows(cut, references, "recall"))


def means(rows: NDArray[np.float64]) -> dict[str, float]:
    return dict(zip(ROUGES, rows.mean(axis=0).tolist(), strict=True))


def overlap(summary: str, reference: str) -> float:
    """What tuning raises: the mean of ROUGE-1 and ROUGE-2."""
    scores = _scorer(ROUGES[:2]).score(reference, summary)
    return 100 * fmean(score.fmeasure for score in scores.values())


def interval(values: NDArray[np.float64]) -> tuple[float, float]:
    """The 95% bootstrap interval of a mean. It is seeded: the same rows give the same one."""
    rng = np.random.default_rng(0)
    resampled = [rng.choice(values, len(values)).mean() for _ in range(RESAMPLES)]
    low, high = np.percentile(resampled, [2.5, 97.5]).tolist()
    return round(low, 2), round(high, 2)
