"""ROUGE, accuracy and macro-F1, each from 0 to 100."""

import unicodedata
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from statistics import fmean
from types import SimpleNamespace

import regex
from rouge_score import rouge_scorer, tokenizers

ROUGES = ("rouge1", "rouge2", "rougeL")
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}"
_TOKEN = regex.compile(rf"[{_UNSPACED}]|(?:(?![{_UNSPACED}])[\p{{L}}\p{{M}}\p{{N}}])+")
_STOCK = tokenizers.DefaultTokenizer(use_stemmer=True)


@lru_cache(maxsize=100_000)
def _stem(token: str) -> str:
    return str(_STOCK.tokenize(token)[0]) if token.isascii() else token


def rouge_tokens(text: str) -> list[str]:
    """rouge-score's own tokens on plain English. Its tokenizer alone drops all but a-z and 0-9."""
    return list(map(_stem, _TOKEN.findall(unicodedata.normalize("NFC", text).lower())))


def rouge(summaries: Sequence[str], references: Sequence[str]) -> dict[str, float]:
    """Stemmed F1, averaged over rows."""
    scorer = rouge_scorer.RougeScorer(ROUGES, tokenizer=SimpleNamespace(tokenize=rouge_tokens))
    rows = [scorer.score(*pair) for pair in zip(references, summaries, strict=True)]
    return {name: 100 * fmean(row[name].fmeasure for row in rows) for name in ROUGES}


def label_scores(answers: Sequence[str], references: Sequence[str]) -> dict[str, float]:
    """Macro-F1 averages over every label that is a reference or an answer."""
    right = Counter(a for a, reference in zip(answers, references, strict=True) if a == reference)
    mentions = Counter(answers) + Counter(references)
    return {
        "accuracy": 100 * right.total() / len(references),
        "macro_f1": 100 * fmean(2 * right[label] / count for label, count in mentions.items()),
    }
