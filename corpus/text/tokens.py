"""Tokens: runs of letters, runs of digits, and single symbols, with offsets into the untouched text."""

import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, fields
from functools import partial
from itertools import accumulate, chain
from typing import Any, NamedTuple, Self, overload

from clintag.corpus.cache import cached

MAX_FORM = 48

_ACCENTS = "\u0300-\u036f"
_INVISIBLE = "\x00-\x1f\x7f-\x9f\u00ad\u200b-\u200f\u2060\ufeff\ud800-\udfff"
# Possessive repeats keep the matcher's memory flat on a giant word.
_ANY_TOKEN = rf"[^\W\d_](?:[^\W\d_]++|[{_ACCENTS}\u00ad]++)*+|\d++|[^\s{_INVISIBLE}][{_ACCENTS}]*+"
# Unicode's classes are slow to test, so spaces and ordinary words are recognised first.
_TOKEN = re.compile(rf"(?! )([a-zA-Z][a-záéíóúñèà]*+(?=[ ,.])|{_ANY_TOKEN})")
_TYPOGRAPHY = str.maketrans("‘’´`ʼ“”«»‐‑–—−", "'''''\"\"\"\"-----", "\u00ad")
_TYPOGRAPHIC = re.compile(f"[{''.join(map(chr, _TYPOGRAPHY))}]")
_ACCENT = re.compile(f"[{_ACCENTS}]")


class Token(NamedTuple):
    start: int
    end: int
    # The same however the text was typed: composed accents, straight quotes, plain hyphens.
    form: str
    # The form in lower case without accents.
    word: str


Sentence = list[Token]


@dataclass(frozen=True)
class Tokens(Sequence[Token]):
    """Tokens as four columns. Most are never looked at singly, so a Token is made only when it is asked for."""

    starts: list[int]
    ends: list[int]
    forms: list[str]
    words: list[str]

    @classmethod
    def joined(cls, parts: Sequence["Tokens"]) -> Self:
        return cls(*(list(chain.from_iterable(getattr(part, f.name) for part in parts)) for f in fields(cls)))

    def __len__(self) -> int:
        return len(self.starts)

    def __iter__(self) -> Iterator[Token]:
        return iter(self[:])

    @overload
    def __getitem__(self, at: int) -> Token: ...
    @overload
    def __getitem__(self, at: slice) -> Sentence: ...
    def __getitem__(self, at: Any) -> Token | Sentence:
        columns = self.starts[at], self.ends[at], self.forms[at], self.words[at]
        return list(map(_token, zip(*columns, strict=True))) if isinstance(at, slice) else _token(columns)


# Twice as quick as calling Token.
_token: Callable[[tuple[Any, ...]], Token] = partial(tuple.__new__, Token)


def tokenize(text: str) -> Tokens:
    pieces = _TOKEN.split(text)  # A gap, a token, a gap, and so on.
    offsets, forms = list(accumulate(map(len, pieces))), list(map(_form, pieces[1::2]))
    return Tokens(offsets[:-1:2], offsets[1::2], forms, list(map(word_of, forms)))


def words(text: str) -> list[str]:
    return list(map(word_of, map(_form, _TOKEN.findall(text))))


def plain(text: str) -> str:
    """NFKC normalization, with straight quotes and plain hyphens."""
    if text.isascii():
        return text.replace("`", "'")
    return unicodedata.normalize("NFKC", text.translate(_TYPOGRAPHY) if _TYPOGRAPHIC.search(text) else text)


def fold(text: str) -> str:
    """As `plain`, in lower case and without accents."""
    if text.isascii():
        return plain(text).lower()
    return _ACCENT.sub("", unicodedata.normalize("NFD", plain(text).casefold())).replace("œ", "oe").replace("æ", "ae")


@cached(100_000)
def _form(raw: str) -> str:
    return plain(raw[: 4 * MAX_FORM])[:MAX_FORM].strip() or "?"


@cached(100_000)
def word_of(form: str) -> str:
    return fold(form) or "?"
