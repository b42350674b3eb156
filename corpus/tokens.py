"""Tokens: runs of letters, runs of digits, and single marks, with offsets into the untouched text."""

import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

MAX_FORM = 48

_ACCENTS = "\u0300-\u036f"
_INVISIBLE = "\x00-\x1f\x7f-\x9f\u00ad\u200b-\u200f\u2060\ufeff\ud800-\udfff"
# Possessive repeats keep the matcher's memory flat on a giant word.
_TOKEN = re.compile(rf"[^\W\d_](?:[^\W\d_]++|[{_ACCENTS}\u00ad]++)*+|\d++|[^\s{_INVISIBLE}][{_ACCENTS}]*+")
_TYPOGRAPHY = str.maketrans("‘’´`ʼ“”«»‐‑–—−", "'''''\"\"\"\"-----", "\u00ad")
_LIGATURES = str.maketrans({"œ": "oe", "æ": "ae"})
_ACCENT = re.compile(f"[{_ACCENTS}]")


class Token(NamedTuple):
    start: int
    end: int
    # The same however the text was typed: composed accents, straight quotes, plain hyphens.
    form: str
    # The form in lower case without accents.
    word: str


Sentence = list[Token]
_Found = tuple[tuple[int, int, str, str], ...]


def tokenize(text: str) -> list[Token]:
    pieces = text.split(" ")
    starts = accumulate(map(len, pieces), initial=0)
    # Calling Token itself would double the time.
    return [
        tuple.__new__(Token, (at + spaces + start, at + spaces + end, form, word))
        for spaces, (at, found) in enumerate(zip(starts, _read(pieces), strict=False))
        for start, end, form, word in found
    ]


def words(text: str) -> list[str]:
    return [token[3] for found in _read(text.split(" ")) for token in found]


def plain(text: str) -> str:
    return unicodedata.normalize("NFKC", text.translate(_TYPOGRAPHY))


def fold(text: str) -> str:
    if text.isascii() and "`" not in text:
        return text.lower()
    return _ACCENT.sub("", unicodedata.normalize("NFD", plain(text).casefold())).translate(_LIGATURES)


def _read(pieces: list[str]) -> Iterator[_Found]:
    """What lies between two spaces has nearly always been seen before."""
    if max(map(len, pieces)) <= MAX_FORM:
        return map(_remembered, pieces)
    return (_remembered(piece) if len(piece) <= MAX_FORM else _find(piece) for piece in pieces)


def _find(piece: str) -> _Found:
    return tuple([(*match.span(), *_forms(match[0][: 4 * MAX_FORM])) for match in _TOKEN.finditer(piece)])


_remembered = lru_cache(maxsize=60_000)(_find)


@lru_cache(maxsize=60_000)
def _forms(raw: str) -> tuple[str, str]:
    form = plain(raw)[:MAX_FORM].strip() or "?"
    return form, fold(form) or "?"
