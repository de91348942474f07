"""The word lists in this folder, and what they say of one lower-case word."""

import gzip
import re
import tomllib
from functools import cache, lru_cache
from pathlib import Path

FOLDER = Path(__file__).parent
ORDINARY_FILE = FOLDER / "ordinary.txt.gz"
_LANGUAGES = {
    file.stem: tomllib.loads(file.read_text(encoding="utf-8")) for file in FOLDER.glob("*.toml")
}


def _words(*lists: str) -> frozenset[str]:
    lines = (language.get(name, "") for language in _LANGUAGES.values() for name in lists)
    return frozenset(" ".join(lines).split())


MONTHS = _words("months")
DATES = _words("months", "days")
NUMBERS = _words("numbers")
SIGNS = _words("signs")
SCALES = _words("scales")
CURRENCIES = _words("currencies")
UNITS = _words("currencies", "units")
QUANTITIES = _words("numbers", "amounts", "scales", "currencies")
NAME_PREFIXES = _words("name_prefixes")
TITLES = _words("titles")
COMPOUND_NAMES = frozenset(tuple(name.split()) for name in _LANGUAGES["english"]["compound_names"])
COMPOUND_HEADS, COMPOUND_TAILS = map(frozenset, zip(*COMPOUND_NAMES, strict=True))
NEGATING_PREFIXES = _words("negating_prefixes")
NOT_GOVERNED = _words("not_governed")
ARTICLES = _words("articles")
DETERMINERS = _words("articles", "possessives")
PREPOSITIONS = _words("prepositions")
DANGLERS = DETERMINERS | PREPOSITIONS | _words("linking_words")
SENTENCE_ENDS = frozenset(".!?\u3002")
STOPS = SENTENCE_ENDS | frozenset(",:;\u3001\uff0c\uff1a\uff1b")
CLAUSE_BREAKS = STOPS | _words("clause_breaks")

_NEGATIONS, _HEDGES, _NOUN_HEDGES = (
    _LANGUAGES["english"][name] for name in ("negations", "hedges", "noun_hedges")
)
NOUN_HEDGES = frozenset(" ".join(_NOUN_HEDGES).split())
NEGATING = 2 ** len(_NEGATIONS) - 1  # the bits of `family` that negate
_FAMILIES = {
    word: 1 << index
    for index, line in enumerate(
        _NEGATIONS + [f"{a} {b}" for a, b in zip(_HEDGES, _NOUN_HEDGES, strict=True)]
    )
    for word in line.split()
}

_DIGIT = re.compile(r"[\d#]")
_NUMERAL = re.compile(r"[^\w#]*(?:[a-z]{1,3}[$.])?[\d#]")
_LETTERS = re.compile(r"[^\W\d_]+")
_CLITIC = re.compile(r"(?:n?['\u2019]t|['\u2019](?:s|d|m|ll|re|ve))$")
_ENDING = re.compile(r"(?<=...)(?:ing|e?d|e?s|e|y|ie[sd])$")
remembered = lru_cache(maxsize=16_000)


@cache
def _ordinary_words() -> frozenset[str]:
    listed = gzip.decompress(ORDINARY_FILE.read_bytes()).decode().split()
    return _words("ordinary").union(listed) - _words("names")


@remembered
def family(word: str) -> int:
    """One bit for each kind of negation or hedge, and 0 for any other word."""
    return _FAMILIES.get(word) or int(word.endswith(("n't", "n\u2019t")))


@remembered
def is_ordinary(word: str) -> bool:
    """English usually writes it, or each of its hyphenated parts, in lower case."""
    parts = _LETTERS.findall(_CLITIC.sub("", word))
    return family(word) > 0 or _ordinary_words().issuperset(parts)


@remembered
def is_number(word: str) -> bool:
    parts = _LETTERS.findall(word)
    return _NUMERAL.match(word) is not None or (
        bool(parts) and (NUMBERS | SCALES).issuperset(parts)
    )


@remembered
def states_a_figure(word: str) -> bool:
    """A number, an amount, a currency or a date. "may" is far more often a hedge."""
    parts = set(word.split("-")) - {"may"}
    return _DIGIT.search(word) is not None or bool(parts & QUANTITIES or parts & DATES)


@remembered
def stem(word: str) -> str:
    """One key for a word's regular inflections."""
    if not word.isalpha() or word in DANGLERS or states_a_figure(word):
        return word
    root = _ENDING.sub("", word)
    return root[:-1] if len(root) > 3 and root[-1] == root[-2] else root
