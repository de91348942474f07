"""Turns texts into the word pieces that an encoder reads, up to its window."""

import sys
from bisect import bisect_right
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, chain, repeat
from pathlib import Path

import numpy as np
from tokenizers import AddedToken, Tokenizer
from tokenizers.models import WordPiece
from tokenizers.normalizers import BertNormalizer
from tokenizers.pre_tokenizers import BertPreTokenizer

from gistline_models.errors import GistlineError
from gistline_models.passages import Passages
from gistline_models.words import Word, clean, split_parts, words_of

# A text is cut before it is tokenized, so that a huge one costs no more than a full window.
CHARACTERS_PER_PIECE = 16
# No cleaned text holds it, so it can part the words that share one call of the tokenizer.
PARTING, WORDS_PER_CALL = "\x1f", 64
REMEMBERED_CHARACTERS = 200_000
# A from-scratch model knows whole words, and has this one piece for all others.
RARE, RARE_PIECE = "[RARE]", 1


@dataclass(frozen=True)
class WordReading:
    """The part of a text that a summarizer sees. A blank text has no pieces."""

    pieces: list[int]
    truncated: bool
    words: list[Word]
    first_pieces: list[int]  # Chinese words may share one


def _folding(tokenizer: Tokenizer) -> Callable[[str], str] | None:
    """All that a stock BERT tokenizer does to a plain word before it looks it up."""
    steps = tokenizer.normalizer, tokenizer.pre_tokenizer, tokenizer.model
    if tuple(map(type, steps)) != (BertNormalizer, BertPreTokenizer, WordPiece):
        return None
    if not all(added.special for added in tokenizer.get_added_tokens_decoder().values()):
        return None
    return str.lower if tokenizer.normalizer.lowercase else str


class PieceReader:
    def __init__(self, tokenizer_file: Path, window: int) -> None:
        self.window = window
        self.most_characters = window * CHARACTERS_PER_PIECE
        self._tokenizer = Tokenizer.from_file(str(tokenizer_file))
        self._tokenizer.no_padding()
        self._tokenizer.no_truncation()
        self._tokenizer.encode_special_tokens = True  # "[PAD]" in a text is plain text
        self._fold = _folding(self._tokenizer)
        self._tokenizer.add_tokens([AddedToken(PARTING, normalized=False)])
        self.forget()

    @cached_property
    def markers(self) -> tuple[int, int]:
        match self._tokenizer.encode("").ids:
            case [opening, closing]:
                return opening, closing
        raise GistlineError(
            "The tokenizer must put a marker before and after a text, as BERT's do."
        )

    def __len__(self) -> int:
        return int(self._tokenizer.get_vocab_size(with_added_tokens=False))

    def pieces_among(self, words: Iterable[str]) -> list[int]:
        """Of those that are one piece."""
        return [piece for piece in map(self._tokenizer.token_to_id, words) if piece is not None]

    def read(self, texts: Sequence[str]) -> Passages:
        """No piece spans a space, so each distinct word is tokenized once. That is much faster."""
        texts, limit = list(map(str.strip, texts)), self.most_characters
        split = [text[:limit].split() for text in texts]
        packed = self._pieces_of(dict.fromkeys(chain.from_iterable(split)))
        rows = [b"".join(map(packed.__getitem__, text)) for text in split]
        lengths = np.fromiter(map(len, rows), np.int64) // 8
        cut = np.fromiter(map(len, texts), np.int64) > limit
        return Passages(
            np.frombuffer(b"".join(rows), np.int64),
            starts=lengths.cumsum() - lengths,
            lengths=np.minimum(lengths, self.window - 2),
            truncated=cut | (lengths > self.window - 2),
        )

    def read_words(self, texts: Sequence[str]) -> list[WordReading]:
        """Also finds the whole words inside the window, and where each begins."""
        openings = [self._opening(text) for text in texts]
        encodings = self._tokenizer.encode_batch([text for text, _ in openings])
        readings = []
        for (text, cut), encoding in zip(openings, encodings, strict=True):
            parts = split_parts(text)
            starts = [start for start, _ in encoding.offsets[1:-1]]
            room = self.window - 2
            edge = starts[room] if len(starts) > room else len(text) - cut
            # A word that the edge would cut is left out whole.
            bounds = list(accumulate(map(len, parts[1:]), initial=0))  # starts and ends by turns
            kept = min(2 * max(min(bisect_right(bounds[1::2], edge), room), 1), len(parts))
            inside = starts[:room]
            readings.append(
                WordReading(
                    pieces=self._fit(encoding.ids) if parts else [],
                    truncated=cut or kept < len(parts) or len(starts) > room,
                    words=words_of(parts[:kept]),
                    first_pieces=list(map(bisect_right, repeat(inside), bounds[:kept:2])),
                )
            )
        return readings

    def _pieces_of(self, words: Iterable[str]) -> dict[str, bytes]:
        """Of these words and of recent ones, since a small batch has few repeats of its own."""
        known = self._remembered
        new = [word for word in words if word not in known]
        whole = self._whole_pieces(new)
        rest = [word for word in new if word not in whole]
        known.update(whole)
        known.update(zip(rest, self._packed(rest), strict=True))
        self._remembered_characters += sum(map(len, new))
        if self._remembered_characters > REMEMBERED_CHARACTERS:
            self.forget()
        return known

    def forget(self) -> None:
        # A new dict, since other threads may be reading the old one.
        self._remembered: dict[str, bytes] = {}
        self._remembered_characters = 0

    def _whole_pieces(self, words: list[str]) -> dict[str, bytes]:
        """Of the plain words that are one piece. Looking one up is far cheaper than tokenizing."""
        if self._fold is None:
            return {}
        plain = [word for word in words if word.isalnum() and word.isascii()]
        pieces = map(self._tokenizer.token_to_id, map(self._fold, plain))
        found = zip(plain, pieces, strict=True)
        return {word: piece.to_bytes(8, sys.byteorder) for word, piece in found if piece}

    def _packed(self, words: list[str]) -> list[bytes]:
        """Each word's pieces, as the bytes of int64s."""
        parted = [clean(word) + PARTING for word in words]
        lines = [
            " ".join(parted[start : start + WORDS_PER_CALL])
            for start in range(0, len(words), WORDS_PER_CALL)
        ]
        encodings = self._tokenizer.encode_batch_fast(lines, add_special_tokens=False)
        pieces = np.fromiter(chain.from_iterable(one.ids for one in encodings), np.int64)
        pieces[pieces == self._tokenizer.token_to_id(PARTING)] = -1
        return pieces.tobytes().split(np.int64(-1).tobytes())[:-1]

    def _opening(self, text: str) -> tuple[str, bool]:
        text, limit = text.strip(), self.most_characters
        return clean(text[:limit]), len(text) > limit

    def _fit(self, ids: list[int]) -> list[int]:
        """Cuts to the window, keeping the closing marker."""
        return ids if len(ids) <= self.window else [*ids[: self.window - 1], ids[-1]]
