"""The tokenizer of a model that trains from scratch: whole words from its own texts."""

from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

from tokenizers import Regex, Tokenizer, models, normalizers, pre_tokenizers, processors

from gistline_models.passages import SENTENCE_MARKS
from gistline_models.pieces import CHARACTERS_PER_PIECE, RARE, RARE_PIECE
from gistline_models.words import UNSPACED, clean

# A word of one text teaches nothing, and may be private. As RARE, it shows how to read new words.
FEWEST_TEXTS = 2
OPENING, CLOSING = "[CLS]", "[SEP]"
MARKERS = ["[PAD]", OPENING, CLOSING]
MARKERS.insert(RARE_PIECE, RARE)

_NORMALIZER = normalizers.Sequence(
    [normalizers.BertNormalizer(strip_accents=False), normalizers.Replace(Regex(r"\d"), "0")]
)
# The full stop of an abbreviation or a number is kept from ending a sentence.
_WORD = rf"(?:[a-z]\.){{2,}}|(?:mrs?|ms|dr|st)\.|0+(?:[.,:]0+)+|[^\W{UNSPACED}]+|\S"
_SPLITTER = pre_tokenizers.Split(Regex(_WORD), "removed", invert=True)


def words_in(text: str) -> list[str]:
    return [word for word, _ in _SPLITTER.pre_tokenize_str(_NORMALIZER.normalize_str(text))]


def count_texts(texts: Iterable[str], reach: int) -> Counter[str]:
    """For each word, how many different texts have it."""
    counts: Counter[str] = Counter()
    for text in dict.fromkeys(clean(text[: reach * CHARACTERS_PER_PIECE]) for text in texts):
        counts.update(list(dict.fromkeys(words_in(text))))
    return counts


def common_words(counts: Counter[str], most: int) -> list[str]:
    return [word for word, texts in counts.most_common(most) if texts >= FEWEST_TEXTS]


def write_tokenizer(words: Sequence[str], file: Path) -> int:
    """The words take the pieces after the markers', in order. Gives the count of pieces."""
    known = dict.fromkeys([*MARKERS, *words, *SENTENCE_MARKS])
    pieces = {word: piece for piece, word in enumerate(known)}
    tokenizer = Tokenizer(models.WordLevel(pieces, RARE))
    tokenizer.normalizer, tokenizer.pre_tokenizer = _NORMALIZER, _SPLITTER
    tokenizer.post_processor = processors.BertProcessing(
        (CLOSING, pieces[CLOSING]), (OPENING, pieces[OPENING])
    )
    tokenizer.save(str(file), pretty=False)
    return len(pieces)
