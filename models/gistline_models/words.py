"""Cleans a text and splits it into the whole words that a summary may copy."""

import re
import unicodedata
from itertools import islice, repeat
from typing import NamedTuple

from gistline_models.errors import GistlineError

_INVISIBLE = re.compile(r"[\u00ad\u200b\u2060\ufeff]|\x1b\[[\d;]*m")  # and terminal colours
_BLANKS = re.compile(r"[\s\x00-\x1f\x7f-\x9f]{2,}|[^\S \u00a0\u202f]|[\x00-\x1f\x7f-\x9f]")
_SURROGATE = re.compile("[\ud800-\udfff]")

_HAN = "\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff"
UNSPACED = f"\u3040-\u30ff{_HAN}"
_CLOSERS = (
    ",.;:!?)\\]}\u2026\u201d\u2019\u00bb\u3001\u3002\uff0c\uff1b\uff1a\uff01\uff1f\uff09\u300b"
)
_OPENERS = "(\\[{\u201c\u2018\u00ab\u00bf\u00a1\uff08\u300a"
_RUN = f"[^\\s{_CLOSERS}{_OPENERS}{UNSPACED}\"'`\u2014]+"
_POSSESSIVE = "['\u2019][sS]\\b"
_WORD = re.compile(
    rf"""(
      (?:[^\W\d_{UNSPACED}]\.){{2,}}(?![\w-])                    # U.S.
    | (?:Mr|Mrs|Ms|Dr|St|Jr|Sen|Rep|Gov|Gen|Prof|Inc|Corp|Ltd|Co|vs|Rs)\.(?=\ )
    | \[[A-Z]+\]                                                  # [PAD]
    | (?:(?<![\w.])\.(?=\d))? {_RUN}                              # .5
      (?: (?: [.:] | (?<=\w)\?(?=\w+=)                            # 3.5, 10:30, a link
            | (?!{_POSSESSIVE})['\u2019`]                         # isn't
            | (?<=[\d\#]) , (?=[\d\#])                            # 1,249
            | (?<=\d)(?<!\d{{4}}) \s (?=\d{{3}}\b)                # 1 249
          ) {_RUN} )*
    | {_POSSESSIVE} | `` | '' | \.{{2,}} | \S
    )""",
    re.VERBOSE,
)
_LEANS_LEFT = re.compile(f"[{_CLOSERS}\"'{UNSPACED}]")
_LEANS_RIGHT = re.compile(f"[{_OPENERS}\"'`]+")
_IDEOGRAPH = re.compile(f"[{UNSPACED}]")
_CHINESE = re.compile(f"[{_HAN}]")
_VISIBLE = re.compile(r"[^\s\x00-\x1f\x7f-\x9f]")
_LETTER = re.compile(r"\w")
_COUNTED = re.compile(f"[{UNSPACED}][{_CLOSERS}]*|[^\\s{UNSPACED}]+")


class Size(NamedTuple):
    words: int
    characters: int
    real_words: int  # leaves out lone punctuation, which must not help to reach a minimum


class Word(NamedTuple):
    text: str
    gap: str  # what stands between it and the word before

    @property
    def key(self) -> str:
        return self.text.lower()

    @property
    def attached(self) -> bool:
        """Written against whatever comes before it, as a comma is."""
        return not self.gap and _LEANS_LEFT.match(self.text) is not None

    @property
    def opens(self) -> bool:
        return _LEANS_RIGHT.fullmatch(self.text) is not None and not self.attached

    @property
    def size(self) -> Size:
        """What it can add to a summary's length, wherever it stands."""
        counts = not self.attached or is_ideograph(self.text)
        return Size(
            words=int(counts),
            characters=len(self.text) + (not self.attached),
            real_words=int(counts and _LETTER.search(self.text) is not None),
        )


def clean(text: str) -> str:
    """One spelling for texts that read the same: composed accents, single spaces, one line."""
    if text.isascii() and text.isprintable() and "  " not in text:
        return text.strip()
    if _SURROGATE.search(text):
        raise GistlineError("A text is not valid Unicode: it holds a lone surrogate.")
    return _BLANKS.sub(" ", unicodedata.normalize("NFC", _INVISIBLE.sub("", text))).strip()


def split_words(text: str) -> list[Word]:
    """Splits a cleaned text. `join_words` gives it back."""
    return words_of(split_parts(text))


def split_parts(text: str) -> list[str]:
    """Gaps and words by turns. The first gap is not in the text."""
    # Without that gap, an opening quotation mark would look attached.
    return _WORD.split(text if is_ideograph(text) else " " + text)[:-1]


def words_of(parts: list[str]) -> list[Word]:
    # Several times as fast as calling `Word`, whose constructor is Python.
    return list(map(tuple.__new__, repeat(Word), zip(parts[1::2], parts[::2], strict=True)))


def is_ideograph(word: str) -> bool:
    return _IDEOGRAPH.match(word) is not None


def has_chinese(text: str) -> bool:
    return not text.isascii() and _CHINESE.search(text) is not None


def spans_in(original: str, words: list[Word]) -> list[tuple[int, int]]:
    """Where the first words of `clean(original)` stand in `original`.

    Cleaning keeps the number of visible characters, counted with their accents apart.
    """
    visible = _INVISIBLE.sub(lambda match: " " * len(match[0]), original)
    offsets = (
        match.start()
        for match in _VISIBLE.finditer(visible)
        for _ in unicodedata.normalize("NFD", match[0])
    )
    lengths = (len(_VISIBLE.findall(unicodedata.normalize("NFD", word.text))) for word in words)
    places = (list(islice(offsets, length)) for length in lengths)
    return [(place[0], place[-1] + 1) for place in places]


def join_words(words: list[Word]) -> str:
    return "".join(word.gap + word.text for word in words).lstrip()


def count_words(text: str) -> int:
    """Words are what spaces separate, but each Chinese or Japanese character is one."""
    return len(_COUNTED.findall(text))


def first_words(text: str, count: int) -> str:
    ends = [match.end() for match in islice(_COUNTED.finditer(text), count)]
    return text[: max(ends, default=0)]
