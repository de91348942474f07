"""Counts invented names and numbers, with no code or word list from gistline's guard.

English names are found by dslim/bert-base-NER-uncased, Chinese ones by jieba. Number words come
from num2words, and days and months from the standard library.
"""

import calendar
import re
from collections.abc import Sequence
from functools import cache

from jieba import posseg
from num2words import num2words
from transformers import Pipeline, pipeline

TOKEN = re.compile(r"[\d#]+(?:[.,][\d#]+)*|[^\W\d_]+")
CHINESE = re.compile("[\u4e00-\u9fff]")
CHINESE_NAME_TAGS = {"nr", "ns", "nt", "m"}  # person, place, organization, number
_NUMBERS = [*range(100), 100, 10**3, 10**6, 10**9, 10**12]
_SPELLED = [num2words(n) for n in _NUMBERS] + [num2words(n, ordinal=True) for n in range(1, 21)]
_DATES = [*calendar.day_name, *calendar.month_name]
# As a month, "May" is left to the digits beside it.
FIGURES = set(TOKEN.findall(" ".join(_SPELLED + _DATES).lower())) - {"may"}


@cache
def _recognizer() -> Pipeline:
    return pipeline("ner", "dslim/bert-base-NER-uncased", aggregation_strategy="first")


def invented(summary: str, text: str) -> list[str]:
    summary, text = summary.lower(), text.lower()
    if CHINESE.search(text):
        tagged = (pair.word for pair in posseg.cut(summary) if pair.flag in CHINESE_NAME_TAGS)
        return [word for word in tagged if word not in text]
    new = set(TOKEN.findall(summary)) - set(TOKEN.findall(text))
    figures = {token for token in new if token in FIGURES or not token.isalpha()}
    entities = _recognizer()(summary) if new else []
    names = {token for e in entities for token in TOKEN.findall(summary[e["start"] : e["end"]])}
    return sorted(figures | (names & new))


def count_invented(summaries: Sequence[str], texts: Sequence[str]) -> int:
    """Prints each find, since a tagger also errs."""
    count = 0
    for summary, text in zip(summaries, texts, strict=True):
        if words := invented(summary, text):
            print(f"  {', '.join(words)}: {summary}")
            count += len(words)
    return count
